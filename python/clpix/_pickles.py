"""The versions of what is pickled. Every release reads those of all earlier ones."""

import pickle
from typing import Any

VERSION = 1


def check(version: int) -> None:
    if version > VERSION:
        raise pickle.UnpicklingError(
            f"this pickle has version {version}, and this clpix reads up to {VERSION}"
        )


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """The state of a Matcher or a Locator, as this release writes it."""
    check(state.get("version", 0))
    if "version" in state:
        return state
    # Release 0.2 kept its attributes, with the options by position and 0 for None.
    options: dict[str, Any]
    if "_extent" in state:
        method, min_cover, nodata, budget, _ = state["_options"]
        name = ("sqdiff", "ccorr", "ccoeff")[method // 2] + "_normed" * (method % 2)
        options = {"method": name, "extent": state["_extent"]}
    else:
        angles, scales, min_cover, nodata, levels, step, budget = state["_options"]
        options = {"angles": angles, "scales": scales}
        options |= {"levels": levels or None, "angle_step": step or None}
        options |= {"method": "gray", "polarity": "same", "affine": False}
    options |= {
        "min_cover": min_cover,
        "nodata": nodata,
        "scratch_budget": budget or None,
    }
    return {
        "version": VERSION,
        "templates": state["_pixels"],
        "is_single": state["_is_single"],
        "options": options | {"alpha": False},
    }

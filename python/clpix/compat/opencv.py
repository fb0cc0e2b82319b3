"""OpenCV's `matchTemplate` and `minMaxLoc`, with its signatures, constants and errors.

Every other name is passed on to `cv2`, so `import clpix.compat.opencv as cv2` ports a script.
"""

import functools
import importlib
from typing import Any

import numpy as np

import clpix
from clpix._arrays import PIXEL_TYPES, Array

__all__ = [
    "TM_CCOEFF",
    "TM_CCOEFF_NORMED",
    "TM_CCORR",
    "TM_CCORR_NORMED",
    "TM_SQDIFF",
    "TM_SQDIFF_NORMED",
    "matchTemplate",
    "minMaxLoc",
]

TM_SQDIFF = 0
TM_SQDIFF_NORMED = 1
TM_CCORR = 2
TM_CCORR_NORMED = 3
TM_CCOEFF = 4
TM_CCOEFF_NORMED = 5

_METHODS = [
    name + end for name in ("sqdiff", "ccorr", "ccoeff") for end in ("", "_normed")
]

Point = tuple[int, int]


def matchTemplate(
    image: Any, templ: Any, method: int, result: Any = None, mask: Any = None
) -> Array:
    """As `cv2.matchTemplate`, but exact, and for uint16 and int16 too."""
    image, templ = _mat(image, "image"), _mat(templ, "templ")
    _require(
        isinstance(method, (int, np.integer)) and 0 <= method < len(_METHODS),
        f"the method {method!r} is none of the TM_ constants",
    )
    _require(
        image.dtype == templ.dtype and image.dtype.newbyteorder("=") in PIXEL_TYPES,
        "image and templ must both be uint8, uint16, int16 or float32, "
        f"not {image.dtype} and {templ.dtype}",
    )
    if (
        mask is None
        and image.shape[0] <= templ.shape[0]
        and image.shape[1] <= templ.shape[1]
    ):
        image, templ = (image, templ) if image.shape == templ.shape else (templ, image)
    if image.shape[2] == templ.shape[2] == 2:  # A channel of zeros changes no score.
        image, templ = (np.pad(one, [(0, 0), (0, 0), (0, 1)]) for one in (image, templ))
    shape = (image.shape[0] - templ.shape[0] + 1, image.shape[1] - templ.shape[1] + 1)
    fits = isinstance(result, np.ndarray) and (result.shape, result.dtype) == (
        shape,
        np.float32,
    )
    plane, unit = (None, 1.0) if mask is None else _plane(_mat(mask, "mask"))
    try:
        scores = clpix.match_template(
            image,
            templ,
            _METHODS[method],
            mask=plane,
            alpha=False,
            out=result if fits else None,
        )
    except ValueError as error:
        raise _error_type()(str(error)) from None
    if unit != 1 and not _METHODS[method].endswith("_normed"):
        scores *= np.float32(unit * unit)
    return scores


def minMaxLoc(src: Any, mask: Any = None) -> tuple[float, float, Point, Point]:
    """As `cv2.minMaxLoc`: the least and the greatest value, and the (x, y) of each. NaN is skipped."""
    src = _mat(src, "src")
    _require(src.shape[2] == 1, f"src must have one channel, not {src.shape[2]}")
    if mask is not None:
        mask = _mat(mask, "mask")
        _require(
            mask.shape == src.shape and mask.dtype in (np.uint8, bool),
            f"mask must be uint8 and of the size of src, not {mask.dtype} of {mask.shape}",
        )
    try:
        low, high, low_at, high_at = clpix.minmax(src, mask)
    except ValueError:  # No pixel is left.
        return 0.0, 0.0, (-1, -1), (-1, -1)
    return float(low), float(high), low_at, high_at


def _mat(value: Any, name: str) -> Array:
    """As H x W x C. A UMat comes to the host."""
    value = value.get() if type(value).__name__ == "UMat" else value
    _require(
        isinstance(value, np.ndarray) and value.dtype.kind in "biuf",
        f"{name} is not a NumPy array of numbers",
    )
    _require(
        value.size > 0 and 1 <= value.ndim <= 3,
        f"{name} is no image: its shape is {value.shape}",
    )
    array = np.asarray(value)
    if array.ndim == 1 and _lays_vectors_as_rows():
        array = array[None]
    return array[(..., None, None)[: 4 - array.ndim]]


@functools.cache
def _lays_vectors_as_rows() -> bool:
    """OpenCV 4 makes a column of an array with one axis, and OpenCV 5 a row."""
    try:
        return not importlib.import_module("cv2").__version__.startswith(("3.", "4."))
    except ImportError:
        return True


def _plane(mask: Array) -> tuple[Array, float]:
    """One channel of a mask, and what its weights were divided by. To OpenCV all floats are weights,
    and to clpix only those with fractions."""
    if mask.dtype.kind != "f":
        mask = mask != 0
    _require((mask == mask[..., :1]).all(), "clpix takes no mask whose channels differ")
    if np.isin(mask, (0, 1)).all():
        return mask[..., 0], 1
    unit = 2 * float(np.abs(mask).max())
    return mask[..., 0] / unit, unit


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise _error_type()(otherwise)


@functools.cache
def _error_type() -> type[Exception]:
    try:
        return importlib.import_module("cv2").error
    except ImportError:
        return type("error", (Exception,), {"__module__": __name__})


def __getattr__(name: str) -> Any:
    if name == "error":
        return _error_type()
    try:
        if name == "__version__" or not name.startswith("__"):
            return getattr(importlib.import_module("cv2"), name)
    except ImportError:
        pass
    raise AttributeError(f"{__name__} has no {name!r}, and no cv2 is there to give it")

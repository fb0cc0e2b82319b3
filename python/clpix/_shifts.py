"""Displacement fields."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clpix._arguments import (
    MOST,
    byte_count,
    member,
    options,
    pair,
    real,
    real_or_none,
    remembered,
    whole,
)
from clpix._call import Call
from clpix._operands import ImageLike, check_same_shape, make_alike, operand

_FLOATS = ("x", "y", "dx", "dy", "score", "rival", "cover")
_GRADIENT = ("dudx", "dudy", "dvdx", "dvdy")
_FIELDS = (*_FLOATS, "status", *_GRADIENT, "fit")
SHIFT = np.dtype((np.record, [(n, "U7" if n == "status" else "f4") for n in _FIELDS]))

Sides = int | tuple[int, int]


def shifts(
    first: ImageLike,
    second: ImageLike,
    window: Sides = 32,
    search: Sides = 16,
    step: Sides = 16,
    *,
    method: str = "ccoeff_normed",
    refine: bool = True,
    shape: str = "affine",
    fill: bool = False,
    first_mask: ImageLike | None = None,
    second_mask: ImageLike | None = None,
    min_cover: float = 1,
    nodata: float | None = None,
    windows: ArrayLike | None = None,
    guesses: ArrayLike | None = None,
    scratch_budget: int | None = None,
    queue: Any = None,
) -> np.recarray[Any, Any]:
    """Where each window of the first image went in the second, and how it deformed.

    window    The windows' side, or their (width, height).
    search    How far each window's own search goes, or (x, y). Refining may start from a
              neighbour's shift, and so lead further.
    step      From one window to the next, or (x, y). Corners are at `search + i * step`.
    refine    Otherwise each shift is its window's own peak, in whole pixels and unchecked.
    shape     How a window may deform: "translation", "affine" or "quadratic".
    fill      Replaces outliers from their neighbours.
    windows   Rows of (x, y, width, height). They replace the grid, and give a flat result.
    guesses   Where to search from: one (dx, dy), one for each window, or an earlier field on any
              grid. The search is centred on the nearest whole pixel.

    The other options are those of `match_template`. The result is a record array with the grid's
    rows and columns, and these fields:

    x, y      The window's centre.
    dx, dy    Its shift.
    status    "ok" alone says that the shift can be used. An "outlier" is not borne out, and nor
              is an "edge", whose peak is on the rim of the search; with `fill`, both become
              "filled". "flat" and "invalid" (too little cover) have NaN for the shift.
    dudx, dudy, dvdx, dvdy
              The gradient of (dx, dy) at the centre.
    fit       The zero-mean normalised correlation after refining.
    score     At the best whole pixel. `rival` is that of the best other peak.
    cover     The share of the window that counts there.

    >>> first = np.random.default_rng(1).random((80, 80), np.float32)
    >>> field = shifts(first, np.roll(first, 3, axis=1))
    >>> field.shape, set(field.status.flat) == {"ok"}, round(float(field.dx.mean()), 2)
    ((2, 2), True, 3.0)
    """
    sides = (
        *_sides("window", window),
        *_sides("search", search),
        *_sides("step", step),
    )
    how = _options(
        sides, method, refine, shape, fill, min_cover, nodata, scratch_budget
    )
    is_field = getattr(getattr(guesses, "dtype", None), "names", None) is not None
    before = operand(first, "first", first_mask, "first_mask")
    after = operand(second, "second", second_mask, "second_mask")
    check_same_shape(before, after)
    make_alike(before, after)
    call = Call(queue, before, after)
    records, columns = call.core.shifts(
        call.view(before),
        call.view(after),
        how,
        [] if windows is None else _rows("windows", windows, 4),
        [] if guesses is None or is_field else _guesses(guesses),
        _earlier(guesses) if is_field else [],
    )
    count = len(records) // SHIFT.itemsize
    grid = (count // columns, columns) if columns else (count,)
    return np.ndarray.__new__(np.recarray, grid, SHIFT, records)


@remembered
def _options(
    sides: tuple[int, ...],
    method: str,
    refine: bool,
    shape: str,
    fill: bool,
    min_cover: float,
    nodata: float | None,
    budget: int | None,
) -> Any:
    names = ("window", "window_y", "search", "search_y", "step", "step_y")
    return options(
        "ShiftOptions",
        **dict(zip(names, sides)),
        shape=member("shape", shape, "WindowShape"),
        fill=bool(fill),
        method=member("method", method, "Method"),
        refine=bool(refine),
        min_cover=real("min_cover", min_cover),
        nodata=real_or_none("nodata", nodata),
        scratch_budget=byte_count("scratch_budget", budget),
    )


def _sides(name: str, value: Sides) -> tuple[int, int]:
    across, down = pair(name, value) if np.ndim(value) else (value, value)
    return whole(name, across), whole(name, down)


def _guesses(given: ArrayLike) -> list[list[int]]:
    array = np.asarray(given, float)
    if not np.isfinite(array).all():
        raise ValueError("guesses must be finite; give a whole field to skip its gaps")
    return _rows("guesses", np.rint(array), 2)


def _earlier(field: Any) -> list[list[float]]:
    """A field of an earlier release has no gradient, and one made by hand may have no status."""
    names, size = field.dtype.names, field.size
    if size == 0 or not {"x", "y", "dx", "dy"} <= set(names):
        raise ValueError("a field of guesses must have records with x, y, dx and dy")
    columns = [
        np.ravel(field[name]) if name in names else np.zeros(size)
        for name in ("x", "y", "dx", "dy", *_GRADIENT)
    ]
    status = np.ravel(field["status"]) if "status" in names else np.full(size, "ok")
    return np.column_stack([*columns, np.isin(status, ["ok", "filled"])]).tolist()


def _rows(name: str, given: ArrayLike, length: int) -> list[list[int]]:
    array = np.asarray(given)
    if array.size == 0 or array.shape[-1:] != (length,):
        raise ValueError(
            f"{name} must be rows of {length} numbers; its shape is {array.shape}"
        )
    if not (np.all(np.abs(array) <= MOST) and np.all(array % 1 == 0)):
        raise ValueError(f"{name} must hold whole numbers of 32 bits")
    return array.astype(int).reshape(-1, length).tolist()

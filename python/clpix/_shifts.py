"""Displacement fields."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clpix._arguments import (
    MOST,
    byte_count,
    member,
    options,
    real,
    real_or_none,
    remembered,
    whole,
)
from clpix._call import Call
from clpix._operands import ImageLike, check_same_shape, make_alike, operand

_FLOATS = ("x", "y", "dx", "dy", "score", "rival", "cover")
SHIFT = np.dtype((np.record, [*((name, "f4") for name in _FLOATS), ("status", "U7")]))


def shifts(
    first: ImageLike,
    second: ImageLike,
    window: int = 32,
    search: int = 16,
    step: int = 16,
    *,
    method: str = "ccoeff_normed",
    refine: bool = True,
    first_mask: ImageLike | None = None,
    second_mask: ImageLike | None = None,
    min_cover: float = 1,
    nodata: float | None = None,
    windows: ArrayLike | None = None,
    guesses: ArrayLike | None = None,
    scratch_budget: int | None = None,
    queue: Any = None,
) -> np.recarray[Any, Any]:
    """Where each window of the first image went in the second, up to `search` pixels away.

    The windows have the side `window`, and their corners are at `search + i * step`. The result is
    a record array with the grid's rows and columns, and these fields:

    x, y     The window's centre.
    dx, dy   Its shift: refined on the pixels or, without `refine`, whole.
    score    At the best whole pixel. `rival` is that of the best other peak.
    cover    The share of the window that counts there.
    status   "ok"; "edge" if the peak is on the rim of the search; or, with NaN for the shift,
             "flat" or "invalid" (too little cover).

    `windows`, as rows of (x, y, width, height), replaces the grid and gives a flat result.
    `guesses` holds a whole (dx, dy) to search around for each window. The other options are those
    of `match_template`.
    """
    how = _options(
        window, search, step, method, refine, min_cover, nodata, scratch_budget
    )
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
        [] if guesses is None else _rows("guesses", guesses, 2),
    )
    count = len(records) // SHIFT.itemsize
    shape = (count // columns, columns) if columns else (count,)
    return np.ndarray.__new__(np.recarray, shape, SHIFT, records)


@remembered
def _options(
    window: int,
    search: int,
    step: int,
    method: str,
    refine: bool,
    min_cover: float,
    nodata: float | None,
    budget: int | None,
) -> Any:
    return options(
        "ShiftOptions",
        window=whole("window", window),
        search=whole("search", search),
        step=whole("step", step),
        method=member("method", method, "Method"),
        refine=bool(refine),
        min_cover=real("min_cover", min_cover),
        nodata=real_or_none("nodata", nodata),
        scratch_budget=byte_count("scratch_budget", budget),
    )


def _rows(name: str, given: ArrayLike, length: int) -> list[list[int]]:
    array = np.asarray(given)
    if array.size == 0 or array.shape[-1:] != (length,):
        raise ValueError(
            f"{name} must be rows of {length} numbers; its shape is {array.shape}"
        )
    if not (np.all(np.abs(array) <= MOST) and np.all(array % 1 == 0)):
        raise ValueError(f"{name} must hold whole numbers of 32 bits")
    return array.astype(int).reshape(-1, length).tolist()

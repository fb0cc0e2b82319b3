"""Local binary patterns and their histograms."""

import math
from typing import Any

import numpy as np

from clpix import _loader
from clpix._arguments import (
    choice,
    count_or_none,
    options,
    pair,
    real,
    remembered,
    whole,
)
from clpix._arrays import F32, U8, Array
from clpix._call import Call
from clpix._operands import (
    ImageLike,
    Operand,
    Pixels,
    as_mask,
    check_shape,
    has_blue_first,
    stacked,
    unpacked,
    with_pixel_type,
)

MOST_COUNTERS = 2**28


def lbp(
    image: Pixels,
    points: int = 8,
    radius: float = 1,
    mapping: str = "plain",
    *,
    out: Any = None,
    queue: Any = None,
) -> Pixels:
    """The local binary pattern of each pixel of a gray H x W picture, or of an N x H x W stack.

    The circle of 1 to 32 `points` is scikit-image's, and so are the mappings "plain" (or
    "default"), "ror", "uniform", "nri_uniform" and "var". The mapping "square" takes the 3 x 3
    neighbours instead. Codes are the narrowest of uint8, uint16 and uint32 that holds them. "var"
    gives the variance of the samples as float32, with NaN in the place of 0.
    """
    pattern, dtype = _pattern(points, radius, mapping)
    gray, shape, pictures = _pictures(image, None)
    call = Call(queue, gray, out=out)
    codes, view = call.output(shape, dtype, pictures > 0)
    call.core.lbp(call.view(gray), view, pictures or 1, pattern)
    if gray.mask is None:
        return call.result(codes)
    # A code is masked if it saw a masked pixel.
    seen, reach = (
        np.asarray(gray.mask).reshape(pictures or 1, -1, gray.mask.shape[1]),
        math.ceil(radius),
    )
    for axis in (1, 2):
        widths = [(reach, reach) if i == axis else (0, 0) for i in range(3)]
        padded = np.pad(seen, widths, constant_values=1)
        seen = np.lib.stride_tricks.sliding_window_view(
            padded, 2 * reach + 1, axis
        ).all(-1)
    return call.result(codes, seen.reshape(shape))


def lbp_histogram(
    image: ImageLike,
    points: int = 8,
    radius: float = 1,
    mapping: str = "plain",
    *,
    bins: int | None = None,
    grid: tuple[int, int] = (1, 1),
    normalize: bool = False,
    mask: ImageLike | None = None,
    order: str | None = None,
    queue: Any = None,
) -> Array:
    """The histogram of the codes that `lbp` gives: one row for a picture, N rows for a stack.

    A row holds the cells of a `grid` of (rows, columns), in row order. A cell has a bin for each
    code, or `bins` even ones. Counts are int64; with `normalize`, each cell is divided by its sum,
    as float32. Only codes under the `mask` count, which has the shape of a picture or of the stack.
    With an `order`, "rgb" or "bgr", the last axis is colour. The result is always a NumPy array.
    """
    pattern, _ = _pattern(points, radius, mapping)
    if pattern.code_count == 0:
        raise ValueError(
            'the mapping "var" gives variances, not codes, so it has no histogram'
        )
    rows, columns = (whole("grid", count, 1) for count in pair("grid", grid))
    count = count_or_none("bins", bins) or pattern.code_count
    stack, shape, pictures = _pictures(image, order)
    operands = [stack]
    if mask is not None:
        shapes = [shape[1:3], shape[:3]] if pictures else [shape[:2]]
        codes = as_mask(mask, "mask", *shapes)
        is_stack = pictures and codes.shape == shape[:3]
        operands.append(Operand(stacked(codes) if is_stack else codes, None, "mask"))
    number = (pictures or 1) * rows * columns
    if number * count > MOST_COUNTERS:
        raise ValueError(f"{number} cells of {count} bins are too many")

    call = Call(queue, *operands)
    cells = np.empty((number, count), F32 if normalize else np.uint32)
    call.core.lbp_histogram(
        call.view(stack, order is not None and has_blue_first(stack, order)),
        None if mask is None else call.view(operands[1]),
        call.view_of(cells, stays=True),
        pattern,
        _histogram_options(count, rows, columns, bool(normalize), pictures or 1),
    )
    result = cells.reshape(pictures, -1) if pictures else cells.ravel()
    return result if normalize else result.astype(np.int64)


@remembered
def _pattern(points: int, radius: float, mapping: str) -> tuple[Any, np.dtype[Any]]:
    """The library's pattern, and the type of its codes."""
    core = _loader.core()
    chosen = choice("mapping", mapping, {**core.LbpMapping.__members__, "square": None})
    if chosen is None and (points, radius) != (8, 1):
        raise ValueError('the mapping "square" has 8 points and a radius of 1')
    circle = whole("points", points, 1, 32), real("radius", radius), chosen
    pattern = core.LbpPattern() if chosen is None else core.LbpPattern(*circle)
    return pattern, np.dtype(pattern.code_element.name)


@remembered
def _histogram_options(
    bins: int, rows: int, columns: int, normalize: bool, pictures: int
) -> Any:
    grid = _loader.core().Size(width=columns, height=rows)
    return options(
        "HistogramOptions", bins=bins, grid=grid, normalize=normalize, pictures=pictures
    )


def _pictures(image: Any, order: str | None) -> tuple[Operand, tuple[int, ...], int]:
    """The pictures one below the other, the given shape, and their number; 0 if it is no stack."""
    pictures, hidden = unpacked(image, "image")
    shape = pictures.shape
    count = _count_pictures(shape, order)
    pictures = with_pixel_type(pictures, "image")
    pictures = stacked(pictures) if count else pictures
    if hidden is None:
        return Operand(pictures, None, "image"), shape, count
    seen = ~hidden.reshape(*pictures.shape[:2], -1).any(axis=2)
    return Operand(pictures, seen.view(U8), "image"), shape, count


def _count_pictures(shape: tuple[int, ...], order: str | None) -> int:
    if order is None and len(shape) in (3, 4) and shape[-1] in (3, 4):
        raise ValueError(
            f"image has the shape {shape}, so it seems to have colour; "
            "pass it through grayscale(), or give lbp_histogram() its order"
        )
    axes = 3 if order is not None or (len(shape) > 2 and shape[-1] == 1) else 2
    if len(shape) - axes not in (0, 1) or 0 in shape:
        wanted = "H x W" if order is None else "H x W x C"
        raise ValueError(
            f"image must be {wanted} or N x {wanted}, and not empty; not {shape}"
        )
    check_shape(shape[-axes:], "a picture")
    return shape[0] if len(shape) > axes else 0

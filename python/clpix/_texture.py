"""Local binary patterns and their histograms."""

import functools
from typing import Any

import numpy as np

from clpix import _arrays, _loader
from clpix._arguments import choice, is_bgr, numbered, pair, real, whole
from clpix._arrays import F32, PIXEL_TYPES, U8, U16, Array
from clpix._call import Call, as_out
from clpix._operands import (
    Image,
    as_mask,
    as_operand,
    check_shape,
    stacked,
    with_pixel_type,
)

MAPPINGS = numbered("plain", "ror", "uniform", "nri_uniform", "var", "square")
U32 = np.dtype(np.uint32)
MOST_COUNTERS = 2**28

Circle = tuple[int, float, int] | None


def lbp(
    image: Any,
    points: int = 8,
    radius: float = 1,
    mapping: str = "plain",
    *,
    out: Any = None,
    queue: Any = None,
) -> Any:
    """The local binary pattern of each pixel of a gray H x W picture, or of an N x H x W stack.

    The circle of 1 to 32 `points` is scikit-image's, and so are the mappings "plain" (its
    "default"), "ror", "uniform", "nri_uniform" and "var". The mapping "square" takes the 3 x 3
    neighbours instead. Codes are the narrowest of uint8, uint16 and uint32 that holds them. "var"
    gives the variance of the samples as float32, with NaN in the place of 0.
    """
    circle, count = _pattern(points, radius, mapping)
    gray, is_stack = _pictures(image, None)
    out = as_out(out)
    dtype = (
        F32 if count == 0 else U8 if count <= 2**8 else U16 if count <= 2**16 else U32
    )
    call = Call(queue, gray, out)
    if is_stack:
        # Stacking an array that has gaps between its pictures would copy it.
        has_gaps = isinstance(out, np.ndarray) and not out.flags.c_contiguous
        codes = call.output(gray.shape, dtype, out)
        codes = call.output(gray.shape, dtype) if has_gaps else codes
        call.core.lbp(
            call.view(stacked(gray)), call.view(stacked(codes)), gray.shape[0], circle
        )
    else:
        codes = call.output(gray.shape, dtype, out)
        call.core.lbp(call.view(gray), call.view(codes), 1, circle)
    return call.result(codes, out)


def lbp_histogram(
    image: Any,
    points: int = 8,
    radius: float = 1,
    mapping: str = "plain",
    *,
    bins: int | None = None,
    grid: tuple[int, int] = (1, 1),
    normalize: bool = False,
    mask: Any = None,
    order: str | None = None,
    queue: Any = None,
) -> Array:
    """The histogram of the codes that `lbp` gives: one row for a picture, N rows for a stack.

    A row holds the cells of a `grid` of (rows, columns), in row order. A cell has a bin for each
    code, or `bins` even ones. Counts are int64; with `normalize`, each cell is divided by its sum,
    as float32. Only codes under the `mask` count, which has the shape of a picture or of the stack.
    With an `order`, "rgb" or "bgr", the last axis is colour. The result is always a NumPy array.
    """
    circle, count = _pattern(points, radius, mapping)
    if count == 0:
        raise ValueError(
            'the mapping "var" gives variances, not codes, so it has no histogram'
        )
    pictures, is_stack = _pictures(image, order)
    number = pictures.shape[0] if is_stack else 1
    shapes = (
        [pictures.shape[1:3], pictures.shape[:3]] if is_stack else [pictures.shape[:2]]
    )
    selection = as_mask(mask, "mask", *shapes)
    if selection is not None and is_stack and selection.shape == shapes[1]:
        selection = stacked(selection)
    rows, columns = pair("grid", grid)
    rows, columns = whole("grid", rows, 1), whole("grid", columns, 1)
    count = count if bins is None else whole("bins", bins, 1)
    if number * rows * columns * count > MOST_COUNTERS:
        raise ValueError(
            f"{number * rows * columns} cells of {count} bins are too many"
        )

    call = Call(queue, pictures, selection)
    cells = np.empty((number * rows * columns, count), F32 if normalize else U32)
    source = call.masked(stacked(pictures) if is_stack else pictures, selection)
    bgr = order is not None and is_bgr(order)
    call.core.lbp_histogram(source, bgr, cells, number, circle, (rows, columns))
    result = cells.reshape(number, -1) if is_stack else cells.ravel()
    return result if normalize else result.astype(np.int64)


def _pattern(points: int, radius: float, mapping: str) -> tuple[Circle, int]:
    """As the compiled module takes it, and the number of its codes."""
    number = choice("mapping", mapping, MAPPINGS)
    if mapping == "square" and (points, radius) != (8, 1):
        raise ValueError('the mapping "square" has 8 points and a radius of 1')
    circle = whole("points", points, 1, 32), real("radius", radius), number
    return (None, 256) if mapping == "square" else (circle, _code_count(circle))


@functools.lru_cache
def _code_count(circle: Circle) -> int:
    return _loader.core().Queue.code_count(circle)


def _pictures(image: Any, order: str | None) -> tuple[Image, bool]:
    """A picture or a stack, and whether it is the latter."""
    pictures = as_operand(image, "image")
    if (
        pictures.dtype not in PIXEL_TYPES
        and isinstance(pictures, np.ndarray)
        and pictures.dtype.kind in "iu"
    ):
        pictures = _arrays.narrowed(pictures)  # Integers are interpolated exactly.
    pictures = with_pixel_type(pictures, "image")
    shape = pictures.shape
    axes = 3 if order is not None or (len(shape) > 2 and shape[-1] == 1) else 2
    if order is None and len(shape) in (3, 4) and shape[-1] in (3, 4):
        raise ValueError(
            f"image has the shape {shape}, so it seems to have colour; "
            "pass it through grayscale(), or give lbp_histogram() its order"
        )
    if len(shape) - axes not in (0, 1) or 0 in shape:
        wanted = "H x W" if order is None else "H x W x C"
        raise ValueError(
            f"image must be {wanted} or N x {wanted}, and not empty; not {shape}"
        )
    check_shape(shape[-axes:], "a picture")
    return pictures, len(shape) > axes

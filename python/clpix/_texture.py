"""Local binary patterns and their histograms."""

from typing import Any

import numpy as np

from clpix import _arrays, _loader
from clpix._arguments import choice, is_bgr, numbered, pair, real, remembered, whole
from clpix._arrays import F32, PIXEL_TYPES, U8, U16, Array
from clpix._call import begin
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
    circle, _, dtype = _pattern(points, radius, mapping)
    gray, shape, pictures = _pictures(image, None)
    call, _, views = begin(queue, out, (gray, "image", None, None))
    codes, view = call.output(shape, dtype, pictures > 0)
    call.core.lbp(views[0][0], view, pictures or 1, circle)
    return call.result(codes)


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
    circle, grid, count, bgr = _binning(points, radius, mapping, bins, grid, order)
    pixels, shape, pictures = _pictures(image, order)
    if mask is not None:
        shapes = [shape[1:3], shape[:3]] if pictures else [shape[:2]]
        mask = as_mask(mask, "mask", *shapes)
        mask = stacked(mask) if pictures and mask.shape == shape[:3] else mask
    number = (pictures or 1) * grid[0] * grid[1]
    if number * count > MOST_COUNTERS:
        raise ValueError(f"{number} cells of {count} bins are too many")

    call, _, views = begin(queue, None, (pixels, "image", mask, None))
    cells = np.empty((number, count), F32 if normalize else U32)
    call.core.lbp_histogram(views[0], bgr, cells, pictures or 1, circle, grid)
    result = cells.reshape(pictures, -1) if pictures else cells.ravel()
    return result if normalize else result.astype(np.int64)


@remembered
def _pattern(
    points: int, radius: float, mapping: str
) -> tuple[Circle, int, np.dtype[Any]]:
    """As the compiled module takes it, the number of its codes, and their type."""
    number = choice("mapping", mapping, MAPPINGS)
    if mapping == "square":
        if (points, radius) != (8, 1):
            raise ValueError('the mapping "square" has 8 points and a radius of 1')
        return None, 256, U8
    circle = whole("points", points, 1, 32), real("radius", radius), number
    count = _loader.core().Queue.code_count(circle)
    return (
        circle,
        count,
        F32 if count == 0 else U8 if count <= 2**8 else U16 if count <= 2**16 else U32,
    )


@remembered
def _binning(
    points: int,
    radius: float,
    mapping: str,
    bins: int | None,
    grid: Any,
    order: str | None,
) -> tuple[Circle, tuple[int, int], int, bool]:
    """The pattern, the grid, the bins of a cell, and whether blue comes first."""
    circle, count, _ = _pattern(points, radius, mapping)
    if count == 0:
        raise ValueError(
            'the mapping "var" gives variances, not codes, so it has no histogram'
        )
    rows, columns = pair("grid", grid)
    return (
        circle,
        (whole("grid", rows, 1), whole("grid", columns, 1)),
        count if bins is None else whole("bins", bins, 1),
        order is not None and is_bgr(order),
    )


def _pictures(image: Any, order: str | None) -> tuple[Image, tuple[int, ...], int]:
    """The pictures one below the other, the given shape, and their number; 0 if it is no stack."""
    pictures = as_operand(image, "image")
    shape = pictures.shape
    if pictures.dtype not in PIXEL_TYPES:
        if isinstance(pictures, np.ndarray) and pictures.dtype.kind in "iu":
            pictures = _arrays.narrowed(pictures)  # Integers are interpolated exactly.
        pictures = with_pixel_type(pictures, "image")
    if len(shape) == 2 and order is None:
        return pictures, shape, 0
    if order is None and len(shape) in (3, 4) and shape[-1] in (3, 4):
        raise ValueError(
            f"image has the shape {shape}, so it seems to have colour; "
            "pass it through grayscale(), or give lbp_histogram() its order"
        )
    axes = 3 if order is not None or shape[-1:] == (1,) else 2
    if len(shape) - axes not in (0, 1) or 0 in shape:
        wanted = "H x W" if order is None else "H x W x C"
        raise ValueError(
            f"image must be {wanted} or N x {wanted}, and not empty; not {shape}"
        )
    check_shape(shape[-axes:], "a picture")
    return (
        (stacked(pictures), shape, shape[0])
        if len(shape) > axes
        else (pictures, shape, 0)
    )

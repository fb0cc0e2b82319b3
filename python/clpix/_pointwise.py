"""Grayscale, add and minmax."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from clpix._arguments import is_bgr, real
from clpix._call import Call, as_out
from clpix._operands import as_alike, as_image, as_mask, channels, check_same_size


class MinMax(NamedTuple):
    """The least and the greatest pixel, and the (x, y) of each."""

    min: float
    max: float
    min_at: tuple[int, int]
    max_at: tuple[int, int]


def grayscale(
    image: Any, order: str = "rgb", *, out: Any = None, queue: Any = None
) -> Any:
    """Turn H x W x 3 or 4 into H x W of the same type, with OpenCV's weights.

    `order` is "rgb" or, as in OpenCV, "bgr". A fourth channel is ignored.
    """
    colour, out = as_image(image, "image"), as_out(out)
    if channels(colour) == 1:
        raise ValueError(
            f"image must have 3 or 4 channels; its shape is {colour.shape}"
        )
    call = Call(queue, colour, out)
    gray = call.output(colour.shape[:2], colour.dtype, out)
    call.core.grayscale(call.view(colour), call.view(gray), is_bgr(order))
    return call.result(gray, out)


def add(a: Any, b: Any, *, out: Any = None, queue: Any = None) -> Any:
    """Add an image of the same shape, a number, or a number for each channel.

    Integer sums saturate, and on integers a number is first rounded half to even. Two images of
    different types meet in the type that holds both. `out` may be `a` or `b`.
    """
    out, addend = as_out(out), _numbers_in(b)
    if addend is None:
        first, second = as_alike(a, "a", b, "b")
        check_same_size(first, "a", second, "b")
        call = Call(queue, first, second, out)
        total = call.output(first.shape, first.dtype, out)
        call.core.add(call.view(first), call.view(second), call.view(total))
        return call.result(total, out)
    first = as_image(a, "a")
    if len(addend) not in (1, channels(first)):
        raise ValueError(
            f"b must be one number or one for each of {channels(first)} channels, not {len(addend)}"
        )
    call = Call(queue, first, out)
    total = call.output(first.shape, first.dtype, out)
    call.core.add_scalar(call.view(first), addend, call.view(total))
    return call.result(total, out)


def minmax(image: Any, mask: Any = None, *, queue: Any = None) -> MinMax:
    """The extremes of a one-channel image. Ties go to the first in row order.

    NaN is skipped. If that and the mask leave no pixel, it is a ValueError.
    """
    pixels = as_image(image, "image")
    selection = as_mask(mask, "mask", pixels.shape[:2])
    call = Call(queue, pixels, selection)
    found, *extremes = call.core.minmax(call.masked(pixels, selection))
    if not found:
        raise ValueError("no pixel is left: all are masked out or NaN")
    return MinMax._make(extremes)


def _numbers_in(value: Any) -> list[float] | None:
    """None for an image."""
    if isinstance(value, (int, float, numbers.Real)):
        return [float(value)]
    if isinstance(value, (list, tuple, np.ndarray)) and np.ndim(value) < 2:
        return [real("b", number) for number in np.ravel(value).tolist()]
    return None

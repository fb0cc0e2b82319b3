"""Grayscale, add and minmax."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from clpix._arguments import real
from clpix._arrays import device_type
from clpix._call import Call
from clpix._operands import (
    ImageLike,
    Pixels,
    channels,
    check_same_shape,
    has_blue_first,
    make_alike,
    operand,
)


class MinMax(NamedTuple):
    """The least and the greatest pixel, and the (x, y) of each."""

    min: float
    max: float
    min_at: tuple[int, int]
    max_at: tuple[int, int]


def grayscale(
    image: Pixels, order: str = "rgb", *, out: Any = None, queue: Any = None
) -> Pixels:
    """Turn H x W x 3 or 4 into H x W of the same type, with OpenCV's weights.

    `order` is "rgb" or, as in OpenCV, "bgr". A fourth channel is ignored.
    """
    colour = operand(image, "image")
    shape = colour.pixels.shape
    if channels(colour.pixels) == 1:
        raise ValueError(f"image must have 3 or 4 channels; its shape is {shape}")
    call = Call(queue, colour, out=out)
    gray, view = call.output(shape[:2], device_type(colour.pixels.dtype))
    call.core.grayscale(call.view(colour, has_blue_first(colour, order)), view)
    return call.result(gray, colour.mask)


def add(a: Pixels, b: ImageLike, *, out: Any = None, queue: Any = None) -> Pixels:
    """Add an image of the same shape, a number, or a number for each channel.

    Integer sums saturate, and on integers a number is first rounded half to even. Two images of
    different types meet in the type that holds both. `out` may be `a` or `b`.
    Wider types give float32, and a sum of integers that it cannot hold is a ValueError.
    """
    first, addend = operand(a, "a"), _numbers_in(b)
    count = channels(first.pixels)
    if addend is None:
        second = operand(b, "b")
        check_same_shape(first, second)
        make_alike(first, second)
        call = Call(queue, first, second, out=out)
        total, view = call.output(first.pixels.shape, device_type(first.pixels.dtype))
        call.core.add(call.view(first), call.view(second), view)
        masks = [
            np.asarray(one.mask) for one in (first, second) if one.mask is not None
        ]
        return call.result(total, np.all(masks, axis=0) if masks else None)
    if len(addend) not in (1, count):
        raise ValueError(
            f"b must be one number or one for each of {count} channels, not {len(addend)}"
        )
    call = Call(queue, first, out=out)
    total, view = call.output(first.pixels.shape, device_type(first.pixels.dtype))
    call.core.add_scalar(call.view(first), addend, view)
    return call.result(total, first.mask)


def minmax(
    image: ImageLike, mask: ImageLike | None = None, *, queue: Any = None
) -> MinMax:
    """The extremes of a one-channel image. Ties go to the first in row order.

    NaN is skipped. If that and the mask leave no pixel, it is a ValueError.
    """
    gray = operand(image, "image", mask)
    call = Call(queue, gray)
    result = call.core.minmax(call.view(gray))
    if not result.found:
        raise ValueError("no pixel is left: all are masked out or NaN")
    low, high = (result.min_at.x, result.min_at.y), (result.max_at.x, result.max_at.y)
    if isinstance(gray.pixels, np.ndarray) and gray.pixels.dtype in (
        np.int64,
        np.uint64,
    ):
        # The library's doubles cannot hold them all.
        return MinMax(
            gray.pixels[low[::-1]].item(), gray.pixels[high[::-1]].item(), low, high
        )
    return MinMax(result.min, result.max, low, high)


def _numbers_in(value: Any) -> list[float] | None:
    """None for an image."""
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return None
    if isinstance(value, (int, float, numbers.Real)):
        return [float(value)]
    if isinstance(value, (list, tuple, np.ndarray)) and np.ndim(value) < 2:
        return [real("b", number) for number in np.ravel(value).tolist()]
    return None

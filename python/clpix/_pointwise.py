"""Grayscale, add and minmax."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from clpix._arguments import is_bgr, real
from clpix._call import begin
from clpix._operands import channels, check_same_size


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
    call, (colour,), ((source, _),) = begin(queue, out, (image, "image", None, None))
    if channels(colour) == 1:
        raise ValueError(
            f"image must have 3 or 4 channels; its shape is {colour.shape}"
        )
    gray, view = call.output(colour.shape[:2], colour.dtype)
    call.core.grayscale(source, view, is_bgr(order))
    return call.result(gray)


def add(a: Any, b: Any, *, out: Any = None, queue: Any = None) -> Any:
    """Add an image of the same shape, a number, or a number for each channel.

    Integer sums saturate, and on integers a number is first rounded half to even. Two images of
    different types meet in the type that holds both. `out` may be `a` or `b`.
    """
    addend = _numbers_in(b)
    if addend is None:
        call, (first, second), views = begin(
            queue, out, (a, "a", None, None), (b, "b", None, None)
        )
        check_same_size(first, "a", second, "b")
        total, view = call.output(first.shape, first.dtype)
        call.core.add(views[0][0], views[1][0], view)
        return call.result(total)
    call, (first,), views = begin(queue, out, (a, "a", None, None))
    if len(addend) != 1 and len(addend) != channels(first):
        raise ValueError(
            f"b must be one number or one for each of {channels(first)} channels, not {len(addend)}"
        )
    total, view = call.output(first.shape, first.dtype)
    call.core.add_scalar(views[0][0], addend, view)
    return call.result(total)


def minmax(image: Any, mask: Any = None, *, queue: Any = None) -> MinMax:
    """The extremes of a one-channel image. Ties go to the first in row order.

    NaN is skipped. If that and the mask leave no pixel, it is a ValueError.
    """
    call, _, views = begin(queue, None, (image, "image", mask, "mask"))
    found, *extremes = call.core.minmax(*views)
    if not found:
        raise ValueError("no pixel is left: all are masked out or NaN")
    return MinMax._make(extremes)


def _numbers_in(value: Any) -> list[float] | None:
    """None for an image."""
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return None
    if isinstance(value, (int, float, numbers.Real)):
        return [float(value)]
    if isinstance(value, (list, tuple, np.ndarray)) and np.ndim(value) < 2:
        return [real("b", number) for number in np.ravel(value).tolist()]
    return None

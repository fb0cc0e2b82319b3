"""Films: stacks, lists and iterators, cut into the pieces that the library takes in one call."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from clpix import _arrays, _loader, _pillow
from clpix._call import Call
from clpix._device_image import DeviceImage
from clpix._foreign import on_device
from clpix._operands import Operand, operand

# Of a piece that is used where it lies, and of one that may have to be read or converted.
_BYTES_IN_PLACE, _BYTES_COPIED = 1 << 29, 1 << 25
_MOST_FRAMES = 1 << 14

# Does the work on a core Film, and appends each frame's result to the list.
Work = Callable[[Any, list[Any]], None]


def each_result(
    frames: Any,
    mask: Any,
    mask_name: str,
    adapt: Callable[[Operand], object],
    start: Callable[[list[Operand]], tuple[Call, Work]],
) -> Iterator[Any]:
    """`adapt` may change a frame's type, and `start` opens the call for frames of one type."""
    number, shape = 0, None

    def described(frame: Any, index: int) -> Operand:
        one = operand(frame, f"frame {index}", mask, f"for frame {index}, {mask_name}")
        adapt(one)
        return one

    for operands, stack in _pieces(frames, described):
        call, work = start(operands)
        views = [call.view(one) for one in operands]
        if stack is not None:
            views[0].frames, views[0].frame_pitch = stack
        results: list[Any] = []
        try:
            work(_loader.core().Film(views, number, shape), results)
        except Exception:
            yield from results
            raise
        number, shape = number + len(results), operands[0].pixels.shape[:2]
        yield from results


_Piece = tuple[list[Operand], tuple[int, int] | None]


def _pieces(frames: Any, described: Callable[[Any, int], Operand]) -> Iterator[_Piece]:
    """Each is some frames; or the first of a stack, with their number and their pitch."""
    if isinstance(frames, (list, tuple)):
        yield from _listed(frames, 0, described)
        return
    if isinstance(frames, (str, bytes)) or _pillow.is_image(frames):
        raise TypeError(
            f"frames must be a stack or an iterable of images, not {frames!r}"
        )
    if not isinstance(frames, np.ndarray):
        frames = on_device(frames) or frames
        if hasattr(frames, "__dlpack__") and not hasattr(frames, "__array__"):
            frames = _arrays.as_array(frames)[0]
    if not (hasattr(frames, "shape") and hasattr(frames, "__getitem__")):
        # The next frame may be long in coming, or take this one's place.
        for number, frame in enumerate(frames):
            yield [described(frame, number)], None
        return

    shape = tuple(frames.shape)
    if len(shape) not in (3, 4) or (len(shape) == 3 and shape[2] <= 4):
        raise ValueError(
            f"frames must be N x H x W, or N x H x W x C; its shape is {shape}"
        )
    frame_bytes = max(math.prod(shape[1:]) * getattr(frames.dtype, "itemsize", 8), 1)
    room = (
        _BYTES_IN_PLACE
        if isinstance(frames, (np.ndarray, DeviceImage))
        else _BYTES_COPIED
    )
    step = min(max(room // frame_bytes, 1), _MOST_FRAMES)
    for first in range(0, shape[0], step):
        stack = frames[first : first + step]
        if not isinstance(stack, DeviceImage):
            stack = np.asanyarray(stack)
        count, frame = stack.shape[0], described(stack[0], first)
        pitch = _pitch_in_place(stack, frame)
        if pitch is None:
            yield from _listed((stack[i] for i in range(count)), first, described)
        else:
            yield [frame], (count, pitch)


def _pitch_in_place(stack: Any, first: Operand) -> int | None:
    """The bytes between the frames, if the library can read them all where they lie."""
    if isinstance(stack, DeviceImage):
        is_plain = isinstance(first.pixels, DeviceImage) and not stack._is_guest
        return stack._strides[0] if is_plain and stack._strides[0] > 0 else None
    is_plain = (
        not np.ma.is_masked(stack)
        and first.pixels.dtype == stack.dtype
        and _arrays.is_usable(stack[0])
        and not isinstance(first.mask, DeviceImage)
    )
    pitch = stack.strides[0]
    return pitch if is_plain and pitch > 0 and pitch % stack.itemsize == 0 else None


def _listed(
    frames: Iterable[Any], first: int, described: Callable[[Any, int], Operand]
) -> Iterator[_Piece]:
    piece: list[Operand] = []
    for number, frame in enumerate(frames, first):
        try:
            one = described(frame, number)
        except Exception:
            if piece:
                yield piece, None
            raise
        if piece and (
            one.pixels.dtype != piece[0].pixels.dtype
            or len(piece) == _MOST_FRAMES
            or len(piece) * math.prod(one.pixels.shape) * one.pixels.dtype.itemsize
            >= _BYTES_COPIED
        ):
            yield piece, None
            piece = []
        piece.append(one)
    if piece:
        yield piece, None

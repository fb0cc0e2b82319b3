"""Images that stay on the device."""

from __future__ import annotations

import functools
import math
import operator
import threading
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from clpix import _arrays, _loader, _pickles
from clpix._arguments import MOST
from clpix._arrays import Array
from clpix._queues import Queue, as_queue

if TYPE_CHECKING:
    from clpix import _core


class DeviceImage:
    """An image, or a stack of them, in device memory. `to_device` makes one.

    Calls that are given one return one, without waiting for the device. Slices with a step of 1
    are regions of the same memory. Pickling it copies its pixels, and so does `copy`, on the same
    queue.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    queue: Queue
    _exporter: Any = (
        None  # The array of another library, if DLPack brought this from one.
    )

    def __init__(
        self, shape: tuple[int, ...], dtype: DTypeLike, *, queue: Any = None
    ) -> None:
        """Allocate an image whose pixels are undefined, as for `out`."""
        self.shape, self.dtype = tuple(map(operator.index, shape)), np.dtype(dtype)
        if self.dtype not in _arrays.PIXEL_TYPES and self.dtype != np.uint32:
            raise TypeError(
                f"a DeviceImage is uint8, uint16, int16, uint32 or float32, not {self.dtype}"
            )
        samples = math.prod(self.shape[1:])
        if not (2 <= self.ndim <= 4 and min(self.shape) > 0):
            raise ValueError(
                f"a DeviceImage has 2 to 4 axes, none empty, not the shape {self.shape}"
            )
        if max(self.shape[0], samples) > MOST:
            raise ValueError(f"the shape {self.shape} is too large")
        self.queue = as_queue(queue)
        size = self.dtype.itemsize
        self._buffer: Any = self.queue._runtime.allocate(self.shape[0], samples, size)
        self._offset = 0
        self._strides = tuple(
            size * math.prod(self.shape[axis + 1 :]) for axis in range(self.ndim)
        )
        self._pyopencl: Any = None  # The array, if it is one of PyOpenCL's.

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    def get(self) -> Array:
        """Copy the pixels to a new NumPy array."""
        pixels = np.empty(self.shape, self.dtype)
        if self.ndim > 2 and not self._has_plain_rows():
            for i, picture in enumerate(pixels):
                picture[...] = self[i].get()
        else:
            flat = pixels.reshape(len(pixels), -1)
            as_queue(self.queue)._core.transfer(self._flat_view(), _host_view(flat))
        return pixels

    def set(self, pixels: ArrayLike) -> None:
        """Copy an array of this shape in, such as the next frame. Its type must fit safely."""
        array = _unmasked(pixels)
        if array.shape != self.shape:
            raise ValueError(
                f"pixels must have the shape {self.shape}, not {array.shape}"
            )
        if array.dtype not in _arrays.WIDE_TYPES or self.dtype != _arrays.F32:
            array = array.astype(self.dtype, casting="safe", copy=False)
        if self.ndim > 2 and not self._has_plain_rows():
            for i, picture in enumerate(array):
                self[i].set(picture)
        else:
            flat = _arrays.usable(array.reshape(len(array), -1))
            as_queue(self.queue)._core.transfer(_host_view(flat), self._flat_view())

    def __getitem__(self, index: int | slice | tuple[int | slice, ...]) -> DeviceImage:
        """A region, or a picture of a stack. Nothing is copied."""
        parts = index if isinstance(index, tuple) else (index,)
        if len(parts) > self.ndim:
            raise IndexError(f"too many indices for the shape {self.shape}")
        offset, shape, strides = self._offset, [], []
        for part, length, stride in zip(
            parts + (slice(None),) * 4, self.shape, self._strides
        ):
            span = range(length)[part]
            if isinstance(span, int):
                offset += span * stride
                continue
            if span.step != 1 or not span:
                raise ValueError(
                    "a region needs slices with a step of 1, and none empty"
                )
            offset += span.start * stride
            shape.append(len(span))
            strides.append(stride)
        if len(shape) < 2:
            raise ValueError(
                "a region keeps at least two axes; get() gives single pixels"
            )
        return self._with(tuple(shape), tuple(strides), offset)

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> Array:
        if copy is False:
            raise ValueError("a DeviceImage reaches NumPy only as a copy")
        return np.asarray(self.get(), dtype)

    def __reduce__(self) -> Any:
        return _restored, (self.get(), _pickles.VERSION)

    def __copy__(self) -> DeviceImage:
        return _uploaded(self.get(), self.queue)

    def __deepcopy__(self, memo: dict[int, Any]) -> DeviceImage:
        return self.__copy__()

    def __repr__(self) -> str:
        return (
            f"<clpix.DeviceImage {self.shape} {self.dtype} on {self.queue.device.name}>"
        )

    def _with(
        self, shape: tuple[int, ...], strides: tuple[int, ...], offset: int
    ) -> DeviceImage:
        other = DeviceImage.__new__(DeviceImage)
        other.__dict__.update(
            self.__dict__, shape=shape, _strides=strides, _offset=offset
        )
        return other

    def _has_plain_rows(self) -> bool:
        return _arrays.has_plain_rows(self.shape, self._strides, self.dtype.itemsize)

    def _view(self, width: int, channels: int, is_bgr: bool = False) -> _core.View:
        if not self._has_plain_rows():
            raise ValueError(
                "an image on the device may have gaps only between its rows; this one has "
                f"the shape {self.shape} and the strides {self._strides}"
            )
        core = _loader.core()
        return core.View.on_device(
            buffer=self._buffer.int_ptr,
            height=self.shape[0],
            width=width,
            channels=channels,
            element=_element(self.dtype),
            pitch=self._strides[0] if self.shape[0] > 1 else 0,
            offset=self._offset,
            is_bgr=is_bgr,
        )

    def _flat_view(self) -> _core.View:
        return self._view(math.prod(self.shape[1:]), 1)

    def _stacked(self) -> DeviceImage:
        """The pictures of a stack, one below the other."""
        (count, height, *rest), (between, pitch, *within) = self.shape, self._strides
        if height == 1:
            pitch = between
        if count > 1 and between != height * pitch:
            raise ValueError(
                "a stack on the device may have no gaps between its pictures"
            )
        return self._with((count * height, *rest), (pitch, *within), self._offset)


def to_device(pixels: ArrayLike, *, queue: Any = None) -> DeviceImage:
    """Copy an image, a mask or a stack to the device, converting its type by the usual rule."""
    array = _unmasked(pixels)
    image = DeviceImage(array.shape, _arrays.device_type(array.dtype), queue=queue)
    image.set(array)
    return image


def _unmasked(pixels: ArrayLike) -> Array:
    array, hidden = _arrays.as_array(pixels)
    if hidden is not None:
        raise TypeError(
            "pixels is a masked array, and an image on the device has no mask: "
            "send its data and ~pixels.mask apart"
        )
    return _arrays.as_pixels(array, "pixels")


def _host_view(array: Array) -> _core.View:
    return _loader.core().View.on_host(array)


@functools.cache
def _element(dtype: np.dtype[Any]) -> _core.Element:
    return _loader.core().Element[dtype.name]


def _uploaded(array: Array, queue: Any) -> DeviceImage:
    image = DeviceImage(array.shape, array.dtype, queue=queue)
    image.set(array)
    return image


class _Unpickled(DeviceImage):
    """It goes to the default queue's device when it is first used there. An error while unpickling
    would kill a worker of a multiprocessing pool, whose parent then waits for ever."""

    _lock = threading.Lock()

    def __init__(self, pixels: Array) -> None:
        self.shape, self.dtype, self._pixels = pixels.shape, pixels.dtype, pixels

    def __getattr__(self, name: str) -> Any:
        if name not in ("queue", "_buffer", "_offset", "_strides", "_pyopencl"):
            raise AttributeError(name)
        queue = as_queue(None)
        with self._lock:
            if "_pixels" in vars(self):
                vars(self).update(vars(_uploaded(self._pixels, queue)))
                del self._pixels
        return vars(self)[name]

    def get(self) -> Array:
        pixels = vars(self).get("_pixels")
        return super().get() if pixels is None else pixels.copy()


def _restored(pixels: Array, version: int = 0) -> DeviceImage:
    """Pickles name this function."""
    _pickles.check(version)
    return _Unpickled(pixels)

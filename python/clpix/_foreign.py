"""Other libraries' device memory, seen as DeviceImages: PyOpenCL's, and what DLPack brings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from clpix import _arrays, _loader
from clpix._arrays import Array
from clpix._device_image import DeviceImage, _element
from clpix._queues import as_queue, queue_in

if TYPE_CHECKING:
    from clpix import _core

_OPENCL = 4  # DLPack's number for such memory.


class ImageObject(DeviceImage):
    """A PyOpenCL Image. It has no queue until a call gives it one."""

    def __init__(self, image: Any) -> None:
        height, width, channels, element, self.is_bgr = (
            _loader.core().describe_image_object(image.int_ptr)
        )
        self.shape = (height, width) if channels == 1 else (height, width, channels)
        self.dtype = np.dtype(element.name)
        self._buffer, self._pyopencl = image, None

    def get(self) -> Array:
        pixels = np.empty(self.shape, self.dtype)
        self.queue._core.transfer(self._view(0, 0), _loader.core().View.on_host(pixels))
        return pixels

    def set(self, pixels: Any) -> None:
        self.queue._core.transfer(_loader.core().View.on_host(pixels), self._view(0, 0))

    def _view(self, width: int, channels: int, is_bgr: bool = False) -> _core.View:
        return _loader.core().View.of_image_object(self._buffer.int_ptr, is_bgr)


class ExportedImage(DeviceImage):
    """A result in the context of an array that DLPack brought. DLPack takes it back uncopied."""

    device_number = 0

    def __dlpack_device__(self) -> tuple[int, int]:
        return _OPENCL, self.device_number

    def __dlpack__(self, *, stream: Any = None, **options: Any) -> Any:
        self.queue.finish()
        tensor = _loader.core().export_tensor(
            self._buffer, self.shape, _element(self.dtype), self.device_number
        )
        return tensor.__dlpack__(**options)


def on_device(value: Any, is_written: bool = False) -> DeviceImage | None:
    """The value itself, or a view of its memory. None for what must come through the host."""
    if isinstance(value, DeviceImage):
        return value
    if hasattr(value, "base_data"):
        return _of_pyopencl_array(value)
    if hasattr(type(value), "get_image_info"):
        return ImageObject(value)
    if hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == _OPENCL:
        return _of_dlpack(value, is_written)
    return None


def _of_pyopencl_array(array: Any) -> DeviceImage:
    if array.size != 0 and not hasattr(array.base_data, "int_ptr"):
        raise TypeError(
            "a PyOpenCL array must lie in a Buffer, not in shared virtual memory"
        )
    if array.queue is None:
        raise ValueError(
            "the PyOpenCL array has no queue; give it one with with_queue()"
        )
    image = DeviceImage.__new__(DeviceImage)
    image.shape, image.dtype, image._strides = array.shape, array.dtype, array.strides
    image._buffer, image._offset = array.base_data, int(array.offset)
    image.queue, image._pyopencl = as_queue(array.queue), array
    return image


def _of_dlpack(array: Any, is_written: bool) -> DeviceImage | None:
    """Its owner finishes its own work on the array as it hands it over."""
    _loader.check_process()
    tensor = _loader.core().import_tensor(array, is_written)
    if tensor is None or len(tensor.axes) < 2:
        return None
    image = DeviceImage.__new__(DeviceImage)
    image.shape, image._strides = zip(*tensor.axes)
    image.dtype = np.dtype(tensor.element.name)
    image._buffer, image._offset = tensor, tensor.offset
    image.queue, image._pyopencl, image._exporter = queue_in(*tensor.place), None, array
    is_usable = (
        is_written or image.dtype in _arrays.PIXEL_TYPES
    ) and image._has_plain_rows()
    return image if is_usable else None

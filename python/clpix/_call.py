"""Where one call runs: all on the host, or all on the device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from clpix import _arrays, _loader
from clpix._device_image import DeviceImage, on_device, to_device
from clpix._operands import Image, Operand, channels, stacked, unpacked
from clpix._queues import Queue, as_queue

if TYPE_CHECKING:
    from clpix import _core


class Call:
    """Brings a call's images to one place, and its results back to where the caller expects them.

    That place is the device if any of them is there, and the queue is then by default that one's.
    Work on a device image is ordered by its queue. If the call runs on another, each waits for the
    other on the host. A wide image keeps the call on the host, since only there is it exact.
    """

    __slots__ = ("_is_wide", "_out", "_resident", "core", "queue")
    queue: Queue
    core: _core.Queue

    def __init__(self, queue: Any, *operands: Operand, out: Any = None) -> None:
        if out is not None and not isinstance(out, np.ndarray):
            if (there := on_device(out)) is None:
                raise TypeError(
                    f"out must be an array or a DeviceImage, not {type(out).__name__}"
                )
            out = there
        images = [image for one in operands for image in (one.pixels, one.mask)]
        resident = [one for one in (*images, out) if isinstance(one, DeviceImage)]
        queue = as_queue(resident[0].queue if resident and queue is None else queue)
        self.queue, self.core, self._resident, self._out = (
            queue,
            queue._core,
            resident,
            out,
        )
        self._is_wide = bool(resident) and any(
            one.pixels.dtype in _arrays.WIDE_TYPES and not one.is_template
            for one in operands
        )
        for image in resident:
            if image.queue is not queue:
                image.queue.finish()
        if queue._pyopencl is not None:
            import pyopencl

            arrays = [one._pyopencl for one in resident if one._pyopencl is not None]
            events = [event for array in arrays for event in array.events]
            pyopencl.enqueue_barrier(queue._pyopencl, wait_for=events or None)

    def view(self, operand: Operand, is_bgr: bool = False) -> _core.View:
        """It lasts as long as the call. A template stays where it is."""
        stays = operand.is_template
        view = self.view_of(operand.pixels, is_bgr, stays)
        if operand.mask is not None:
            view.set_mask(self.view_of(operand.mask, stays=stays))
        return view

    def view_of(
        self, image: Image, is_bgr: bool = False, stays: bool = False
    ) -> _core.View:
        if self._is_wide and isinstance(image, DeviceImage):
            image = image.get()
        if not isinstance(image, DeviceImage):
            if stays or self._is_wide or not self._resident:
                return _loader.core().View.on_host(_arrays.usable(image), is_bgr)
            image = to_device(image, queue=self.queue)
            self._resident.append(image)
        return image._view(image.shape[1], channels(image), is_bgr)

    def output(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], is_stack: bool = False
    ) -> tuple[Image, _core.View]:
        """Where to write a result, and its view: `out`, if the library can write there."""
        out = self._out
        if out is not None and (out.shape != shape or out.dtype != dtype):
            raise ValueError(
                f"out must be {dtype} of the shape {shape}, not {out.dtype} of {out.shape}"
            )
        if isinstance(out, np.ndarray):
            if not out.flags.writeable:
                raise ValueError("out is read-only")
            if self._resident or not (
                out.flags.carray if is_stack else _arrays.is_usable(out)
            ):
                out = None
        if self._is_wide:
            out = np.empty(shape, dtype)
        written = self._allocate(shape, dtype) if out is None else out
        return written, self.view_of(stacked(written) if is_stack else written)

    def result(self, written: Image, mask: Image | None = None) -> Any:
        """What the caller gets, once the library has written to output()'s image. With the `mask`
        of a masked array among the inputs, that is a masked array too."""
        if mask is not None:
            hidden = (
                np.asarray(mask).reshape(mask.shape + (1,) * (written.ndim - mask.ndim))
                == 0
            )
            pixels = np.asarray(self.result(written))
            return np.ma.MaskedArray(
                pixels, np.broadcast_to(hidden, pixels.shape).copy()
            )
        out = self._out
        if self._is_wide and not isinstance(out, np.ndarray):
            there: Any = (
                self._allocate(written.shape, written.dtype) if out is None else out
            )
            there.set(written)
            written = there
        for image in self._resident:
            if image.queue is not self.queue:
                self.queue.finish()
        if isinstance(out, np.ndarray):
            if out is not written:
                out[...] = (
                    written.get() if isinstance(written, DeviceImage) else written
                )
            return out
        if not isinstance(written, DeviceImage) or written._pyopencl is None:
            return written
        import pyopencl

        written._pyopencl.add_event(pyopencl.enqueue_marker(written._pyopencl.queue))
        return written._pyopencl

    def _allocate(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Image:
        if not self._resident:
            return np.empty(shape, dtype)
        model, queue = self._resident[0]._pyopencl, self.queue._pyopencl
        if model is None or queue is None:
            return DeviceImage(shape, dtype, queue=self.queue)
        import pyopencl.array

        array = pyopencl.array.empty(queue, shape, dtype, allocator=model.allocator)
        return unpacked(array, "out")[0]

"""Where one call runs: all on the host, or all on the device."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from clpix import _arrays, _loader
from clpix._device_image import DeviceImage, to_device
from clpix._foreign import ExportedImage, ImageObject, on_device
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
            if (there := on_device(out, is_written=True)) is None:
                raise TypeError(
                    f"out must be an array or a DeviceImage, not {type(out).__name__}"
                )
            out = there
        images = [image for one in operands for image in (one.pixels, one.mask)]
        resident = [one for one in (*images, out) if isinstance(one, DeviceImage)]
        if resident:
            queue = _queue_for(resident, queue)
            resident = _within_reach(resident, operands, queue)
        else:
            queue = as_queue(queue)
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
            # An array's owner knows nothing of our queue, and may use or change it next.
            if image.queue is not self.queue or image._exporter is not None:
                self.queue.finish()
        if isinstance(out, np.ndarray):
            if out is not written:
                out[...] = (
                    written.get() if isinstance(written, DeviceImage) else written
                )
            return out
        if not isinstance(written, DeviceImage):
            return written
        if isinstance(written, ImageObject):
            return written._buffer
        if written._pyopencl is None:
            return written if written._exporter is None else written._exporter
        import pyopencl

        written._pyopencl.add_event(pyopencl.enqueue_marker(written._pyopencl.queue))
        return written._pyopencl

    def _allocate(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Image:
        if not self._resident:
            return np.empty(shape, dtype)
        first, queue = self._resident[0], self.queue._pyopencl
        if first._exporter is not None or isinstance(first, ExportedImage):
            image = ExportedImage(shape, dtype, queue=self.queue)
            origin = first if first._exporter is None else first._exporter
            image.device_number = origin.__dlpack_device__()[1]  # type: ignore[union-attr]
            return image
        if queue is None or not (
            first._pyopencl is not None or isinstance(first, ImageObject)
        ):
            return DeviceImage(shape, dtype, queue=self.queue)
        import pyopencl.array

        allocator = getattr(first._pyopencl, "allocator", None)
        return unpacked(
            pyopencl.array.empty(queue, shape, dtype, allocator=allocator), "out"
        )[0]


def _queue_for(resident: list[DeviceImage], given: Any) -> Queue:
    """By default an image's own. Image objects have none, and are given the call's."""
    objects = [image for image in resident if isinstance(image, ImageObject)]
    if given is None:
        others = [image for image in resident if not isinstance(image, ImageObject)]
        others.sort(key=lambda image: image._exporter is not None)
        given = others[0].queue if others else getattr(objects[0], "queue", None)
    queue = as_queue(given)
    for image in objects:
        if image._buffer.context.int_ptr != queue._runtime.context():
            raise ValueError(
                "a PyOpenCL Image has no queue of its own, so pass one of its context as queue="
            )
        image.queue = queue
    return queue


def _within_reach(
    resident: list[DeviceImage], operands: tuple[Operand, ...], queue: Queue
) -> list[DeviceImage]:
    """Brings to the host what DLPack brought from another context, and returns the rest."""
    for one in operands:
        for part in ("pixels", "mask"):
            image = getattr(one, part)
            if (
                getattr(image, "_exporter", None) is not None
                and image.queue._runtime.context() != queue._runtime.context()
            ):
                warnings.warn(
                    f"{one.name} is in another OpenCL context than the call's queue, so it is "
                    "copied through the host",
                    RuntimeWarning,
                    stacklevel=4,
                )
                resident = [other for other in resident if other is not image]
                setattr(one, part, image.get())
    return resident

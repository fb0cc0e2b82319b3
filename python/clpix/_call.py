"""Where one call runs: all on the host, or all on the device."""

from typing import Any

import numpy as np

from clpix import _arrays
from clpix._device_image import DeviceImage, on_device, to_device
from clpix._operands import Image, as_operand, channels
from clpix._queues import as_queue


class Call:
    """Brings a call's images to one place, and its results back to where the caller expects them.

    Work on a device image is ordered by its queue. If the call runs on another, each waits for the
    other on the host.
    """

    __slots__ = ("_kept", "_leader", "_spans_queues", "core", "queue")

    def __init__(self, queue: Any, *operands: Any) -> None:
        resident = [one for one in operands if isinstance(one, DeviceImage)]
        self._leader = resident[0] if resident else None
        self.queue = as_queue(
            resident[0].queue if resident and queue is None else queue
        )
        self.core = self.queue._core
        self._kept: list[DeviceImage] = []
        self._spans_queues = False
        for image in resident:
            if image.queue is not self.queue:
                self._spans_queues = True
                image.queue.finish()
        if self.queue._pyopencl is not None:
            import pyopencl

            arrays = [one._pyopencl for one in resident if one._pyopencl is not None]
            events = [event for array in arrays for event in array.events]
            pyopencl.enqueue_barrier(self.queue._pyopencl, wait_for=events or None)

    def view(self, image: Image | None) -> Any:
        """What the compiled module takes for an image."""
        if image is None:
            return None
        if not isinstance(image, DeviceImage):
            if self._leader is None:
                return _arrays.usable(image)
            image = to_device(image, queue=self.queue)
            self._kept.append(image)
        return image._view(image.shape[1], channels(image))

    def masked(self, image: Image, mask: Image | None) -> tuple[Any, Any]:
        return self.view(image), None if mask is None else self.view(mask)

    def output(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], out: Image | None = None
    ) -> Image:
        """Where to write a result: `out`, if the library can write there."""
        if out is not None:
            if out.shape != shape or out.dtype != dtype:
                raise ValueError(
                    f"out must be {dtype} of the shape {shape}, not {out.dtype} of {out.shape}"
                )
            if isinstance(out, DeviceImage):
                return out
            if not out.flags.writeable:
                raise ValueError("out is read-only")
        if self._leader is None:
            return (
                out
                if out is not None and _arrays.is_usable(out)
                else np.empty(shape, dtype)
            )
        if self._leader._pyopencl is None or self.queue._pyopencl is None:
            return DeviceImage(shape, dtype, queue=self.queue)
        import pyopencl.array

        allocator = self._leader._pyopencl.allocator
        array = pyopencl.array.empty(
            self.queue._pyopencl, shape, dtype, allocator=allocator
        )
        return as_operand(array, "out")

    def result(self, written: Image, out: Image | None = None) -> Any:
        """What the caller gets, once the library has been called with output()'s answer."""
        if self._spans_queues:
            self.queue.finish()
        if out is not None and not isinstance(out, DeviceImage):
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


def as_out(out: Any) -> Image | None:
    if out is None or isinstance(out, np.ndarray):
        return out
    image = on_device(out)
    if image is None:
        raise TypeError(
            f"out must be an array or a DeviceImage, not {type(out).__name__}"
        )
    return image

"""Where one call runs: all on the host, or all on the device."""

from typing import TYPE_CHECKING, Any

import numpy as np

from clpix import _arrays, _queues
from clpix._device_image import DeviceImage, on_device, to_device
from clpix._operands import Image, as_alike, as_mask, as_operand, channels, stacked
from clpix._queues import Queue, as_queue

if TYPE_CHECKING:
    from clpix import _core

# An image and its name, then its mask and that one's name. A mask with no name has been checked.
Given = tuple[Any, str, Any, str | None]

# The latest call with nothing on the device and no `out`. It has no state, so it can serve again.
_on_host: "Call | None" = None


def begin(queue: Any, out: Any, *given: Given) -> tuple["Call", list[Any], list[Any]]:
    """Starts a call on images that must be alike in type and channels. Returns it, the images, and
    each with its mask as the compiled module takes them."""
    global _on_host
    call = _on_host
    if (
        call is not None
        and out is None
        and call.queue is (_queues._default if queue is None else queue)
    ):
        plain = call.core.as_they_are(np.ndarray, given)
        if plain is not None:
            return call, plain[0], plain[1]

    images = as_alike(*((image, name) for image, name, _, _ in given))
    masks = [
        mask if name is None else as_mask(mask, name, image.shape[:2])
        for image, (_, _, mask, name) in zip(images, given)
    ]
    call = call_beside(queue, *images, *masks, out=out)
    if out is None and not call._resident and call.queue._pyopencl is None:
        _on_host = call
    return call, images, [(call.view(i), call.view(m)) for i, m in zip(images, masks)]


def call_beside(queue: Any, *operands: Image | None, out: Any = None) -> "Call":
    """On the device if any operand is there, and then by default on that one's queue."""
    if out is not None and not isinstance(out, np.ndarray):
        if (there := on_device(out)) is None:
            raise TypeError(
                f"out must be an array or a DeviceImage, not {type(out).__name__}"
            )
        out = there
    resident = tuple(one for one in (*operands, out) if isinstance(one, DeviceImage))
    return Call(
        as_queue(resident[0].queue if resident and queue is None else queue),
        resident,
        out,
    )


class Call:
    """Brings a call's images to one place, and its results back to where the caller expects them.

    Work on a device image is ordered by its queue. If the call runs on another, each waits for the
    other on the host.
    """

    __slots__ = ("_out", "_resident", "core", "queue")
    queue: Queue
    core: "_core.Queue"
    _resident: tuple[DeviceImage, ...]

    def __init__(
        self,
        queue: Queue,
        resident: tuple[DeviceImage, ...] = (),
        out: Image | None = None,
    ) -> None:
        self.queue, self.core, self._resident, self._out = (
            queue,
            queue._core,
            resident,
            out,
        )
        for image in resident:
            if image.queue is not queue:
                image.queue.finish()
        if queue._pyopencl is not None:
            import pyopencl

            arrays = [one._pyopencl for one in resident if one._pyopencl is not None]
            events = [event for array in arrays for event in array.events]
            pyopencl.enqueue_barrier(queue._pyopencl, wait_for=events or None)

    def view(self, image: Image | None) -> Any:
        """What the compiled module takes for an image. It lasts as long as the call."""
        if image is None:
            return None
        if not isinstance(image, DeviceImage):
            if not self._resident:
                return _arrays.usable(image)
            image = to_device(image, queue=self.queue)
            self._resident += (image,)
        return image._view(image.shape[1], channels(image))

    def output(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], is_stack: bool = False
    ) -> tuple[Image, Any]:
        """Where to write a result, and its view: `out`, if the library can write there."""
        out = self._out
        if out is None and not self._resident and not is_stack:
            out = np.empty(shape, dtype)
            return out, out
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
        written = self._allocate(shape, dtype) if out is None else out
        return written, self.view(stacked(written) if is_stack else written)

    def result(self, written: Image) -> Any:
        """What the caller gets, once the library has written to output()'s image."""
        if self is _on_host:
            return written
        for image in self._resident:
            if image.queue is not self.queue:
                self.queue.finish()
        out = self._out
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

        return as_operand(
            pyopencl.array.empty(queue, shape, dtype, allocator=model.allocator), "out"
        )

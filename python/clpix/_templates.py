"""Templates that are kept on the host, and prepared wherever they are needed."""

import functools
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from clpix import _pickles, _pillow
from clpix._arrays import Array
from clpix._call import Call
from clpix._device_image import DeviceImage
from clpix._films import Work, each_result
from clpix._operands import Image, Operand, as_type, common_type, operand, unpacked


class Templates:
    """The base of Matcher and Locator. Pickles hold only the pixels and the options."""

    def __init__(self, templates: Any, mask: Any, queue: Any, **options: Any) -> None:
        is_single, given = _listed(templates)
        masks = [mask] if is_single or mask is None else _listed(mask, 3)[1]
        if not given:
            raise ValueError("the list of templates is empty")
        if len(masks) == 1:
            masks = [masks[0]] * len(given)
        if len(masks) != len(given):
            raise ValueError(f"there are {len(given)} templates but {len(masks)} masks")
        parts = [
            operand(
                one,
                f"template {i}",
                its_mask,
                f"the mask of template {i}",
                is_template=True,
                alpha=options["alpha"],
            )
            for i, (one, its_mask) in enumerate(zip(given, masks))
        ]
        call = Call(queue, *parts)
        copies = [
            (_copied(one.pixels), None if one.mask is None else _copied(one.mask))
            for one in parts
        ]
        self.__setstate__(
            {
                "version": _pickles.VERSION,
                "templates": copies,
                "is_single": is_single,
                "options": options,
            }
        )
        # At once, so that a bad template or option is an error here.
        self._prepared_for(call, self._dtype)

    def __len__(self) -> int:
        """The number of templates."""
        return len(self._templates)

    def __getstate__(self) -> dict[str, Any]:
        return self._state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._state = _pickles.upgraded(state)
        self._templates: list[tuple[Array, Array | None]] = self._state["templates"]
        self._options: dict[str, Any] = self._state["options"]
        types = [pixels.dtype for pixels, _ in self._templates]
        self._dtype = functools.reduce(common_type, types, types[0])
        self._lock = threading.Lock()
        # By runtime, and then by type.
        self._prepared: weakref.WeakKeyDictionary[Any, dict[Any, Any]] = (
            weakref.WeakKeyDictionary()
        )

    def _prepare(self, call: Call, templates: list[Any]) -> Any:
        raise NotImplementedError

    def _prepared_for(self, call: Call, dtype: np.dtype[Any]) -> Any:
        with self._lock:
            by_type = self._prepared.setdefault(call.queue._runtime, {})
            if dtype not in by_type:
                typed = [
                    Operand(as_type(pixels, dtype, ""), mask, "", is_template=True)
                    for pixels, mask in self._templates
                ]
                by_type[dtype] = self._prepare(call, [call.view(one) for one in typed])
            return by_type[dtype]

    def _start(
        self, image: Any, image_mask: Any, queue: Any
    ) -> tuple[Call, Any, Operand]:
        """The call, the templates prepared for it, and the image."""
        scene = operand(image, "image", image_mask, "image_mask")
        dtype = self._adapt(scene)
        call = Call(queue, scene)
        return call, self._prepared_for(call, dtype), scene

    def _adapt(self, scene: Operand) -> np.dtype[Any]:
        """Gives the image the type in which it meets the templates, and returns that."""
        dtype = common_type(scene.pixels.dtype, self._dtype)
        scene.pixels = as_type(scene.pixels, dtype, scene.name)
        return dtype

    def _each(
        self, name: str, search: Any, frames: Any, image_mask: Any, queue: Any
    ) -> Iterator[Any]:
        """The results of the prepared templates' call of this name, frame by frame."""

        def start(operands: list[Operand]) -> tuple[Call, Work]:
            call = Call(queue, *operands)
            work = getattr(self._prepared_for(call, self._adapt(operands[0])), name)
            return call, lambda film, out: work(call.core, film, out, search)

        return each_result(frames, image_mask, "image_mask", self._adapt, start)


def _listed(given: Any, stack_axes: int = 4) -> tuple[bool, Sequence[Any]]:
    """Whether it is one image, and the images. A last axis of 1, 3 or 4 is taken for channels."""
    if isinstance(given, (list, tuple)):
        return False, given
    if _pillow.is_image(given):
        return True, [given]
    stack, hidden = unpacked(given, "templates")
    if stack.ndim < stack_axes and (stack.ndim != 3 or stack.shape[2] <= 4):
        return True, [given]
    whole = stack if hidden is None else np.ma.MaskedArray(stack, hidden)
    return False, [whole[i] for i in range(stack.shape[0])]


def _copied(image: Image) -> Array:
    if not isinstance(image, DeviceImage):
        return image.copy()
    Call(
        None, Operand(image, None, "")
    )  # Orders the copy after the work that writes it.
    return image.get()

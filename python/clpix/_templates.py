"""Templates that are kept on the host, and prepared wherever they are needed."""

import threading
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from clpix._arrays import Array
from clpix._call import Call, begin, call_beside
from clpix._device_image import DeviceImage
from clpix._operands import (
    Image,
    as_image,
    as_mask,
    as_operand,
    as_type,
    check_channels,
    common_type,
)


class Templates:
    """The base of Matcher and Locator. Pickles hold only the pixels and the options."""

    def __init__(self, templates: Any, mask: Any, options: Any, queue: Any) -> None:
        self._is_single, given = _listed(templates)
        masks = (
            [mask] * len(given)
            if self._is_single or mask is None
            else _listed(mask, 3)[1]
        )
        if not given:
            raise ValueError("the list of templates is empty")
        if len(masks) == 1:
            masks = [masks[0]] * len(given)
        if len(masks) != len(given):
            raise ValueError(f"there are {len(given)} templates but {len(masks)} masks")
        images = [as_image(one, f"template {i}") for i, one in enumerate(given)]
        self._options = options
        self._dtype = images[0].dtype
        self._pixels: list[tuple[Array, Array | None]] = []
        for i, (image, its_mask) in enumerate(zip(images, masks)):
            check_channels(images[0], "template 0", image, f"template {i}")
            self._dtype = common_type(self._dtype, image.dtype)
            selection = as_mask(its_mask, f"the mask of template {i}", image.shape[:2])
            self._pixels.append(
                (_copied(image), None if selection is None else _copied(selection))
            )
        self.__setstate__({})
        # At once, so that a bad template or option is an error here.
        self._prepared_for(call_beside(queue, *images), self._dtype)

    def __len__(self) -> int:
        """The number of templates."""
        return len(self._pixels)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("_latest", "_lock", "_prepared")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._latest: tuple[Any, Any, Any] = (
            None,
            None,
            None,
        )  # Queue, type and what was prepared.
        self._lock = threading.Lock()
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
                    (one.astype(dtype, copy=False), mask) for one, mask in self._pixels
                ]
                by_type[dtype] = self._prepare(call, typed)
            self._latest = call.queue, dtype, by_type[dtype]
            return by_type[dtype]

    def _start(
        self, image: Any, image_mask: Any, queue: Any
    ) -> tuple[Call, Any, Image, Any]:
        """The call, the templates prepared for it, the image, and its view with the mask's."""
        model = self._pixels[0][0]
        if not (
            type(image) is np.ndarray
            and image.dtype == self._dtype
            and image.shape[2:] == model.shape[2:]
        ):
            image = as_image(image, "image")
            check_channels(image, "image", model, "the templates")
            image = as_type(image, common_type(image.dtype, self._dtype), "image")
        call, (pixels,), views = begin(
            queue, None, (image, "image", image_mask, "image_mask")
        )
        latest_queue, dtype, prepared = self._latest
        if latest_queue is not call.queue or dtype is not pixels.dtype:
            prepared = self._prepared_for(call, pixels.dtype)
        return call, prepared, pixels, views[0]


def _listed(given: Any, stack_axes: int = 4) -> tuple[bool, Sequence[Any]]:
    """Whether it is one image, and the images. A last axis of 1, 3 or 4 is taken for channels."""
    if isinstance(given, (list, tuple)):
        return False, given
    operand = as_operand(given, "templates")
    if operand.ndim >= stack_axes or (operand.ndim == 3 and operand.shape[2] > 4):
        return False, [operand[i] for i in range(operand.shape[0])]
    return True, [operand]


def _copied(image: Image) -> Array:
    if not isinstance(image, DeviceImage):
        return image.copy()
    call_beside(None, image)  # Orders the copy after the work that writes it.
    return image.get()

"""The images and masks of a call, wherever they lie."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from clpix import _arrays, _pillow
from clpix._arguments import is_bgr
from clpix._arrays import F32, PIXEL_TYPES, U8, WIDE_TYPES, Array
from clpix._device_image import DeviceImage
from clpix._foreign import ImageObject, on_device

Image: TypeAlias = Array | DeviceImage
# What NumPy makes an array of, which includes Pillow's images, or an image on the device.
ImageLike: TypeAlias = ArrayLike | DeviceImage
# A call's first image, which decides where its result lies.
Pixels = TypeVar("Pixels", Array, DeviceImage, Any)


class Operand:
    """Pixels in a type that the library takes, and the mask of those that count."""

    __slots__ = ("is_template", "mask", "name", "pixels")

    def __init__(
        self, pixels: Image, mask: Image | None, name: str, is_template: bool = False
    ) -> None:
        self.pixels, self.mask, self.name = pixels, mask, name
        self.is_template = is_template


def unpacked(
    value: Any, name: str, is_template: bool = False
) -> tuple[Image, Array | None]:
    """Of any shape and type, with the samples that a masked array hides."""
    if type(value) is np.ndarray:
        return value, None
    if value is None or isinstance(value, (str, bytes)):
        raise TypeError(f"{name} must be an array, not {value!r}")
    there = on_device(value)
    if there is not None:
        return there, None
    return _arrays.as_array(value, is_template)


def fetched_if_exported(image: Image) -> Image:
    """What DLPack brought comes to the host if it cannot be used as it is."""
    if isinstance(image, DeviceImage) and image._exporter is not None:
        return image.get()
    return image


def with_pixel_type(image: Image, name: str) -> Image:
    if image.dtype in PIXEL_TYPES:
        return image
    if isinstance(image, DeviceImage):
        raise TypeError(
            f"{name} is on the device, so it must be uint8, uint16, int16 or float32, "
            f"not {image.dtype}"
        )
    return _arrays.as_pixels(image, name)


def check_shape(shape: tuple[int, ...], name: str, is_template: bool = False) -> None:
    counts = (1, 2, 3, 4) if is_template else (1, 3, 4)
    if len(shape) != 2 and (len(shape) != 3 or shape[2] not in counts):
        raise ValueError(
            f"{name} must be H x W, or H x W x C with 1, 3 or 4 channels; its shape is {shape}"
        )
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}")


def operand(
    value: Any,
    name: str,
    mask: Any = None,
    mask_name: str = "mask",
    is_template: bool = False,
    alpha: bool = False,
) -> Operand:
    """A template may be gray with alpha, and its mask may hold weights. If it has `alpha`, the
    pixels that a masked array hides are clear."""
    pixels, hidden = unpacked(value, name, is_template)
    pixels = with_pixel_type(pixels, name)
    check_shape(pixels.shape, name, is_template)
    if mask is not None:
        mask = as_mask(mask, mask_name, pixels.shape[:2], keeps_weights=is_template)
    if hidden is not None and alpha and mask is None and channels(pixels) % 2 == 0:
        pixels = np.where(
            hidden.any(axis=2, keepdims=True), pixels.dtype.type(0), pixels
        )
    elif hidden is not None:
        seen = ~np.atleast_3d(hidden).any(axis=2)
        mask = (
            seen.view(U8)
            if mask is None
            else np.asarray(mask).reshape(seen.shape) * seen
        )
    return Operand(pixels, mask, name, is_template)


def as_mask(
    value: Any, name: str, *shapes: tuple[int, ...], keeps_weights: bool = False
) -> Image:
    """As uint8, or as floats. It must have one of the shapes."""
    mask, hidden = unpacked(
        _pillow.selection_of(value) if _pillow.is_image(value) else value, name
    )
    if mask.shape not in shapes and mask.shape != (*shapes[0], 1):
        wanted = " or ".join(map(str, shapes))
        raise ValueError(f"{name} must have the shape {wanted}, not {mask.shape}")
    if mask.dtype != U8:
        mask = fetched_if_exported(mask)
    if isinstance(mask, DeviceImage):
        if mask.dtype.itemsize == 1:
            mask.dtype = U8  # It may be our own view of a PyOpenCL array of bool.
        elif not (keeps_weights and mask.dtype == F32):
            raise TypeError(
                f"{name} is on the device, so it must be uint8, not {mask.dtype}"
            )
        return mask
    _arrays.check_numeric(mask, name)
    if hidden is not None:
        mask = np.where(hidden, mask.dtype.type(0), mask)
    if keeps_weights and mask.dtype.kind == "f":
        return _arrays.as_pixels(mask, name)
    return mask if mask.dtype == U8 else mask.astype(bool, copy=False).view(U8)


def channels(image: Image) -> int:
    return image.shape[2] if image.ndim == 3 else 1


def has_blue_first(colour: Operand, order: str) -> bool:
    """An image object that is CL_BGRA needs no `order`."""
    return is_bgr(order) or (
        isinstance(colour.pixels, ImageObject) and colour.pixels.is_bgr
    )


def common_type(a: np.dtype[Any], b: np.dtype[Any]) -> np.dtype[Any]:
    """The pixel type that holds all values of both, or else float32."""
    return _arrays.device_type(a if a == b else np.promote_types(a, b))


def as_type(image: Image, dtype: np.dtype[Any], name: str) -> Image:
    """A wide type stays, as the library mixes it with float32."""
    if image.dtype == dtype or image.dtype in WIDE_TYPES:
        return image
    image = fetched_if_exported(image)
    if isinstance(image, DeviceImage):
        raise TypeError(
            f"{name} is {image.dtype} and on the device, but the other operand needs it as {dtype}"
        )
    return image.astype(dtype)


def make_alike(a: Operand, b: Operand) -> None:
    if a.pixels.dtype != b.pixels.dtype:
        dtype = common_type(a.pixels.dtype, b.pixels.dtype)
        for one in (a, b):
            one.pixels = as_type(one.pixels, dtype, one.name)


def check_same_shape(a: Operand, b: Operand) -> None:
    first, second = a.pixels, b.pixels
    if channels(first) != channels(second):
        raise ValueError(
            f"{a.name} and {b.name} must have as many channels, "
            f"not {channels(first)} and {channels(second)}"
        )
    if first.shape[:2] != second.shape[:2]:
        raise ValueError(
            f"{a.name} and {b.name} must have one shape, not {first.shape} and {second.shape}"
        )


def stacked(stack: Image) -> Image:
    """The pictures one below the other, as the library takes a stack."""
    if isinstance(stack, DeviceImage):
        return stack._stacked()
    return stack.reshape(-1, *stack.shape[2:])

"""The images and masks of a call, wherever they lie."""

from typing import Any

import numpy as np

from clpix import _arrays
from clpix._arrays import F32, PIXEL_TYPES, U8, Array
from clpix._device_image import DeviceImage, on_device

Image = Array | DeviceImage


def as_operand(value: Any, name: str) -> Image:
    """Of any shape and type."""
    if type(value) is np.ndarray:
        return value
    if value is None or isinstance(value, (str, bytes)):
        raise TypeError(f"{name} must be an array, not {value!r}")
    return on_device(value) or _arrays.as_array(value, name)


def with_pixel_type(operand: Image, name: str) -> Image:
    if operand.dtype in PIXEL_TYPES:
        return operand
    if isinstance(operand, DeviceImage):
        raise TypeError(
            f"{name} is on the device, so it must be uint8, uint16, int16 or float32, "
            f"not {operand.dtype}"
        )
    return _arrays.as_pixels(operand, name)


def check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2 and (len(shape) != 3 or shape[2] not in (1, 3, 4)):
        raise ValueError(
            f"{name} must be H x W, or H x W x C with 1, 3 or 4 channels; its shape is {shape}"
        )
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}")


def as_image(value: Any, name: str) -> Image:
    image = with_pixel_type(as_operand(value, name), name)
    check_shape(image.shape, name)
    return image


def as_mask(value: Any, name: str, *shapes: tuple[int, ...]) -> Image | None:
    """As uint8. It must have one of the shapes."""
    if value is None:
        return None
    mask = as_operand(value, name)
    if mask.shape not in shapes and mask.shape != (*shapes[0], 1):
        wanted = " or ".join(map(str, shapes))
        raise ValueError(f"{name} must have the shape {wanted}, not {mask.shape}")
    if mask.dtype == U8:
        return mask
    if isinstance(mask, DeviceImage):
        if mask.dtype.itemsize != 1:
            raise TypeError(
                f"{name} is on the device, so it must be uint8, not {mask.dtype}"
            )
        mask.dtype = U8  # Our own view of a PyOpenCL array.
        return mask
    _arrays.check_numeric(mask, name)
    return mask.astype(bool, copy=False).view(U8)


def channels(image: Image) -> int:
    return image.shape[2] if image.ndim == 3 else 1


def common_type(a: np.dtype[Any], b: np.dtype[Any]) -> np.dtype[Any]:
    """The pixel type that holds all values of both."""
    if a == b:
        return a
    promoted = np.promote_types(a, b)
    return promoted if promoted in PIXEL_TYPES else F32


def as_type(image: Image, dtype: np.dtype[Any], name: str) -> Image:
    if image.dtype == dtype:
        return image
    if isinstance(image, DeviceImage):
        raise TypeError(
            f"{name} is {image.dtype} and on the device, but the other operand needs it as {dtype}"
        )
    return image.astype(dtype)


def as_alike(*given: tuple[Any, str]) -> list[Image]:
    """From values and their names to images of one type, with as many channels."""
    named = [(as_image(value, name), name) for value, name in given]
    dtype = named[0][0].dtype
    for image, name in named[1:]:
        check_channels(*named[0], image, name)
        dtype = common_type(dtype, image.dtype)
    return [as_type(image, dtype, name) for image, name in named]


def check_channels(a: Image, a_name: str, b: Image, b_name: str) -> None:
    if channels(a) != channels(b):
        raise ValueError(
            f"{a_name} and {b_name} must have as many channels, not {channels(a)} and {channels(b)}"
        )


def check_same_size(a: Image, a_name: str, b: Image, b_name: str) -> None:
    if a.shape[:2] != b.shape[:2]:
        raise ValueError(
            f"{a_name} and {b_name} must have one shape, not {a.shape} and {b.shape}"
        )


def stacked(stack: Image) -> Image:
    """The pictures one below the other, as the library takes a stack."""
    if isinstance(stack, DeviceImage):
        return stack._stacked()
    return stack.reshape(-1, *stack.shape[2:])

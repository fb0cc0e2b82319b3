"""NumPy arrays in the types and layouts that the library takes. No value changes here."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clpix import _pillow

Array = NDArray[Any]

U8, U16, S16, F32 = map(np.dtype, (np.uint8, np.uint16, np.int16, np.float32))
PIXEL_TYPES = frozenset((U8, U16, S16, F32))
# The library takes these on the host, and gives the device float32.
WIDE_TYPES = frozenset(map(np.dtype, ("u4", "i4", "u8", "i8", "f8")))


def as_array(value: Any, keeps_gray_alpha: bool = False) -> tuple[Array, Array | None]:
    """Its data and, for a masked array, which of its samples are masked."""
    if type(value) is np.ndarray:
        return value, None
    if _pillow.is_image(value):
        return _pillow.pixels_of(value, keeps_gray_alpha), None
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return _of_dlpack(value), None
    array = np.asanyarray(value)
    hidden = np.ma.getmaskarray(array) if np.ma.is_masked(array) else None
    return np.asarray(array), hidden


def _of_dlpack(value: Any) -> Array:
    try:
        return np.from_dlpack(value)
    except (BufferError, RuntimeError) as error:
        raise TypeError(
            f"this {type(value).__name__} is neither a host array that NumPy takes, nor OpenCL "
            f"memory of uint8, uint16, int16 or float32 with gaps only between its rows: {error}"
        ) from error


def check_numeric(array: Array, name: str) -> None:
    if array.dtype.kind not in "biuf":
        raise TypeError(
            f"{name} must be an array of real numbers, not of {array.dtype}"
        )


def as_pixels(array: Array, name: str) -> Array:
    """The same values in one of PIXEL_TYPES or WIDE_TYPES."""
    dtype = array.dtype
    if dtype in PIXEL_TYPES or dtype in WIDE_TYPES:
        return array
    check_numeric(array, name)
    if dtype.itemsize == 1:
        return array.astype(U8 if dtype.kind == "b" else S16)
    if dtype.kind == "f":
        return array.astype(F32 if dtype.itemsize <= 4 else np.float64)
    return array.astype(dtype.newbyteorder("="))


def device_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype in PIXEL_TYPES else F32


def has_plain_rows(shape: tuple[int, ...], strides: tuple[int, ...], size: int) -> bool:
    """Whether only the first axis has gaps. `size` is a sample's, in bytes."""
    row = size
    for length, stride in zip(shape[:0:-1], strides[:0:-1]):
        if length > 1 and stride != row:
            return False
        row *= length
    return shape[0] == 1 or (strides[0] >= row and strides[0] % size == 0)


def is_usable(array: Array) -> bool:
    """Whether the library can work on it where it lies."""
    flags = array.flags
    return flags.aligned and (
        flags.c_contiguous or has_plain_rows(array.shape, array.strides, array.itemsize)
    )


def usable(array: Array) -> Array:
    return array if is_usable(array) else array.copy()

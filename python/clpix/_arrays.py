"""The rule by which NumPy arrays become pixels that the library takes."""

import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

U8, U16, S16, F32 = map(np.dtype, (np.uint8, np.uint16, np.int16, np.float32))
PIXEL_TYPES = frozenset((U8, U16, S16, F32))
LARGEST_EXACT = 2**24


def as_array(value: Any, name: str) -> Array:
    if type(value) is np.ndarray:
        return value
    if np.ma.is_masked(value):
        raise TypeError(
            f"{name} is a masked array: pass its data, and ~{name}.mask as the mask"
        )
    return np.asarray(value)


def check_numeric(array: Array, name: str) -> None:
    if array.dtype.kind not in "biuf":
        raise TypeError(
            f"{name} must be an array of real numbers, not of {array.dtype}"
        )


def as_pixels(array: Array, name: str) -> Array:
    """The same values in one of PIXEL_TYPES."""
    dtype = array.dtype
    if dtype in PIXEL_TYPES:
        return array
    check_numeric(array, name)
    if dtype.newbyteorder("=") in PIXEL_TYPES:
        return array.astype(dtype.newbyteorder("="))
    if dtype.itemsize == 1:
        return array.astype(U8 if dtype.kind == "b" else S16)
    if dtype.kind == "f":
        return _rounded(array, name)
    if array.size and max(int(array.max()), -int(array.min())) > LARGEST_EXACT:
        raise ValueError(
            f"{name} is {dtype} with values beyond 2**24, which float32 cannot hold exactly; "
            "scale it, or round it yourself with astype(np.float32)"
        )
    return array.astype(F32)


def narrowed(array: Array) -> Array:
    """Whole numbers in the narrowest integer type that holds them, if there is one."""
    if (
        array.size == 0
        or array.dtype.kind not in "iuf"
        or array.dtype in (U8, U16, S16)
    ):
        return array
    low, high = array.min().item(), array.max().item()
    for dtype, least, most in ((U8, 0, 255), (U16, 0, 65535), (S16, -32768, 32767)):
        if least <= low and high <= most:
            narrow = array.astype(dtype)
            is_whole = array.dtype.kind != "f" or np.array_equal(narrow, array)
            return narrow if is_whole else array
    return array


def _rounded(array: Array, name: str) -> Array:
    # Two pixels that differ enough spare the search for the least and the greatest.
    flat = array.flat
    first, other = (
        (float(flat[0]), float(flat[array.size // 3])) if array.size else (0, 1)
    )
    try:
        with np.errstate(over="raise", under="ignore", invalid="ignore"):
            result = array.astype(F32)
    except FloatingPointError:
        raise ValueError(
            f"{name} is {array.dtype} with values too large for float32"
        ) from None
    if array.dtype.itemsize > 4 and not _is_resolved(first, other):
        finite = array[np.isfinite(array)]
        low, high = (
            (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
        )
        if low != high and not _is_resolved(low, high):
            warnings.warn(
                f"{name} lies between {low!r} and {high!r}, where float32 has fewer than 256 "
                "values; subtract the offset or scale it first",
                RuntimeWarning,
                stacklevel=_depth_in_package(),
            )
    return result


def _depth_in_package() -> int:
    """The stack level that points a warning at the user's line."""
    depth = 1
    while sys._getframe(depth).f_globals.get("__name__", "").startswith("clpix."):
        depth += 1
    return depth


def _is_resolved(a: float, b: float) -> bool:
    return abs(a - b) > 256 * max(max(abs(a), abs(b)) * 2.0**-23, 2.0**-126)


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

"""scikit-image's `match_template` and `local_binary_pattern`, with its signatures and errors."""

from typing import Any

import numpy as np

import clpix
from clpix._arrays import S16, U8, U16, Array

__all__ = ["local_binary_pattern", "match_template"]

_MAPPINGS = {name: name for name in ("default", "ror", "uniform", "nri_uniform", "var")}
# These put only values of the image into the border.
_COPYING_MODES = ("edge", "maximum", "minimum", "reflect", "symmetric", "wrap")


def match_template(
    image: Any,
    template: Any,
    pad_input: bool = False,
    mode: Any = "constant",
    constant_values: Any = 0,
) -> Array:
    """As `skimage.feature.match_template`: the correlation coefficient at each position.

    With `pad_input`, the image is padded by `numpy.pad` with `mode` and `constant_values`, and
    positions are those of the template's centre. Three axes work only for a template that is as
    deep as the image, without padding.
    """
    image, template = _checked(image, (2, 3)), np.asarray(template)
    if image.ndim < template.ndim:
        raise ValueError("the template has more dimensions than the image")
    if np.any(np.less(image.shape, template.shape)):
        raise ValueError("Image must be larger than template.")
    result_type = np.float32 if image.dtype.char in "ef" else np.float64
    np.pad(np.zeros(2), 1, mode)  # Refuses an unknown mode, as scikit-image does.
    if image.ndim == 2:
        padded = (
            _padded(image, template.shape, mode, constant_values)
            if pad_input
            else image
        )
        return _correlation(padded, template).astype(result_type, copy=False)
    if pad_input or image.shape[2:] != template.shape[2:]:
        raise NotImplementedError("clpix does not slide a template along a third axis")
    # With the channels side by side in a row, they share one mean, as they do in scikit-image.
    scores = _correlation(
        image.reshape(len(image), -1), template.reshape(len(template), -1)
    )
    return scores[:, :: image.shape[2], None].astype(result_type)


def local_binary_pattern(
    image: Any, P: float, R: float, method: str = "default"
) -> Array:
    """As `skimage.feature.local_binary_pattern`, for up to 32 points: the codes, as float64.

    `method` is "default", "ror", "uniform", "nri_uniform" or "var".
    """
    pixels = _narrowed(_checked(image, (2,)))
    return clpix.lbp(pixels, int(P), R, _MAPPINGS[method.lower()]).astype(np.float64)


def _checked(image: Any, dimensions: tuple[int, ...]) -> Array:
    array = np.asarray(image)
    if array.size == 0:
        raise ValueError("The parameter `image` cannot be an empty array")
    if array.ndim not in dimensions:
        wanted = "-or-".join(map(str, dimensions))
        raise ValueError(f"The parameter `image` must be a {wanted}-dimensional array")
    return array


def _padded(
    image: Array, part: tuple[int, ...], mode: Any, constant_values: Any
) -> Array:
    """A ramp depends on the border's width, so this pads as widely as scikit-image, and crops."""
    options = {"constant_values": constant_values} if mode == "constant" else {}
    keeps_type = mode in _COPYING_MODES or (
        mode == "constant" and not np.any(constant_values)
    )
    if not keeps_type and image.dtype != np.float32:
        image = image.astype(np.float64)
    padded = np.pad(image, [(side, side) for side in part], mode, **options)
    rows, columns = (
        slice(side - side // 2, 2 * side - side // 2 + length - 1)
        for side, length in zip(part, image.shape)
    )
    return padded[rows, columns]


def _correlation(image: Array, template: Array) -> Array:
    return clpix.match_template(_narrowed(image), _narrowed(template), "ccoeff_normed")


def _narrowed(array: Array) -> Array:
    """Whole numbers in the narrowest integer type that holds them, where clpix is exact."""
    if array.dtype.kind not in "iuf" or array.dtype in (U8, U16, S16):
        return array
    low, high = array.min().item(), array.max().item()
    for dtype, least, most in ((U8, 0, 255), (U16, 0, 65535), (S16, -32768, 32767)):
        if least <= low and high <= most:
            narrow = array.astype(dtype)
            return narrow if np.array_equal(narrow, array) else array
    return array

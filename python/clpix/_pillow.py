"""Pillow's images, as the clpix program would read their files."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

_AS_THEY_ARE = ("L", "LA", "RGB", "RGBA", "I", "F")


def is_image(value: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(value, module.Image)


def pixels_of(image: Any, keeps_gray_alpha: bool = False) -> NDArray[Any]:
    """Upright, as gray or RGB, with alpha if it has any transparency."""
    from PIL import ImageOps

    if image.getexif().get(0x0112, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode == "CMYK":
        light = 255 - np.asarray(image).astype(np.uint16)
        return ((light[..., :3] * light[..., 3:] + 127) // 255).astype(np.uint8)
    if image.mode.startswith("I;16"):
        return np.asarray(image)
    is_gray = image.mode in ("1", "L", "LA", "La")
    if image.mode in ("P", "PA"):
        colours = np.reshape(image.getpalette(), (-1, 3))
        is_gray = bool((colours == colours[:, :1]).all())
    is_keyed = "transparency" in image.info and image.mode not in ("I", "F")
    has_alpha = (
        is_keyed
        or image.mode[-1] in "Aa"
        or getattr(image.palette, "mode", "") == "RGBA"
    )
    if is_keyed or image.mode not in _AS_THEY_ARE:
        image = image.convert("LA") if image.mode == "La" else image
        image = image.convert("RGBA" if has_alpha else "RGB")
    pixels = np.asarray(image)
    if not is_gray or pixels.ndim == 2:
        return pixels
    return pixels[..., [0, -1]] if has_alpha and keeps_gray_alpha else pixels[..., 0]


def selection_of(image: Any) -> NDArray[Any]:
    """As a mask: the pixels that are neither black nor clear."""
    pixels = pixels_of(image, keeps_gray_alpha=True)
    if pixels.ndim == 2 and pixels.dtype.kind == "f":
        return pixels
    channels = np.atleast_3d(pixels)
    has_alpha = channels.shape[2] % 2 == 0
    brightness = (channels[..., :-1] if has_alpha else channels).max(axis=2)
    # Compression leaves faint noise in the black around every edge.
    selected = (
        brightness > brightness.max() // 2
        if image.format == "JPEG"
        else brightness != 0
    )
    return selected & (channels[..., -1] != 0) if has_alpha else selected

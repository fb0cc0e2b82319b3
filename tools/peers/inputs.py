"""The data of clbench's cases, made again from its report."""

import functools
import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np

# From the first image of a case of shifts to the second: dx and dy.
MOVE = (2, -1)
# Of field-affine, along x and y.
STRAIN = (0.1, -0.03)


@dataclass
class Grid:
    """Of shifts. The regions that are searched start at multiples of the step."""

    window: int
    search: int
    step: int
    rows: int
    columns: int

    @property
    def reach(self) -> int:
        """The side of a region."""
        return self.window + 2 * self.search

    def note(self, peaks: Any) -> str:
        """`peaks` has the x and y of each window's best score in its map."""
        right = np.all(np.subtract(peaks, self.search) == MOVE, axis=1).sum()
        return f"{right} of {self.rows * self.columns} shifts right"


@functools.lru_cache(maxsize=1)
def noise(width: int, height: int, pixel_format: str) -> Any:
    if pixel_format == "gray32f":
        return np.random.default_rng(1).random((height, width), np.float32)
    dtype: Any = np.uint16 if pixel_format == "gray16" else np.uint8
    shape = (height, width, 3) if pixel_format == "bgr8" else (height, width)
    return np.random.default_rng(1).integers(
        np.iinfo(dtype).max + 1, size=shape, dtype=dtype
    )


class Case:
    """Noise of the size and format that clbench ran on, with a crop of it as any template."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self.name: str = entry["name"]
        self._entry = entry

    @property
    def image(self) -> Any:
        return noise(*self._entry["size"], self._entry["format"])

    @property
    def crop_at(self) -> tuple[int, int]:
        """Row and column."""
        (width, height), (part_width, part_height) = (
            self._entry["size"],
            self._entry["template"],
        )
        return (height - part_height) // 2, (width - part_width) // 3

    @property
    def template(self) -> Any:
        (top, left), (width, height) = self.crop_at, self._entry["template"]
        return self.image[top : top + height, left : left + width].copy()

    @property
    def template_count(self) -> int:
        return int(self._entry.get("templates", 1))

    @property
    def moved_image(self) -> Any:
        return np.roll(self.image, MOVE, axis=(1, 0))

    @property
    def grid(self) -> Grid:
        (width, height), window = self._entry["size"], self._entry["template"][0]
        search = min(self._entry["margin"], (min(width, height) - window) // 2)
        step, reach = (window + 1) // 2, window + 2 * search
        rows, columns = ((side - reach) // step + 1 for side in (height, width))
        return Grid(window, search, step, rows, columns)

    @property
    def strained(self) -> tuple[Any, Any]:
        """Speckle, and the same stretched by STRAIN about its middle."""
        ndimage = importlib.import_module("scipy.ndimage")
        first = ndimage.gaussian_filter(self.image.astype("f4"), 1.5)
        first = (first - first.mean()) * (30 / first.std()) + 128
        shrink = 1 / (1 + np.array(STRAIN[::-1]))
        offset = np.array(first.shape) / 2 * (1 - shrink)
        second = ndimage.affine_transform(first, shrink, offset, mode="mirror")
        return first, second

    @property
    def tiles(self) -> tuple[Any, Any, Any, Any]:
        """Two tiles, of which the second starts at (5/8, 1/8) of the first, and their masks."""
        height, width = self.image.shape
        top, left = height // 8, width * 5 // 8
        random = np.random.default_rng(2)
        second = random.permutation(self.image.ravel()).reshape(height, width)
        second[: height - top, : width - left] = self.image[top:, left:]
        masks = np.ones((2, height, width), bool)
        for mask in masks:
            for y, x in random.integers((height, width), size=(20, 2)):
                mask[y : y + height // 16 + 1, x : x + width // 16 + 1] = False
        return self.image, second, masks[0], masks[1]

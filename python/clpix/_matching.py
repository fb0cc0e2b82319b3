"""Template matching."""

import functools
from typing import Any, NamedTuple

from clpix._arguments import (
    byte_count,
    choice,
    numbered,
    real,
    real_or_none,
    remembered,
    whole,
)
from clpix._arrays import F32
from clpix._call import Call, begin
from clpix._templates import Templates

METHODS = numbered(
    "sqdiff", "sqdiff_normed", "ccorr", "ccorr_normed", "ccoeff", "ccoeff_normed"
)
EXTENTS = numbered("valid", "same", "full")


class Match(NamedTuple):
    """A hit of the template with the index `template`, whose top-left corner is at (x, y).

    `subpixel_x` and `subpixel_y` equal `x` and `y` unless the search asked for better. `cover` is
    the share of the template that met pixels that count.
    """

    x: int
    y: int
    score: float
    template: int
    subpixel_x: float
    subpixel_y: float
    cover: float


_as_match: Any = functools.partial(
    tuple.__new__, Match
)  # Match._make, with no step in Python.


def match_template(
    image: Any,
    template: Any,
    method: str = "ccoeff_normed",
    *,
    mask: Any = None,
    image_mask: Any = None,
    min_cover: float = 1,
    nodata: float | None = None,
    extent: str = "valid",
    scratch_budget: int | None = None,
    out: Any = None,
    queue: Any = None,
) -> Any:
    """The float32 score of the template at every position.

    `method` is "sqdiff", "ccorr" or "ccoeff", each also with "_normed", as in OpenCV. `mask`
    selects the template's pixels. A pixel of the image counts if `image_mask` selects it and it is
    finite and not `nodata`. A window where less than `min_cover` of the template meets such pixels
    scores NaN. `extent` is "valid" (the windows inside the image), "same" (one centred on each
    pixel) or "full" (all that touch it). `scratch_budget` limits the device memory, in bytes.
    """
    options = match_options(method, min_cover, nodata, scratch_budget, extent)
    call, (pixels, part), views = begin(
        queue,
        out,
        (image, "image", image_mask, "image_mask"),
        (template, "template", mask, "mask"),
    )
    scores, view = call.output(_map_shape(pixels.shape, part.shape, extent), F32)
    call.core.match_template(views[0], views[1], view, options)
    return call.result(scores)


def find(
    image: Any,
    template: Any,
    method: str = "ccoeff_normed",
    *,
    top: int | None = 1,
    threshold: float | None = None,
    overlap: float = 0.25,
    subpixel: bool = False,
    refine: bool = False,
    mask: Any = None,
    image_mask: Any = None,
    min_cover: float = 1,
    nodata: float | None = None,
    scratch_budget: int | None = None,
    queue: Any = None,
) -> list[Match]:
    """The best places of the template, best first.

    It returns at most `top` hits (None: all) that are as good as `threshold`. A hit beats its eight
    neighbours, and overlaps no better one by more than `overlap` (intersection over union).
    `subpixel` fits a quadratic to the scores; `refine` iterates on the pixels, which is far more
    accurate. Below a `min_cover` of 1, hits may overhang the image. The other options are those of
    `match_template`.
    """
    options = match_options(method, min_cover, nodata, scratch_budget)
    search = _find_options(top, threshold, overlap, subpixel, refine, False)
    call, _, views = begin(
        queue,
        None,
        (image, "image", image_mask, "image_mask"),
        (template, "template", mask, "mask"),
    )
    return list(map(_as_match, call.core.find(views[0], views[1], options, search)))


class Matcher(Templates):
    """Templates prepared once for many images.

    `templates` is one image, a list of images of any sizes, or a stack. `mask` is one for all, or
    a list with a mask or None for each. The other options are those of `match_template`. A matcher
    copies its templates. It serves any thread and any queue, and can be pickled.
    """

    def __init__(
        self,
        templates: Any,
        method: str = "ccoeff_normed",
        *,
        mask: Any = None,
        min_cover: float = 1,
        nodata: float | None = None,
        extent: str = "valid",
        scratch_budget: int | None = None,
        queue: Any = None,
    ) -> None:
        self._extent = extent
        options = match_options(method, min_cover, nodata, scratch_budget, extent)
        super().__init__(templates, mask, options, queue)

    def match(self, image: Any, *, image_mask: Any = None, queue: Any = None) -> Any:
        """As `match_template`: the map of a single template, or a list of maps."""
        call, matcher, pixels, views = self._start(image, image_mask, queue)
        maps, outputs = [], []
        for part, _ in self._pixels:
            scores, view = call.output(
                _map_shape(pixels.shape, part.shape, self._extent), F32
            )
            maps.append(scores)
            outputs.append(view)
        matcher.match(call.core, views, outputs)
        return call.result(maps[0]) if self._is_single else list(map(call.result, maps))

    def find(
        self,
        image: Any,
        *,
        top: int | None = 1,
        threshold: float | None = None,
        overlap: float = 0.25,
        subpixel: bool = False,
        refine: bool = False,
        per_template: bool = False,
        image_mask: Any = None,
        queue: Any = None,
    ) -> list[Match]:
        """As `clpix.find`. With `per_template`, `top` and `overlap` apply to each one alone."""
        search = _find_options(top, threshold, overlap, subpixel, refine, per_template)
        call, matcher, _, views = self._start(image, image_mask, queue)
        return list(map(_as_match, matcher.find(call.core, views, search)))

    def _prepare(self, call: Call, templates: list[Any]) -> Any:
        return call.core.matcher(templates, self._options)


@remembered
def match_options(
    method: str,
    min_cover: float,
    nodata: float | None,
    budget: int | None,
    extent: str = "valid",
) -> tuple[int, float, float | None, int, int]:
    return (
        choice("method", method, METHODS),
        real("min_cover", min_cover),
        real_or_none("nodata", nodata),
        byte_count("scratch_budget", budget),
        choice("extent", extent, EXTENTS),
    )


@remembered
def _find_options(
    top: int | None, threshold: float | None, overlap: float, *switches: bool
) -> tuple[Any, ...]:
    return (
        0 if top is None else whole("top", top, 1),
        real_or_none("threshold", threshold),
        real("overlap", overlap),
        *map(bool, switches),
    )


def _map_shape(
    image: tuple[int, ...], part: tuple[int, ...], extent: str
) -> tuple[int, ...]:
    if extent == "same":
        return image[:2]
    if extent == "full":
        return image[0] + part[0] - 1, image[1] + part[1] - 1
    if part[0] > image[0] or part[1] > image[1]:
        raise ValueError(f"the template, {part}, is larger than the image, {image}")
    return image[0] - part[0] + 1, image[1] - part[1] + 1

"""Template matching."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from clpix._arguments import (
    Region,
    byte_count,
    member,
    options,
    real,
    real_or_none,
    rect_or_none,
    remembered,
    whole,
)
from clpix._arrays import F32
from clpix._call import Call
from clpix._operands import ImageLike, Operand, Pixels, make_alike, operand
from clpix._templates import Templates

Top = int | Literal["auto"] | None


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


def match_template(
    image: Pixels,
    template: ImageLike,
    method: str = "ccoeff_normed",
    *,
    mask: ImageLike | None = None,
    image_mask: ImageLike | None = None,
    min_cover: float = 1,
    nodata: float | None = None,
    extent: str = "valid",
    alpha: bool = True,
    scratch_budget: int | None = None,
    out: Any = None,
    queue: Any = None,
) -> Pixels:
    """The float32 score of the template at every position.

    `method` is "sqdiff", "ccorr" or "ccoeff", each also with "_normed", as in OpenCV.
    `mask` selects the template's pixels, or weighs them if it is of floats with fractions. A
    template's fourth channel is its transparency, and the image's is ignored; `alpha=False` compares
    both as data. A pixel of the image counts if `image_mask` selects it and it is finite and not
    `nodata`. A window where less than `min_cover` of the template meets such pixels scores NaN.
    `extent` is "valid" (the windows inside the image), "same" (one centred on each pixel) or "full"
    (all that touch it). `scratch_budget` limits the device memory, in bytes.

    >>> clpix.match_template(np.uint8([[1, 2, 4]]), np.uint8([[2, 4]]), "sqdiff")
    array([[5., 0.]], dtype=float32)
    """
    how = _match_options(method, min_cover, nodata, alpha, scratch_budget, extent)
    scene, part = _operands(image, image_mask, template, mask, alpha)
    call = Call(queue, scene, part, out=out)
    scores, view = call.output(
        _map_shape(scene.pixels.shape, part.pixels.shape, extent), F32
    )
    call.core.match_template(call.view(scene), call.view(part), view, *how)
    return call.result(scores)


def find(
    image: ImageLike,
    template: ImageLike,
    method: str = "ccoeff_normed",
    *,
    top: Top = "auto",
    threshold: float | None = None,
    overlap: float = 0.25,
    subpixel: bool = False,
    refine: bool = False,
    region: Region = None,
    max_difference: float | None = None,
    mask: ImageLike | None = None,
    image_mask: ImageLike | None = None,
    min_cover: float = 1,
    nodata: float | None = None,
    alpha: bool = True,
    scratch_budget: int | None = None,
    queue: Any = None,
) -> list[Match]:
    """The best places of the template, best first.

    It returns at most `top` hits (None: all) that are as good as `threshold`. By default that is the
    best hit or, with a threshold, every one. A flat template is a ValueError. A hit beats its eight
    neighbours, and overlaps no better one by more than `overlap` (intersection over union).
    `subpixel` fits a quadratic to the scores; `refine` iterates on the pixels, which is far more
    accurate. Below a `min_cover` of 1, hits may overhang the image.

    `region`, as (x, y, width, height), is the part of the image to search; hits keep the whole
    image's coordinates. `max_difference` drops hits, before `top` applies, whose root-mean-square
    difference from the template is larger. So it tells a button from its dimmed twin, which scores
    as well. The other options are those of `match_template`.

    >>> image = np.uint8([[0, 9, 1, 0, 9, 2]])
    >>> [hit.x for hit in clpix.find(image, image[:, :3], threshold=0.9)]
    [0, 3]
    >>> buttons = np.uint8([[0, 30, 9, 0, 100, 30]])
    >>> clpix.find(buttons, buttons[:, 3:], max_difference=5)[0].x
    3
    >>> clpix.find(buttons, buttons[:, 3:], region=(0, 0, 4, 1))[0].x
    0
    """
    how, limits = _match_options(
        method, min_cover, nodata, alpha, scratch_budget, "valid"
    )
    search = _find_options(
        top, threshold, overlap, subpixel, refine, False, region, max_difference
    )
    scene, part = _operands(image, image_mask, template, mask, alpha)
    call = Call(queue, scene, part)
    return _as_matches(
        call.core.find(call.view(scene), call.view(part), how, search, limits)
    )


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
        alpha: bool = True,
        scratch_budget: int | None = None,
        queue: Any = None,
    ) -> None:
        super().__init__(
            templates,
            mask,
            queue,
            method=method,
            min_cover=min_cover,
            nodata=nodata,
            alpha=alpha,
            scratch_budget=scratch_budget,
            extent=extent,
        )

    def match(
        self,
        image: ImageLike,
        *,
        image_mask: ImageLike | None = None,
        queue: Any = None,
    ) -> Any:
        """As `match_template`: the map of a single template, or a list of maps."""
        call, matcher, scene = self._start(image, image_mask, queue)
        outputs = [
            call.output(
                _map_shape(scene.pixels.shape, part.shape, self._options["extent"]), F32
            )
            for part, _ in self._templates
        ]
        matcher.match(call.core, call.view(scene), [view for _, view in outputs])
        maps = [call.result(scores) for scores, _ in outputs]
        return maps[0] if self._state["is_single"] else maps

    def find(
        self,
        image: ImageLike,
        *,
        top: Top = "auto",
        threshold: float | None = None,
        overlap: float = 0.25,
        subpixel: bool = False,
        refine: bool = False,
        per_template: bool = False,
        region: Region = None,
        max_difference: float | None = None,
        image_mask: ImageLike | None = None,
        queue: Any = None,
    ) -> list[Match]:
        """As `clpix.find`. With `per_template`, `top` and `overlap` apply to each one alone."""
        search = _find_options(
            top,
            threshold,
            overlap,
            subpixel,
            refine,
            per_template,
            region,
            max_difference,
        )
        call, matcher, scene = self._start(image, image_mask, queue)
        return _as_matches(matcher.find(call.core, call.view(scene), search))

    def find_each(
        self,
        frames: Any,
        *,
        top: Top = "auto",
        threshold: float | None = None,
        overlap: float = 0.25,
        subpixel: bool = False,
        refine: bool = False,
        per_template: bool = False,
        region: Region = None,
        max_difference: float | None = None,
        image_mask: ImageLike | None = None,
        queue: Any = None,
    ) -> Iterator[list[Match]]:
        """The hits that `find` gives for each frame, one frame after the other.

        `frames` is a stack, a memory map, a list or any iterable of images of one size. Stacks and
        lists are the fastest, as their frames share launches. An iterator is asked for a frame only
        when the hits of the one before have been taken, so it may be live, or reuse its buffer.

        >>> film = np.uint8([[[0, 9, 1, 0, 0]], [[0, 0, 9, 1, 0]]])
        >>> [hits[0].x for hits in clpix.Matcher(film[0, :, :3]).find_each(film)]
        [0, 1]
        """
        search = _find_options(
            top,
            threshold,
            overlap,
            subpixel,
            refine,
            per_template,
            region,
            max_difference,
        )
        return (
            _as_matches(hits)
            for hits in self._each("find_each", search, frames, image_mask, queue)
        )

    def _prepare(self, call: Call, templates: list[Any]) -> Any:
        names = ("method", "min_cover", "nodata", "alpha", "scratch_budget", "extent")
        return call.core.matcher(
            templates, *_match_options(*map(self._options.get, names))
        )


def _operands(
    image: Any, image_mask: Any, template: Any, mask: Any, alpha: bool
) -> tuple[Operand, Operand]:
    scene = operand(image, "image", image_mask, "image_mask")
    part = operand(template, "template", mask, "mask", is_template=True, alpha=alpha)
    make_alike(scene, part)
    return scene, part


def _as_matches(hits: list[Any]) -> list[Match]:
    return [tuple.__new__(Match, hit) for hit in hits]


@remembered
def _match_options(
    method: str,
    min_cover: float,
    nodata: float | None,
    alpha: bool,
    budget: int | None,
    extent: str,
) -> tuple[Any, Any]:
    return member("method", method, "Method"), options(
        "MatchOptions",
        min_cover=real("min_cover", min_cover),
        nodata=real_or_none("nodata", nodata),
        alpha=bool(alpha),
        scratch_budget=byte_count("scratch_budget", budget),
        extent=member("extent", extent, "Extent"),
    )


@remembered
def _find_options(
    top: Top,
    threshold: float | None,
    overlap: float,
    subpixel: bool,
    refine: bool,
    per_template: bool,
    region: Region,
    max_difference: float | None,
) -> Any:
    return options(
        "FindOptions",
        top=None if top == "auto" else 0 if top is None else whole("top", top, 1),
        threshold=real_or_none("threshold", threshold),
        overlap=real("overlap", overlap),
        subpixel=bool(subpixel),
        refine=bool(refine),
        per_template=bool(per_template),
        region=rect_or_none("region", region),
        max_difference=real_or_none("max_difference", max_difference),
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

"""Finding parts at any angle and scale."""

import numbers
from typing import Any, NamedTuple

from clpix import _loader
from clpix._arguments import (
    byte_count,
    count_or_none,
    options,
    pair,
    real,
    real_or_none,
)
from clpix._call import Call
from clpix._foreign import on_device
from clpix._operands import ImageLike
from clpix._templates import Templates

Interval = tuple[float, float] | float


class Pose(NamedTuple):
    """A part: the centre of the template with the index `template` lands at (x, y).

    `angle` is in degrees, counter-clockwise as seen, and `scale` is the part's size over the
    template's. `score` is "ccoeff_normed" at this pose, over the share `cover` of the template.
    `corners` are the template's four, from its top left, and `outline` is the convex hull of its
    selected pixels; both hold posed (x, y) points.
    """

    x: float
    y: float
    angle: float
    scale: float
    score: float
    template: int
    cover: float
    corners: tuple[tuple[float, float], ...]
    outline: tuple[tuple[float, float], ...]


class Locator(Templates):
    """Templates prepared once for finding turned and scaled parts in many images.

    `angles`, in degrees, and `scales` are each (least, greatest), or one number. `levels` limits
    the pyramid's depth and `angle_step` sets the coarsest search's; both follow from the template
    by default. With no `min_cover`, a part must be seen but the blank around it need not. The rest
    is as for `Matcher`, and a locator too serves any thread and any queue, and can be pickled.
    """

    def __init__(
        self,
        templates: Any,
        angles: Interval = (-180, 180),
        scales: Interval = 1,
        *,
        mask: Any = None,
        min_cover: float | None = None,
        nodata: float | None = None,
        levels: int | None = None,
        angle_step: float | None = None,
        alpha: bool = True,
        scratch_budget: int | None = None,
        queue: Any = None,
    ) -> None:
        super().__init__(
            templates,
            mask,
            queue,
            angles=angles,
            scales=scales,
            min_cover=min_cover,
            nodata=nodata,
            levels=levels,
            angle_step=angle_step,
            alpha=alpha,
            scratch_budget=scratch_budget,
        )

    def locate(
        self,
        image: ImageLike,
        *,
        threshold: float = 0.7,
        top: int | None = None,
        overlap: float = 0.25,
        image_mask: ImageLike | None = None,
        queue: Any = None,
    ) -> list[Pose]:
        """The parts that score at least `threshold`, best first: at most `top` (None: all).

        None overlaps a better one by more than `overlap` (intersection over union).
        """
        search = options(
            "LocateOptions",
            threshold=real("threshold", threshold),
            top=count_or_none("top", top),
            overlap=real("overlap", overlap),
        )
        call, locator, scene = self._start(image, image_mask, queue)
        return list(
            map(Pose._make, locator.locate(call.core, call.view(scene), search))
        )

    def _prepare(self, call: Call, templates: list[Any]) -> Any:
        given = self._options
        if given["min_cover"] == 0:
            raise ValueError("min_cover must be above 0, or None")
        limits = options(
            "LocatorOptions",
            angles=_interval("angles", given["angles"]),
            scales=_interval("scales", given["scales"]),
            min_cover=real_or_none("min_cover", given["min_cover"]),
            nodata=real_or_none("nodata", given["nodata"]),
            levels=count_or_none("levels", given["levels"]),
            angle_step=real_or_none("angle_step", given["angle_step"]),
            alpha=bool(given["alpha"]),
            scratch_budget=byte_count("scratch_budget", given["scratch_budget"]),
        )
        return call.core.locator(templates, limits)


def locate(
    image: ImageLike,
    template: ImageLike,
    angles: Interval = (-180, 180),
    scales: Interval = 1,
    *,
    threshold: float = 0.7,
    top: int | None = None,
    overlap: float = 0.25,
    mask: ImageLike | None = None,
    image_mask: ImageLike | None = None,
    min_cover: float | None = None,
    nodata: float | None = None,
    levels: int | None = None,
    angle_step: float | None = None,
    alpha: bool = True,
    scratch_budget: int | None = None,
    queue: Any = None,
) -> list[Pose]:
    """The poses of one template in one image, best first: a `Locator` that is not kept."""
    if queue is None:
        queue = getattr(on_device(image), "queue", None)
    locator = Locator(
        [template],
        angles,
        scales,
        mask=[mask],
        min_cover=min_cover,
        nodata=nodata,
        levels=levels,
        angle_step=angle_step,
        alpha=alpha,
        scratch_budget=scratch_budget,
        queue=queue,
    )
    return locator.locate(
        image,
        threshold=threshold,
        top=top,
        overlap=overlap,
        image_mask=image_mask,
        queue=queue,
    )


def _interval(name: str, value: Interval) -> Any:
    low, high = (value, value) if isinstance(value, numbers.Real) else pair(name, value)
    return _loader.core().Interval(real(name, low), real(name, high))

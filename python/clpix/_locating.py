"""Finding parts at any angle and scale."""

import numbers
from typing import Any, NamedTuple

from clpix._arguments import byte_count, pair, real, real_or_none, whole
from clpix._call import Call
from clpix._device_image import DeviceImage
from clpix._operands import as_alike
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
        scratch_budget: int | None = None,
        queue: Any = None,
    ) -> None:
        options = (
            _interval("angles", angles),
            _interval("scales", scales),
            _share("min_cover", min_cover),
            real_or_none("nodata", nodata),
            0 if levels is None else whole("levels", levels, 1),
            real_or_none("angle_step", angle_step) or 0.0,
            byte_count("scratch_budget", scratch_budget),
        )
        super().__init__(templates, mask, options, queue)

    def locate(
        self,
        image: Any,
        *,
        threshold: float = 0.7,
        top: int | None = None,
        overlap: float = 0.25,
        image_mask: Any = None,
        queue: Any = None,
    ) -> list[Pose]:
        """The parts that score at least `threshold`, best first: at most `top` (None: all).

        None overlaps a better one by more than `overlap` (intersection over union).
        """
        least, most = (
            real("threshold", threshold),
            0 if top is None else whole("top", top, 1),
        )
        call, locator, _, views = self._start(image, image_mask, queue)
        poses = locator.locate(call.core, views, least, most, real("overlap", overlap))
        return list(map(Pose._make, poses))

    def _prepare(self, call: Call, templates: list[Any]) -> Any:
        return call.core.locator(templates, self._options)


def locate(
    image: Any,
    template: Any,
    angles: Interval = (-180, 180),
    scales: Interval = 1,
    *,
    threshold: float = 0.7,
    top: int | None = None,
    overlap: float = 0.25,
    mask: Any = None,
    image_mask: Any = None,
    min_cover: float | None = None,
    nodata: float | None = None,
    levels: int | None = None,
    angle_step: float | None = None,
    scratch_budget: int | None = None,
    queue: Any = None,
) -> list[Pose]:
    """The poses of one template in one image, best first: a `Locator` that is not kept."""
    pixels, part = as_alike((image, "image"), (template, "template"))
    if queue is None and isinstance(pixels, DeviceImage):
        queue = pixels.queue
    locator = Locator(
        part,
        angles,
        scales,
        mask=mask,
        min_cover=min_cover,
        nodata=nodata,
        levels=levels,
        angle_step=angle_step,
        scratch_budget=scratch_budget,
        queue=queue,
    )
    return locator.locate(
        pixels,
        threshold=threshold,
        top=top,
        overlap=overlap,
        image_mask=image_mask,
        queue=queue,
    )


def _share(name: str, value: float | None) -> float:
    if value is not None and real(name, value) == 0:
        raise ValueError(f"{name} must be above 0, or None")
    return float(value or 0)


def _interval(name: str, value: Interval) -> tuple[float, float]:
    low, high = (value, value) if isinstance(value, numbers.Real) else pair(name, value)
    return real(name, low), real(name, high)

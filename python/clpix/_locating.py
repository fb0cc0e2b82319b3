"""Finding parts at any angle and scale."""

import numbers
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from clpix import _loader
from clpix._arguments import (
    Region,
    byte_count,
    count_or_none,
    member,
    options,
    pair,
    real,
    real_or_none,
    rect_or_none,
)
from clpix._arrays import Array
from clpix._call import Call
from clpix._operands import ImageLike, operand
from clpix._templates import Templates

Interval = tuple[float, float] | float
Angles = Interval | Sequence[Interval] | Array
Thresholds = float | Sequence[float] | Array


class _Corners(tuple[tuple[float, float], ...]):
    """A pose's corners, which carry its matrix wherever they go. Pickles name this class."""

    matrix: list[float]


class Pose(NamedTuple):
    """A part: the centre of the template with the index `template` lands at (x, y).

    `angle` is in degrees, counter-clockwise as seen, and `scale` is the part's size over the
    template's. `score` is the method's at this pose, over the share `cover` of the template.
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

    @property
    def matrix(self) -> Array:
        """2 x 3, from the template's pixels to the image's. With it, `warp` cuts the part out."""
        if isinstance(self.corners, _Corners):
            return np.reshape(self.corners.matrix, (2, 3))
        # Plain corners, as from a file, are taken for those of a part that is not squeezed.
        corners = np.array(self.corners)
        sides = (corners[[1, 3]] - corners[0]).T
        steps = sides / np.round(np.hypot(*sides) / self.scale)
        return np.column_stack([steps, corners[0] + steps.mean(axis=1)])


class Locator(Templates):
    """Templates prepared once for finding turned and scaled parts in many images.

    `angles`, in degrees, and `scales` are each (least, greatest), or one number. `angles` may also
    be a list with such a pair for each template; two bare numbers are always one range.

    `method` is "gray", which compares brightness, or "shape", which compares local structure and so
    finds parts that are half hidden, glaring or in shadow. For "shape", `polarity` is "same",
    "either" (the whole part may be a negative) or "any" (each edge may be). With `affine`, the
    final fit may also squeeze and shear.

    `levels` limits the pyramid's depth and `angle_step` sets the coarsest search's; both follow from
    the template by default. With no `min_cover`, a part must be seen but the blank around it need
    not. The rest is as for `Matcher`, and a locator too serves any thread and any queue, and can be
    pickled.

    >>> noise = np.random.default_rng(1).integers(0, 256, (24, 24), np.uint8)
    >>> image = np.kron(noise, np.ones((4, 4), np.uint8))
    >>> parts = [image[8:40, 8:40], np.rot90(image[50:82, 50:82])]
    >>> locator = clpix.Locator(parts, angles=[(-10, 10), (-100, -80)])
    >>> poses = locator.locate(image, threshold=[0.9, 0.8])
    >>> sorted((pose.template, round(pose.angle)) for pose in poses)
    [(0, 0), (1, -90)]
    >>> [pose.template for pose in locator.locate(image, region=(0, 0, 48, 48))]
    [0]
    """

    def __init__(
        self,
        templates: Any,
        angles: Angles = (-180, 180),
        scales: Interval = 1,
        *,
        method: str = "gray",
        polarity: str = "same",
        affine: bool = False,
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
            method=method,
            polarity=polarity,
            affine=affine,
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
        threshold: Thresholds = 0.7,
        top: int | None = None,
        overlap: float = 0.25,
        angles: Angles | None = None,
        region: Region = None,
        max_difference: float | None = None,
        image_mask: ImageLike | None = None,
        queue: Any = None,
    ) -> list[Pose]:
        """The parts that score at least `threshold`, best first: at most `top` (None: all).

        None overlaps a better one by more than `overlap` (intersection over union). `angles`
        narrows the locator's own for this call. Both `threshold` and `angles` may be lists with one
        for each template. `region` and `max_difference` are as for `clpix.find`.
        """
        search = _search(threshold, top, overlap, angles, region, max_difference)
        call, locator, scene = self._start(image, image_mask, queue)
        return _as_poses(locator.locate(call.core, call.view(scene), search))

    def locate_each(
        self,
        frames: Any,
        *,
        threshold: Thresholds = 0.7,
        top: int | None = None,
        overlap: float = 0.25,
        angles: Angles | None = None,
        region: Region = None,
        max_difference: float | None = None,
        image_mask: ImageLike | None = None,
        queue: Any = None,
    ) -> Iterator[list[Pose]]:
        """The poses that `locate` gives for each frame. `frames` is as for `Matcher.find_each`."""
        search = _search(threshold, top, overlap, angles, region, max_difference)
        return (
            _as_poses(poses)
            for poses in self._each("locate_each", search, frames, image_mask, queue)
        )

    def _prepare(self, call: Call, templates: list[Any]) -> Any:
        given = self._options
        if given["min_cover"] == 0:
            raise ValueError("min_cover must be above 0, or None")
        limits = options(
            "LocatorOptions",
            **_angle_fields(given["angles"]),
            method=member("method", given["method"], "LocateMethod"),
            polarity=member("polarity", given["polarity"], "Polarity"),
            affine=bool(given["affine"]),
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
    method: str = "gray",
    polarity: str = "same",
    affine: bool = False,
    threshold: float = 0.7,
    top: int | None = None,
    overlap: float = 0.25,
    region: Region = None,
    max_difference: float | None = None,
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
        scene = operand(image, "image", image_mask, "image_mask")
        part = operand(template, "template", mask, is_template=True)
        queue = Call(None, scene, part).queue
    locator = Locator(
        [template],
        angles,
        scales,
        method=method,
        polarity=polarity,
        affine=affine,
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
        region=region,
        max_difference=max_difference,
        image_mask=image_mask,
        queue=queue,
    )


def _as_poses(rows: list[tuple[Any, ...]]) -> list[Pose]:
    poses = []
    for *fields, points, outline, matrix in rows:
        corners = _Corners(points)
        corners.matrix = matrix
        poses.append(Pose._make([*fields, corners, outline]))
    return poses


def _search(
    threshold: Thresholds,
    top: int | None,
    overlap: float,
    angles: Angles | None,
    region: Region,
    max_difference: float | None,
) -> Any:
    return options(
        "LocateOptions",
        top=count_or_none("top", top),
        overlap=real("overlap", overlap),
        region=rect_or_none("region", region),
        max_difference=real_or_none("max_difference", max_difference),
        **_threshold_fields(threshold),
        **({} if angles is None else _angle_fields(angles)),
    )


def _threshold_fields(threshold: Any) -> dict[str, Any]:
    each = _items(threshold)
    if each:
        return {"template_thresholds": [real("threshold", one) for one in each]}
    return {"threshold": real("threshold", threshold)}


def _angle_fields(angles: Any) -> dict[str, Any]:
    """Bare numbers are always one range, however many templates there are."""
    each = _items(angles)
    if any(map(_items, each)):
        return {"template_angles": [_interval("angles", one) for one in each]}
    return {"angles": _interval("angles", angles)}


def _items(value: Any) -> list[Any]:
    """Those of a sequence or an array. Anything else has none."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    is_list = isinstance(value, Sequence) and not isinstance(value, (str, bytes))
    return list(value) if is_list else []


def _interval(name: str, value: Interval) -> Any:
    low, high = (value, value) if isinstance(value, numbers.Real) else pair(name, value)
    return _loader.core().Interval(real(name, low), real(name, high))

"""Registration and warping."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clpix._arguments import (
    byte_count,
    count_or_none,
    options,
    pair,
    real,
    real_or_none,
    remembered,
    whole,
)
from clpix._arrays import device_type
from clpix._call import Call
from clpix._films import Work, each_result
from clpix._operands import ImageLike, Operand, Pixels, operand

Band = tuple[float, float] | Literal["auto"] | None

REGISTRATION = np.dtype(
    [("dx", "f8"), ("dy", "f8"), ("score", "f4"), ("cover", "f4"), ("status", "U7")]
)


class Registration(NamedTuple):
    """What lies at p in the first picture lies at p + (dx, dy) in the second.

    `score` is the correlation of the band over the overlap, and `cover` that overlap's share of the
    smaller picture. `status` is "ok" if the shift can be used. Otherwise it is "outlier", if chance
    could give such a peak or another shift fits as well; "edge", if the peak is on the rim of the
    search; or, with NaN for the shift, "flat" or "invalid".
    """

    dx: float
    dy: float
    score: float
    cover: float
    status: str


def register(
    first: ImageLike,
    second: ImageLike,
    guess: tuple[float, float] = (0, 0),
    search: int | None = None,
    *,
    band: Band = "auto",
    first_mask: ImageLike | None = None,
    second_mask: ImageLike | None = None,
    nodata: float | None = None,
    scratch_budget: int | None = None,
    queue: Any = None,
) -> Registration:
    """The one shift between two whole pictures, which overlap by 5% or more.

    `search` bounds the shift on each axis, around `guess`, which saves work and risk. `band` is
    (fine, coarse): the pictures' Gaussian blur by so many pixels, less their blur by so many, is
    compared. That keeps noise, shading and a sensor's pattern from deciding. A 0 leaves that blur
    out, and None both. The pictures may differ in size and type.

    >>> scene = np.random.default_rng(1).random((200, 200))
    >>> found = clpix.register(scene[:128, :128], scene[5:133, 60:188])
    >>> round(found.dx), round(found.dy), found.status
    (-60, -5, 'ok')
    """
    how = _options(pair("guess", guess), search, band, nodata, scratch_budget)
    before = operand(first, "first", first_mask, "first_mask")
    after = operand(second, "second", second_mask, "second_mask")
    call = Call(queue, before, after)
    return Registration(*call.core.register(call.view(before), call.view(after), how))


def register_each(
    reference: ImageLike,
    frames: Any,
    guess: tuple[float, float] = (0, 0),
    search: int | None = None,
    *,
    band: Band = "auto",
    first_mask: ImageLike | None = None,
    second_mask: ImageLike | None = None,
    nodata: float | None = None,
    scratch_budget: int | None = None,
    queue: Any = None,
) -> np.recarray[Any, Any]:
    """`register(reference, frame)` for each frame, as a record array with the same fields.

    `frames` is as for `Matcher.find_each`, and `second_mask` serves them all. If a frame is wrong,
    the error's `results` are those of the frames before it.

    >>> scene = np.random.default_rng(1).random((128, 140))
    >>> film = [scene[:, t : t + 128] for t in (0, 3, 7)]
    >>> [round(dx) for dx in clpix.register_each(film[0], film, search=16).dx]
    [0, -3, -7]
    """
    how = _options(pair("guess", guess), search, band, nodata, scratch_budget)
    before = operand(reference, "reference", first_mask, "first_mask")
    before.is_template = True  # It stays where it is.
    if isinstance(before.pixels, np.ndarray):
        before.pixels = (
            before.pixels.copy()
        )  # It may lie in a buffer that the frames reuse.

    def start(operands: list[Operand]) -> tuple[Call, Work]:
        call = Call(queue, before, *operands)
        view = call.view(before)
        return call, lambda film, out: call.core.register_each(film, out, view, how)

    found: list[Any] = []
    try:
        found.extend(
            each_result(frames, second_mask, "second_mask", lambda _: None, start)
        )
    except Exception as error:
        vars(error)["results"] = np.array(found, REGISTRATION).view(np.recarray)
        raise
    return np.array(found, REGISTRATION).view(np.recarray)


def warp(
    image: Pixels,
    matrix: ArrayLike | Registration,
    shape: tuple[int, ...] | None = None,
    *,
    outside: float = 0,
    mask: ImageLike | None = None,
    nodata: float | None = None,
    out: Any = None,
    queue: Any = None,
) -> Pixels:
    """Each pixel (x, y) of the result gets the image's value at `matrix` @ (x, y, 1).

    `matrix` is 2 x 3, such as a `Pose.matrix`. A shift (dx, dy) serves too, and so does a result of
    `register`, which lays the second picture over the first. `shape` starts with the result's
    height and width, by default the image's. A place beyond the image, or on a pixel that does not
    count, gets `outside`. A shift by whole pixels copies exactly.

    >>> clpix.warp(np.uint8([[1, 2, 3]]), (1, 0), outside=9)
    array([[2, 3, 9]], dtype=uint8)
    """
    how = options(
        "WarpOptions",
        outside=real("outside", outside),
        nodata=real_or_none("nodata", nodata),
    )
    source = operand(image, "image", mask)
    given: tuple[int, ...] = source.pixels.shape
    sides: tuple[int, ...] = (
        given[:2] if shape is None else pair("shape", tuple(shape)[:2])
    )
    call = Call(queue, source, out=out)
    result, view = call.output(
        (*(whole("shape", side, 1) for side in sides), *given[2:]),
        device_type(source.pixels.dtype),
    )
    call.core.warp(call.view(source), view, _entries(matrix), how)
    return call.result(result)


def _entries(matrix: Any) -> list[float]:
    array = np.asarray(
        (matrix.dx, matrix.dy) if hasattr(matrix, "dx") else matrix, float
    )
    if array.shape == (2,):
        return [1, 0, array[0], 0, 1, array[1]]
    if array.shape == (2, 3) or (
        array.shape == (3, 3) and array[2].tolist() == [0, 0, 1]
    ):
        return array[:2].ravel().tolist()
    raise ValueError(
        f"matrix must be 2 x 3, or a shift (dx, dy); its shape is {array.shape}"
    )


@remembered
def _options(
    guess: Any, search: int | None, band: Band, nodata: float | None, budget: int | None
) -> Any:
    is_default = isinstance(band, str) and band == "auto"
    blurs = None if is_default else (0, 0) if band is None else pair("band", band)
    return options(
        "RegisterOptions",
        guess=tuple(real("guess", value) for value in guess),
        search=count_or_none("search", search),
        band=blurs and tuple(real("band", value) for value in blurs),
        nodata=real_or_none("nodata", nodata),
        scratch_budget=byte_count("scratch_budget", budget),
    )

"""What becomes of arrays of any layout and type."""

import tracemalloc

import numpy as np
import pytest
from support import assert_same, noise, squared_differences

import clpix


def misaligned(array):
    moved = (
        np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    )
    moved[...] = array
    return moved


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def in_region(array):
    return np.pad(array, [(1, 2), (3, 4)] + [(0, 0)] * (array.ndim - 2))[1:-2, 3:-4]


def with_odd_pitch(array):
    strides = array[0].nbytes + 1, *array[0].copy().strides
    moved = np.ndarray(
        array.shape, array.dtype, bytearray(2 * array.nbytes), 0, strides
    )
    moved[...] = array
    return moved


LAYOUTS = [
    with_odd_pitch,
    np.asfortranarray,
    misaligned,
    read_only,
    in_region,
    lambda a: a.astype(a.dtype.newbyteorder("S")),
    lambda a: a[::-1].copy()[::-1],
    lambda a: a[..., ::-1].copy()[..., ::-1],
    lambda a: a.repeat(2, axis=0)[::2],
    lambda a: a.repeat(2, axis=1)[:, ::2],
]


@pytest.mark.parametrize("laid_out", LAYOUTS)
def test_any_layout_gives_the_same_results(laid_out, random):
    for shape in [(23, 31), (1, 9), (9, 1), (12, 7, 3), (5, 6, 1)]:
        image, other = noise(random, (2, *shape), np.uint16)
        total = np.minimum(image.astype(int) + other, 65535).astype(np.uint16)
        assert_same(clpix.add(laid_out(image), laid_out(other)), total)
        part = other[:3, :4]
        scores = clpix.match_template(laid_out(image), laid_out(part), "sqdiff")
        assert_same(scores, squared_differences(image, part))
        assert_same(clpix.to_device(laid_out(image)).get(), image)


def test_broadcast_arrays_and_lists():
    rows = np.broadcast_to(np.arange(5, dtype=np.uint8), (4, 5))
    assert_same(clpix.add(rows, 1), rows + 1)
    assert clpix.minmax([[3, 9], [-4, 2]]) == (-4, 9, (0, 1), (1, 0))


def test_regions_are_not_copied(random):
    whole = noise(random, (1200, 1200))
    region = whole[100:1100, 50:1050]
    clpix.minmax(region)
    tracemalloc.start()
    clpix.minmax(region, mask=whole[:1000, :1000])
    clpix.add(region, 1, out=region)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < region.size / 10


@pytest.mark.parametrize(
    "dtype, values, becomes",
    [
        (bool, [0, 1], np.uint8),
        (np.int8, [-128, 127], np.int16),
        (">i2", [-32768, 32767], np.int16),
        (np.float16, [-0.5, 65504], np.float32),
        (np.float64, [0.1, np.inf], np.float32),
        (np.longdouble, [0.1, np.nan], np.float32),
        (np.int32, [-(2**24), 70000], np.float32),
        (np.uint64, [0, 2**24], np.float32),
    ],
)
def test_the_rule_for_types(dtype, values, becomes):
    image = np.array([values], dtype)
    assert_same(clpix.add(image, 0), image.astype(becomes))


@pytest.mark.parametrize(
    "a, b, meet",
    [("u1", "u2", "u2"), ("u1", "i2", "i2"), ("u2", "i2", "f4"), ("u1", "f8", "f4")],
)
def test_two_types_meet_in_one_that_holds_both(a, b, meet):
    total = clpix.add(np.full((2, 2), 200, a), np.full((2, 2), 300, b))
    assert_same(total, np.full((2, 2), 500, meet))


def test_a_mask_of_any_type_selects_where_it_is_not_zero():
    image = np.array([[1, 2, 3, 4]], np.uint8)
    for selects in (True, 256, 0.25, np.int8(-1)):
        mask = np.array([[0, 1, 1, 0]], type(selects)) * selects
        assert clpix.minmax(image, mask)[:2] == (2, 3)


@pytest.mark.parametrize(
    "laid_out", [np.asfortranarray, misaligned, in_region, np.copy]
)
def test_out_is_filled_and_returned(laid_out, random):
    stack = noise(random, (3, 9, 11), np.uint16)
    for image in (stack[0], stack):
        expected = clpix.lbp(image, 12, 2)
        out = laid_out(np.zeros_like(expected))
        assert clpix.lbp(image, 12, 2, out=out) is out
        assert_same(out, expected)


GRAY = np.arange(48, dtype=np.uint8).reshape(6, 8)
COLOUR = np.dstack([GRAY] * 3)


@pytest.mark.parametrize(
    "call, error, cause",
    [
        (lambda: clpix.minmax(None), TypeError, "image must be an array"),  # type: ignore[arg-type]
        (lambda: clpix.minmax("photo.png"), TypeError, "photo.png"),
        (lambda: clpix.minmax(GRAY * 1j), TypeError, "complex"),
        (lambda: clpix.minmax(GRAY[0]), ValueError, r"shape is \(8,\)"),
        (lambda: clpix.minmax(GRAY[:0]), ValueError, "empty"),
        (lambda: clpix.minmax(COLOUR), ValueError, "channel"),
        (lambda: clpix.minmax(GRAY, GRAY.T), ValueError, "mask must have the shape"),
        (lambda: clpix.minmax(GRAY, GRAY * 0), ValueError, "no pixel"),
        (lambda: clpix.minmax(GRAY, queue="gpu"), TypeError, "queue must be"),
        (lambda: clpix.grayscale(GRAY), ValueError, "3 or 4 channels"),
        (lambda: clpix.grayscale(COLOUR[..., :2]), ValueError, "channels"),
        (lambda: clpix.grayscale(COLOUR, "hsv"), ValueError, "rgb, bgr"),
        (lambda: clpix.add(GRAY, GRAY[1:]), ValueError, "one shape"),
        (lambda: clpix.add(GRAY, (1, 2, 3)), ValueError, "one number"),
        (lambda: clpix.add(GRAY, np.nan), ValueError, "NaN"),
        (lambda: clpix.add(GRAY, 1, out=GRAY * 1.0), ValueError, "out must be uint8"),
        (lambda: clpix.add(GRAY, 1, out=read_only(GRAY)), ValueError, "read-only"),
        (lambda: clpix.add(GRAY[1:], 1, out=GRAY[:-1]), ValueError, "overlap"),
        (lambda: clpix.lbp(COLOUR), ValueError, "colour"),
        (lambda: clpix.lbp(GRAY, 33), ValueError, "points"),
        (lambda: clpix.lbp(GRAY, 8.5), TypeError, "points"),  # type: ignore[arg-type]
        (lambda: clpix.lbp(GRAY, 8, 0), ValueError, "radius"),
        (lambda: clpix.lbp(GRAY, 16, 2, "square"), ValueError, "square"),
        (lambda: clpix.lbp_histogram(GRAY, 32), ValueError, "too many"),
        (lambda: clpix.lbp_histogram(GRAY, grid=(7, 1)), ValueError, "grid"),
        (lambda: clpix.lbp_histogram(GRAY, mapping="var"), ValueError, "no histogram"),
        (lambda: clpix.match_template(GRAY, GRAY.T), ValueError, "larger"),
        (lambda: clpix.match_template(GRAY, COLOUR), ValueError, "channels"),
        (lambda: clpix.match_template(GRAY, GRAY, 5), ValueError, "ccoeff_normed"),  # type: ignore[arg-type]
        (lambda: clpix.find(GRAY, GRAY, top=0), ValueError, "top"),
        (lambda: clpix.find(GRAY, GRAY, threshold="high"), TypeError, "threshold"),  # type: ignore[arg-type]
        (lambda: clpix.find(GRAY, GRAY, min_cover=0), ValueError, "cover"),
        (lambda: clpix.find(GRAY, GRAY, scratch_budget=1), MemoryError, "budget"),
        (lambda: clpix.Matcher([]), ValueError, "empty"),
        (lambda: clpix.Matcher([GRAY] * 3, mask=[GRAY] * 2), ValueError, "2 masks"),
        (lambda: clpix.Matcher(GRAY, mask=GRAY * 0), ValueError, "all zero"),
        (lambda: clpix.locate(GRAY, GRAY * 0), ValueError, "flat"),
        (lambda: clpix.locate(GRAY, GRAY, scales=(2, 1)), ValueError, "scales"),
        (lambda: clpix.shifts(GRAY, GRAY), ValueError, "fit"),
        (lambda: clpix.shifts(GRAY, GRAY, (3, -3)), ValueError, "window"),
        (lambda: clpix.shifts(GRAY, GRAY, shape="round"), ValueError, "affine"),
        (lambda: clpix.shifts(GRAY, GRAY, guesses=(np.nan, 0)), ValueError, "guesses"),
        (
            lambda: clpix.shifts(GRAY, GRAY, windows=[(0, 0, 2.5, 2)]),
            ValueError,
            "whole",
        ),
        (lambda: clpix.Queue("no such card"), RuntimeError, "no such card"),
    ],
)
def test_bad_input_names_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()

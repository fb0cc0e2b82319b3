"""All five operations beside OpenCV and scikit-image, on the pictures that scikit-image ships."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage
from PIL import Image
from scipy import ndimage
from skimage import feature
from support import assert_same, clpix, clpix_json, opened, places, saved

DATA = Path(skimage.__file__).parent / "data"
METHODS = [
    "TM_SQDIFF",
    "TM_SQDIFF_NORMED",
    "TM_CCORR",
    "TM_CCORR_NORMED",
    "TM_CCOEFF",
    "TM_CCOEFF_NORMED",
]


def picture(name):
    return np.asarray(Image.open(DATA / name))


def deepened(pixels, dtype):
    """The same picture over the range of another type."""
    scale, offset = {
        "u1": (1, 0),
        "u2": (257, 0),
        "i2": (257, -32768),
        "f4": (1 / 255, 0),
    }[dtype]
    return (pixels.astype(float) * scale + offset).astype(dtype)


def test_a_photograph_from_gray_to_histogram_to_a_found_crop():
    clpix("gray", DATA / "rocket.jpg", "gray.png")
    gray = opened("gray.png")
    assert_same(gray, cv2.cvtColor(picture("rocket.jpg"), cv2.COLOR_RGB2GRAY))

    # OpenCV's comparisons, shifted and weighted, give the square pattern.
    codes = np.zeros_like(gray)
    height, width = gray.shape
    around = [(y, x) for y in range(3) for x in range(3) if (y, x) != (1, 1)]
    for bit, (y, x) in enumerate(around):
        codes[1:-1, 1:-1] |= (
            cv2.compare(
                gray[1:-1, 1:-1],
                gray[y : height - 2 + y, x : width - 2 + x],
                cv2.CMP_GE,
            )
            & 1 << bit
        )
    assert (
        clpix_json("lbp", DATA / "rocket.jpg")["histogram"]
        == np.bincount(codes.ravel()).tolist()
    )
    ranged = clpix_json(
        "lbp", "gray.png", "codes.png", "--bins", 10, "--range", "0,255"
    )
    assert_same(opened("codes.png"), codes)
    assert (
        ranged["histogram"]
        == cv2.calcHist([codes], [0], None, [10], [0, 255]).ravel().tolist()
    )

    found = clpix_json("match", "gray.png", saved("crop.png", gray[130:210, 290:350]))
    assert found["matches"] == [{"template": 0, "x": 290, "y": 130, "score": 1}]


@pytest.mark.parametrize(
    "name, dtype",
    [
        ("astronaut.png", "u1"),
        ("logo.png", "u1"),
        ("chelsea.png", "u2"),
        ("coffee.png", "f4"),
    ],
)
def test_gray(name, dtype):
    pixels = deepened(picture(name), dtype)
    clpix("gray", saved("in.npy", pixels), "gray.npy")
    expected = cv2.cvtColor(pixels[..., :3], cv2.COLOR_RGB2GRAY)
    assert opened("gray.npy").dtype == expected.dtype
    np.testing.assert_allclose(
        opened("gray.npy"), expected, rtol=3e-7 if dtype == "f4" else 0
    )


@pytest.mark.parametrize(
    "dtype, scalar",
    [
        ("u1", (70, -70, 3)),
        ("u2", (-20000, 300, 40000)),
        ("i2", (-30000, 1, 30000)),
        ("f4", (0.5, -0.25, 2)),
    ],
)
def test_add(dtype, scalar):
    first = deepened(picture("chelsea.png"), dtype)
    second = deepened(picture("coffee.png")[:300, :451], dtype)
    clpix("add", saved("a.npy", first), "sum.npy", "--image", saved("b.npy", second))
    assert_same(opened("sum.npy"), cv2.add(first, second))
    clpix("add", "a.npy", "more.npy", "--scalar", ",".join(map(str, scalar)))
    assert_same(opened("more.npy"), cv2.add(first, (*map(float, scalar), 0.0)))


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4"])
def test_minmax(dtype):
    pixels = deepened(picture("coins.png"), dtype)
    mask = cv2.circle(np.zeros(pixels.shape, "u1"), (200, 150), 70, 255, -1)
    for options, selection in [([], None), (["--mask", saved("mask.png", mask)], mask)]:
        result = clpix_json("minmax", saved("in.npy", pixels), *options)
        low, high, low_at, high_at = cv2.minMaxLoc(pixels, selection)
        assert [result[key] for key in ["found", "min", "max", "min_at", "max_at"]] == [
            True,
            low,
            high,
            list(low_at),
            list(high_at),
        ]


def near_ties(pixels, points, radius):
    """Where an interpolated sample equals the centre, so that scikit-image's rounding decides."""
    rows, columns = np.indices(pixels.shape)
    ties = np.zeros(pixels.shape, bool)
    for angle in 2 * np.pi * np.arange(points) / points:
        down, right = np.round([-radius * np.sin(angle), radius * np.cos(angle)], 5)
        if down % 1 or right % 1:
            sample = ndimage.map_coordinates(
                pixels.astype(float),
                [rows + down, columns + right],
                order=1,
                mode="grid-constant",
            )
            ties |= np.abs(sample - pixels) < 1e-9
    return ties


@pytest.mark.parametrize(
    "name, points, radius, mapping",
    [
        ("grass.png", 8, 1, "default"),
        ("grass.png", 16, 2, "ror"),
        ("gravel.png", 24, 3, "uniform"),
        ("gravel.png", 8, 1.5, "nri_uniform"),
        ("brick.png", 4, 1, "default"),
    ],
)
def test_circular_lbp(name, points, radius, mapping):
    pixels = picture(name)
    result = clpix_json(
        "lbp",
        DATA / name,
        "codes.npy",
        "--points",
        points,
        "--radius",
        radius,
        "--mapping",
        mapping,
    )
    codes = opened("codes.npy")
    decided = ~near_ties(pixels, points, radius)
    assert decided.mean() > 0.9
    np.testing.assert_array_equal(
        codes[decided],
        feature.local_binary_pattern(pixels, points, radius, mapping)[decided],
    )
    assert (
        result["histogram"]
        == np.bincount(codes.ravel(), minlength=result["bins"]).tolist()
    )


def assert_close_to_opencv(scores, expected):
    """OpenCV's own rounding, from its f32 FFT, sets the tolerance."""
    assert (scores.dtype, scores.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(
        scores, expected, rtol=0, atol=5e-4 * np.abs(expected).max()
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["coins.png", "chelsea.png"])
def test_match(name, method):
    pixels = picture(name)
    pattern = pixels[170:220, 75:130]
    result = clpix_json(
        "match",
        DATA / name,
        saved("t.png", pattern),
        "--method",
        method,
        "--map",
        "map.npy",
    )
    expected = cv2.matchTemplate(pixels, pattern, getattr(cv2, method))
    assert_close_to_opencv(opened("map.npy"), expected)
    assert places(result) == [
        (0, *cv2.minMaxLoc(expected)[2 if "SQDIFF" in method else 3])
    ]


@pytest.mark.parametrize("method", ["TM_SQDIFF", "TM_CCORR_NORMED", "TM_CCOEFF_NORMED"])
def test_masked_match(method):
    pixels = picture("coins.png")
    pattern = pixels[170:220, 75:130]
    mask = cv2.circle(np.zeros(pattern.shape, "u1"), (27, 25), 24, 255, -1)
    clpix(
        "match",
        DATA / "coins.png",
        saved("t.png", pattern),
        "--mask",
        saved("m.png", mask),
        "--method",
        method,
        "--map",
        "map.npy",
    )
    assert_close_to_opencv(
        opened("map.npy"),
        cv2.matchTemplate(pixels, pattern, getattr(cv2, method), mask=mask),
    )


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4"])
def test_match_beside_scikit_image(dtype):
    pixels = deepened(picture("coins.png"), dtype)
    pattern = pixels[170:220, 75:130]
    clpix("match", saved("in.npy", pixels), saved("t.npy", pattern), "--map", "map.npy")
    expected = feature.match_template(pixels.astype(float), pattern.astype(float))
    np.testing.assert_allclose(opened("map.npy"), expected, rtol=0, atol=2e-6)


def test_counting_coins():
    pixels = picture("coins.png")
    pattern = pixels[170:220, 75:130]
    result = clpix_json(
        "match", DATA / "coins.png", saved("t.png", pattern), "--threshold", 0.6
    )
    scores = feature.match_template(pixels.astype(float), pattern.astype(float))
    peaks = feature.peak_local_max(
        scores, min_distance=20, threshold_abs=0.6, exclude_border=False
    )
    assert len(peaks) > 15
    assert places(result) == [(0, x, y) for y, x in peaks]

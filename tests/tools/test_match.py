"""clpix match: its inputs, its search options and the files that it writes."""

import os

import cv2
import numpy as np
import pytest
import tifffile
from scipy import ndimage
from support import assert_same, clpix, clpix_json, noise, opened, places, saved

SIZE = (120, 160)
CROP = np.s_[50:66, 70:90]
AT_CROP = [(0, 70, 50)]


def sqdiff(image, pattern, mask=True):
    """Exact, by brute force."""
    windows = np.lib.stride_tricks.sliding_window_view(image.astype(int), pattern.shape)
    squares = (windows - pattern) ** 2 * mask
    return squares.reshape(*windows.shape[:2], -1).sum(axis=2).astype("f4")


@pytest.fixture
def scene():
    pixels = noise(size=SIZE)
    saved("a.png", pixels)
    saved("t.png", pixels[CROP])
    return pixels


@pytest.mark.parametrize(
    "method", ["sqdiff-normed", "TM_SQDIFF_NORMED", "cv2.TM_SQDIFF_NORMED", "1"]
)
def test_method_spellings(scene, method):
    assert (
        clpix("match", "a.png", "t.png", "--method", method).stdout
        == "x=70 y=50 score=0 t.png\n"
    )


@pytest.mark.parametrize("engine", ["auto", "FFT", "direct", "fused"])
def test_exact_maps(scene, engine):
    clpix(
        "match",
        "a.png",
        "t.png",
        "--method",
        "sqdiff",
        "--engine",
        engine,
        "--map",
        "map.tif",
    )
    assert_same(tifffile.imread("map.tif"), sqdiff(scene, scene[CROP]))


def test_the_approximate_engine(scene):
    result = clpix("match", "a.png", "t.png", "--engine", "clfft")
    assert (
        result.stdout.startswith("x=70 y=50 score=") and result.stdout.count("\n") == 1
    )
    assert "clfftTeardown" not in result.stderr


def test_the_fourth_channel_of_an_array_is_data():
    pixels = noise("u2", 4, SIZE)
    pixels[55, 75, 3] = 0
    clpix(
        "match",
        saved("a.npy", pixels),
        saved("t.npy", pixels[CROP]),
        "--method",
        "sqdiff",
        "--map",
        "map.npy",
    )
    assert_same(opened("map.npy"), sqdiff(pixels, pixels[CROP]))


@pytest.mark.parametrize("gray_one", ["a.png", "t.png"])
def test_colour_with_gray_is_matched_in_gray(gray_one):
    colour = noise(channels=3, size=SIZE)
    gray = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    saved("a.png", gray if gray_one == "a.png" else colour)
    saved("t.png", (gray if gray_one == "t.png" else colour)[CROP])
    result = clpix("match", "a.png", "t.png", "--method", "sqdiff", "--map", "map.npy")
    assert "matched in gray" in result.stderr
    assert_same(opened("map.npy"), sqdiff(gray, gray[CROP]))


@pytest.mark.parametrize("channels", [1, 3])
def test_transparency_is_the_mask_unless_one_is_given(channels):
    pixels = np.atleast_3d(noise(channels=channels, size=SIZE))
    alpha = np.uint8([0, 1, 128, 255])[noise(size=(16, 20))[..., None] % 4]
    words = [
        "match",
        saved("a.png", pixels.squeeze()),
        saved("t.png", np.dstack([pixels[CROP], alpha])),
    ]
    words += ["--method", "sqdiff", "--map", "map.npy"]
    assert "as its mask" in clpix(*words).stderr
    assert_same(opened("map.npy"), sqdiff(pixels, pixels[CROP], alpha == 255))
    assert clpix(*words, "--mask", saved("m.npy", alpha < 255)).stderr == ""
    assert_same(opened("map.npy"), sqdiff(pixels, pixels[CROP], alpha < 255))


def test_a_screenshot_with_opaque_alpha_is_plain_colour():
    pixels = noise(channels=3, size=SIZE)
    saved("a.png", np.dstack([pixels, np.full(SIZE, 255, "u1")]))
    result = clpix("match", "a.png", saved("t.png", pixels[CROP]))
    assert (result.stdout, result.stderr) == ("x=70 y=50 score=1 t.png\n", "")


@pytest.mark.parametrize(
    "line, cause",
    [
        ("t.png a.png", "larger than the image 't.png' (20x16); name the image first"),
        ("a.png deep.npy", "Save both at the same depth"),
        ("a.png t.png --mask a.png", "same size"),
        ("a.png t.png a.png --mask t.png", "every template"),
        ("a.png t.png --mask black.png", "mask is empty"),
        ("a.png t.png --scratch-budget 100", "budget"),
    ],
)
def test_inputs_that_do_not_fit(scene, line, cause):
    saved("deep.npy", scene[CROP].astype("u2"))
    saved("black.png", np.zeros((16, 20), "u1"))
    before = sorted(os.listdir())
    assert cause in clpix("match", *line.split(), "--draw", "hits.png", status=1).stderr
    assert sorted(os.listdir()) == before


def test_a_screen_grab_whose_fourth_byte_is_zero(scene):
    saved("grab.png", np.dstack([scene[CROP], np.zeros((16, 20), "u1")]))
    result = clpix("match", "a.png", "grab.png")
    assert (result.stdout, result.stderr) == ("x=70 y=50 score=1 grab.png\n", "")


def test_top_threshold_and_overlap(scene):
    scene[5:21, 10:30] = scene[100:116, 130:150] = scene[CROP]
    copies = [(0, 10, 5), (0, 70, 50), (0, 130, 100)]
    words = ["match", saved("a.png", scene), "t.png"]
    assert places(clpix_json(*words)) == copies[:1]
    assert places(clpix_json(*words, "--threshold", 0.9)) == copies
    assert places(clpix_json(*words, "--threshold", 0.9, "--top", 2)) == copies[:2]
    assert places(clpix_json(*words, "--method", "sqdiff", "--threshold", 0)) == copies
    assert places(clpix_json(*words, "--threshold", 2)) == []
    assert (
        len(clpix_json(*words, "--threshold", "-1", "--overlap", 1)["matches"])
        == 105 * 141
    )


def test_several_templates(scene):
    other = scene[10:40, 5:30]
    words = ["match", "a.png", "t.png", saved("u.png", other), "--method", "sqdiff"]
    assert places(clpix_json(*words)) == AT_CROP
    result = clpix_json(*words, "--per-template", "--map", "map.npy")
    assert places(result) == [*AT_CROP, (1, 5, 10)]
    assert result["templates"][1] == {"file": "u.png", "width": 25, "height": 30}
    assert result["outputs"] == ["map-0.npy", "map-1.npy"]
    assert_same(opened("map-1.npy"), sqdiff(scene, other))


@pytest.mark.parametrize("option, error", [("--subpixel", 0.1), ("--refine", 0.01)])
def test_fractions_of_a_pixel(option, error):
    smooth = ndimage.gaussian_filter(noise("f4", size=SIZE), 3)
    moved = ndimage.shift(smooth, (-0.3, 0.4))[40:80, 60:100]
    [hit] = clpix_json("match", saved("a.npy", smooth), saved("t.npy", moved), option)[
        "matches"
    ]
    assert (hit["x"], hit["y"]) == pytest.approx((59.6, 40.3), abs=error)


def test_a_small_scratch_budget_changes_nothing():
    pixels = noise("u2", size=(1500, 1700))
    words = [
        "match",
        saved("a.npy", pixels),
        saved("t.npy", pixels[1400:1440, 1600:1650]),
        "--top",
        5,
    ]
    roomy = clpix_json(*words, "--map", "roomy.npy")
    tight = clpix_json(*words, "--map", "tight.npy", "--scratch-budget", "8 MB")
    assert tight["matches"] == roomy["matches"] and places(tight)[0] == (0, 1600, 1400)
    assert_same(opened("tight.npy"), opened("roomy.npy"))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_drawing(scene, dtype):
    pixels = scene.astype(dtype) * (1 if dtype == "u1" else 16)
    result = clpix(
        "match",
        saved("a.npy", pixels),
        saved("t.npy", pixels[CROP]),
        "--draw",
        "hits.png",
    )
    assert ("in 8 bits" in result.stderr) == (dtype == "u2")
    drawn = opened("hits.png")
    green = (drawn == (0, 255, 0)).all(axis=2)
    assert green[[50, 65], 70:90].all() and green[50:66, [70, 89]].all()
    label = np.s_[41:50, 69:100]
    text = (drawn[label] == 0).all(axis=2)
    assert (green[label] | text).all() and text.sum() == 10 + 4 + 3 * 16  # "1.000"

    untouched = np.ones(SIZE, bool)
    untouched[label] = untouched[49:67, 69:91] = False
    untouched[51:65, 71:89] = True
    assert_same(drawn[untouched], np.dstack([scene] * 3)[untouched])


def test_drawing_on_a_picture_smaller_than_its_label():
    tiny = saved("a.png", noise(size=(3, 4)))
    clpix("match", tiny, tiny, "--draw", "hits.png")
    assert opened("hits.png").shape == (3, 4, 3)


@pytest.mark.parametrize("method, sign", [("ccoeff_normed", 1), ("sqdiff", -1)])
def test_a_heat_map_is_brighter_where_the_match_is_better(scene, method, sign):
    for name in ["map.png", "map.npy"]:
        clpix("match", "a.png", "t.png", "--method", method, "--map", name)
    brightness = cv2.cvtColor(opened("map.png"), cv2.COLOR_RGB2GRAY).astype(int)
    ranked = brightness.ravel()[np.argsort(sign * opened("map.npy"), axis=None)]
    assert ranked[0] == 0 and ranked[-1] == brightness[50, 70] > 240
    assert np.diff(ranked).min() >= -1  # Rounding to 8 bits.

"""clpix match on the pixels that count: holes, outliers, edges and partial overlap."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from skimage.registration._masked_phase_cross_correlation import cross_correlate_masked
from support import clpix, clpix_json, noise, opened, places, saved, write_tagged


def terrain(absent):
    heights = ndimage.gaussian_filter(noise("f4", size=(96, 128)), 2)
    heights = 800 + heights * np.float32(50 / np.abs(heights).max())
    saved("t.npy", heights[40:64, 70:94])
    heights[:, :6] = absent
    return heights


def test_a_border_of_huge_values_with_no_tag():
    result = clpix("match", saved("a.npy", terrain(-3.4e38)), "t.npy")
    assert result.stdout == "x=70 y=40 score=1 t.npy\n"


@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_windows_that_touch_nodata_have_no_score(dtype):
    write_tagged("a.tif", terrain(-9999).astype(dtype), -9999)
    saved("t.npy", opened("t.npy").astype(dtype))
    words = ["match", "a.tif", "t.npy", "--map", "map.npy", "--draw", "hits.png"]
    result = clpix(*words)
    assert result.stdout == "x=70 y=40 score=1 t.npy\n" and "nodata" in result.stderr
    holes = np.isnan(opened("map.npy"))
    assert holes[:, :6].all() and not holes[:, 6:].any()
    assert opened("hits.png")[:30, 6:].std() > 10  # The stretch ignores the nodata.
    clpix(*words, "--nodata", "none")
    assert not np.isnan(opened("map.npy")).any()


def test_a_button_that_is_partly_off_the_screen():
    button = noise(channels=3, size=(20, 57))
    other = button.copy()
    other[5:15, 10:30] = 0
    screen = np.full((80, 200, 3), 230, "u1")
    screen[10:30, 20:77] = other
    screen[50:70, 158:] = button[:, :42]
    words = ["match", saved("a.png", screen), saved("t.png", button)]
    assert places(clpix_json(*words)) == [(0, 20, 10)]
    result = clpix(*words, "--min-cover", 0.5, "--draw", "hits.png")
    assert result.stdout == "x=158 y=50 score=1 cover=0.737 t.png\n"
    assert (opened("hits.png")[69, 158:] == (0, 255, 0)).all()


def test_two_tiles_that_overlap_in_part():
    a = saved("a.png", data.camera()[100:300, :280])
    b = saved("b.png", data.camera()[137:337, 222:502])
    [hit] = clpix_json("match", a, b, "--min-cover", 0.1)["matches"]
    cover = pytest.approx(58 * 163 / (280 * 200))
    assert hit == {"template": 0, "x": 222, "y": 37, "score": 1, "cover": cover}
    words = ["--min-cover", 0.1, "--draw", "hits.png"]
    assert places(clpix_json("match", b, a, *words)) == [(0, -222, -37)]


def test_a_template_that_is_the_larger():
    words = ["match", saved("a.png", noise()[5:30, 9:40]), saved("t.png", noise())]
    words += ["--min-cover", 0.3]
    assert places(clpix_json(*words)) == [(0, -9, -5)]
    assert "--extent" in clpix(*words, "--map", "map.npy", status=1).stderr


@pytest.mark.parametrize(
    "extent, part",
    [("full", np.s_[:]), ("same", np.s_[5:42, 7:60]), ("valid", np.s_[11:37, 14:53])],
)
def test_masked_correlation_is_that_of_scikit_image(extent, part):
    image, pattern = noise(), noise(size=(12, 15), seed=2)
    image_mask, mask = noise(seed=3) > 60, noise(size=(12, 15), seed=4) > 60
    words = [
        "match",
        saved("a.png", image),
        saved("t.png", pattern),
        "--map",
        "map.npy",
    ]
    words += [
        "--image-mask",
        saved("i.png", image_mask),
        "--mask",
        saved("m.png", mask),
    ]
    clpix(*words, "--min-cover", 0.3, "--extent", extent)
    theirs = cross_correlate_masked(
        image * 1.0, pattern * 1.0, image_mask, mask, axes=(0, 1), overlap_ratio=0
    )
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(image_mask, [(11, 11), (14, 14)]), mask.shape
    )
    cover = (windows & mask).sum(axis=(2, 3)) / mask.sum()
    expected = np.where(cover >= 0.3, theirs, np.nan)[part]
    np.testing.assert_allclose(opened("map.npy"), expected, atol=2e-6)

"""clpix shifts: the field as text, JSON, CSV, an array and a drawing."""

import os

import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from support import clpix, clpix_json, noise, opened, saved, write_tagged

GRID = ["--window", 24, "--search", 6, "--step", 20]
NUMBERS = ["x", "y", "dx", "dy", "score", "rival", "cover"]
NUMBERS += ["dudx", "dudy", "dvdx", "dvdy", "fit"]


def speckle(dx=0, dy=0):
    smooth = ndimage.gaussian_filter(noise("f4", size=(100, 120)), 1.5)
    return (128 + 1.5 * ndimage.shift(smooth, (dy, dx))).round().astype("u1")


@pytest.fixture
def pair():
    return [
        "shifts",
        saved("a.png", speckle()),
        saved("b.png", speckle(2.3, -1.6)),
        *GRID,
    ]


def test_a_known_shift(pair):
    result = clpix_json(*pair)
    centres = [(17.5 + 20 * i, 17.5 + 20 * j) for j in range(4) for i in range(5)]
    assert [(w["x"], w["y"]) for w in result["windows"]] == centres
    assert (result["grid"], result["input"]) == ([5, 4], "a.png")
    for window in result["windows"]:
        assert (window["dx"], window["dy"]) == pytest.approx((2.3, -1.6), abs=0.02)
        assert window["status"] == "ok" and window["score"] > window["rival"]
    lines = clpix(*pair, "--whole-pixels").stdout.splitlines()
    assert len(lines) == 20 and lines[0].startswith("x=17.5 y=17.5 dx=2 dy=-2 score=")


@pytest.mark.parametrize("rows, window", [(151, 32), (190, 16)])
def test_a_page_does_not_match_itself_upside_down(rows, window):
    page = data.page()[:rows]
    files = [saved("a.png", page), saved("b.png", page[::-1])]
    windows = clpix_json("shifts", *files, "--window", window)["windows"]
    assert np.mean([w["status"] == "ok" for w in windows]) <= 0.01


def test_windows_with_no_shift(pair):
    first = speckle()
    first[:36, :36] = 9
    first[70, 100] = 0
    write_tagged("a.tif", first, 0)
    mask = np.ones(first.shape, bool)
    mask[70, 10] = False
    words = ["shifts", "a.tif", *pair[2:], "--mask", saved("m.png", mask)]
    windows = clpix_json(*words, "--out", "f.csv")["windows"]
    assert [windows[i]["status"] for i in [0, 15, 19]] == ["flat", "invalid", "invalid"]
    assert windows[0]["dx"] is None and windows[19]["dy"] is None
    windows = clpix_json(*words, "--min-cover", 0.9)["windows"]
    assert windows[19]["status"] == "ok" and 0.9 < windows[19]["cover"] < 1
    assert windows[19]["dx"] == pytest.approx(2.3, abs=0.05)


def test_the_files_hold_what_the_json_does(pair):
    windows = clpix_json(*pair)["windows"]
    assert (
        clpix(*pair, "--out", "f.csv").stdout
        == clpix(*pair, "--out", "f.npy").stdout
        == ""
    )
    assert opened("f.npy").shape == (4, 5)
    table = np.genfromtxt("f.csv", None, delimiter=",", names=True, encoding="ascii")
    for field in [table, opened("f.npy").ravel()]:
        assert list(field["status"]) == [window["status"] for window in windows]
        for name in NUMBERS:
            expected = np.float32([window[name] for window in windows])
            np.testing.assert_array_equal(field[name].astype("f4"), expected)


def test_a_series_on_either_side(pair):
    saved("s.npy", np.stack([speckle(dx) for dx in range(3)]))
    words = [*GRID, "--whole-pixels", "--pages", "all", "--out"]
    clpix("shifts", "a.png", "s.npy", *words, "f.npy")
    assert (opened("f.npy")["dx"] == np.arange(3)[:, None, None]).all()
    clpix("shifts", "s.npy", "a.png", *words, "f.csv")
    table = np.genfromtxt("f.csv", None, delimiter=",", names=True, encoding="ascii")
    assert len(table) == 60 and (table["dx"] == -table["page"]).all()
    os.mkdir("in")
    saved("in/c.png", speckle(1))
    clpix("shifts", "a.png", "in", *words, "fields/*.npy")
    assert (opened("fields/c.npy")["dx"] == 1).all()


def test_a_region_keeps_its_place(pair):
    [window] = clpix_json(*pair, "--region", "50,30,40,40")["windows"]
    assert (window["x"], window["y"]) == (67.5, 47.5)


def test_drawing(pair):
    saved("b.png", speckle(4))
    assert "4 times as long" in clpix(*pair, "--draw", "arrows.png").stderr
    green = (opened("arrows.png") == (0, 255, 0)).all(axis=2)
    assert green[17:19, 19:33].any(axis=0).all() and not green[24:32].any()


def test_shapes_and_two_sides(pair):
    saved("b.png", ndimage.affine_transform(speckle(), np.diag([1, 1 / 1.04])))
    words = [*pair[:3], "--window", "30,20", "--search", "8,3", "--step", "40,35"]
    result = clpix_json(*words)
    assert result["grid"] == [2, 3]
    for window in result["windows"]:
        assert (window["x"] % 40, window["y"] % 35) == (22.5, 12.5)
        assert (window["dudx"], window["dvdy"]) == pytest.approx((0.04, 0), abs=0.002)
    rigid = clpix_json(*words, "--shape", "translation")["windows"][0]
    assert rigid["dudx"] is None and rigid["fit"] < result["windows"][0]["fit"]


def test_outliers_are_marked_or_filled(pair):
    second = speckle(2)
    second[22:72, 42:92] = speckle()[::-1, ::-1][:50, :50]
    saved("b.png", second)
    windows = clpix_json(*pair, "--draw", "marks.png")["windows"]
    outliers = [w for w in windows if w["status"] == "outlier"]
    magenta = (opened("marks.png") == (255, 0, 255)).all(axis=2)
    marked = [w for w in windows if magenta[int(w["y"]) :, int(w["x"]) :][:2, :2].any()]
    assert marked == outliers != []
    filled = [w for w in clpix_json(*pair, "--fill")["windows"] if w["status"] != "ok"]
    assert {w["status"] for w in filled} == {"filled"}
    assert [w["dx"] for w in filled] == pytest.approx([2] * len(filled), abs=0.5)


@pytest.mark.parametrize(
    "words, status, cause",
    [
        (["--out", "f.txt"], 2, ".csv or .npy"),
        (["--shape", "round"], 2, "affine"),
        (["--fill", "--whole-pixels"], 2, "excludes"),
        (["--draw", "a.png"], 1, "--force"),
        (["--mask", "small.png"], 1, "same size"),
        (["--region", "0,0,20,20"], 1, "fit"),
    ],
)
def test_wrong_calls(pair, words, status, cause):
    saved("small.png", noise())
    assert cause in clpix(*pair, *words, status=status).stderr
    assert sorted(os.listdir()) == ["a.png", "b.png", "small.png"]

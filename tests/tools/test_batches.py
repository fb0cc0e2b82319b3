"""Stacks and folders as the input, the reading options, and outputs that name an input."""

import json
import os
import pty
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import (
    assert_same,
    clpix,
    clpix_json,
    noise,
    opened,
    places,
    run,
    saved,
    write_tagged,
)


def frames(count=5):
    """The same part, one pixel further right in each."""
    stack = np.stack([noise(seed=seed) for seed in range(count)])
    for page, frame in enumerate(stack):
        frame[10:22, page : page + 12] = noise(size=(12, 12), seed=99)
    return stack


@pytest.fixture
def stack():
    tifffile.imwrite("s.tif", frames(), imagej=True)
    saved("t.png", noise(size=(12, 12), seed=99))
    return frames()


@pytest.fixture
def folder(stack):
    os.mkdir("in")
    for name, frame in zip(["f1.png", "f2.npy", "f10.tif"], stack):
        saved(f"in/{name}", frame)
    return ["in/f1.png", "in/f2.npy", "in/f10.tif"]


@pytest.mark.parametrize(
    "pages, chosen",
    [("all", np.s_[:]), ("1-3", np.s_[1:4]), ("3-", np.s_[3:]), ("2", 2)],
)
def test_a_stack_is_written_back_as_one(stack, pages, chosen):
    expected = np.clip(stack[chosen].astype(int) - 100, 0, 255).astype("u1")
    clpix("add", "s.tif", "out.tif", "--scalar", -100, "--pages", pages)
    assert_same(tifffile.imread("out.tif"), expected)
    clpix("add", saved("s.npy", stack), "out.npy", "--scalar", -100, "--pages", pages)
    assert_same(opened("out.npy"), expected)


@pytest.mark.parametrize(
    "words", [["minmax"], ["lbp", "--bins", 4], ["match", "t.png"]]
)
def test_each_page_gives_the_usual_object(stack, words):
    results = clpix_json(words[0], "s.tif", *words[1:], "--pages", "1-2")["results"]
    assert [(r["input"], r["page"]) for r in results] == [("s.tif", 1), ("s.tif", 2)]
    for result in results:
        alone = clpix_json(words[0], saved("a.png", stack[result["page"]]), *words[1:])
        for key in alone.keys() - {"input", "cache"}:
            assert result[key] == alone[key]


def test_matching_a_stack_prepares_the_templates_once(stack):
    words = ["--map", "map.npy", "--draw", "hits.tif", "--trace", "t.json"]
    lines = clpix("match", "s.tif", "t.png", "--pages", "all", *words).stdout
    assert lines == "".join(f"s.tif[{p}]: x={p} y=10 score=1 t.png\n" for p in range(5))
    assert opened("map.npy").shape == (5, 26, 42)
    assert tifffile.imread("hits.tif").shape == (5, 37, 53, 3)
    calls = [event["name"] for event in json.loads(Path("t.json").read_text())]
    assert (calls.count("Matcher"), calls.count("find")) == (1, 0)
    assert "find_each" in calls


def test_a_second_file_gives_its_page_or_serves_all(stack):
    halves = saved("h.npy", stack // 2)
    clpix("add", halves, "out.npy", "--image", halves, "--pages", "1-4")
    assert_same(opened("out.npy"), stack[1:] // 2 * 2)
    dark = saved("dark.png", stack[0] // 2)
    clpix("add", halves, "all.npy", "--image", dark, "--pages", "all")
    assert_same(opened("all.npy"), stack // 2 + stack[0] // 2)


def test_a_stack_that_fails_half_way_writes_nothing(stack):
    words = ["add", "s.tif", "out.tif", "--image", saved("short.npy", stack[:2])]
    result = clpix(*words, "--pages", "all", "--json", status=1)
    printed = json.loads(result.stdout)
    assert "no page 2" in result.stderr and not os.path.exists("out.tif")
    assert printed["outputs"] == [] and printed["failures"][0]["page"] == 2


@pytest.mark.parametrize(
    "line, status, cause",
    [
        ("minmax s.tif --pages 2-5", 1, "no page 5, only 0 to 4"),
        ("minmax s.tif --pages 3-1", 2, "rising"),
        ("minmax s.tif --pages first", 2, "such as 10-19"),
        ("minmax s.tif --region 1,2,3", 2, "such as 10,20,640,480"),
        ("minmax s.tif --region 1,2,0,4", 2, "such as 10,20,640,480"),
        ("minmax s.tif --nodata nothing", 2, "not a number"),
        ("gray s.tif out.png --pages all", 1, "cannot hold 5 pages"),
        ("gray in out.png", 2, "must be one too"),
        ("gray in out/*.webp", 2, "no format"),
        ("minmax empty", 1, "no pictures"),
        ("match - -", 2, "only one file"),
    ],
)
def test_wrong_parts(folder, line, status, cause):
    os.mkdir("empty")
    before = sorted(os.listdir())
    with open("t.png") as stdin:
        result = clpix(*line.split(), status=status, stdin=stdin)
    assert cause in result.stderr and result.stdout == ""
    assert sorted(os.listdir()) == before


def test_one_bad_file_does_not_stop_the_rest(folder):
    Path("in/f1a.png").write_bytes(Path("in/f1.png").read_bytes()[:99])
    saved("in/f3.png", noise(size=(5, 5)))
    for name in ["notes.txt", ".hidden.png"]:
        Path("in", name).write_text("P1 is a word")
    result = clpix("match", "in", "t.png", "--json", status=1)
    printed = json.loads(result.stdout)
    assert [r["input"] for r in printed["results"]] == folder
    assert [places(r) for r in printed["results"]] == [[(0, x, 10)] for x in range(3)]
    assert [f["input"] for f in printed["failures"]] == ["in/f1a.png", "in/f3.png"]
    for text in ["cut off", "larger than", "notes.txt", "2 of 5 files failed"]:
        assert text in result.stderr


def test_a_wrong_device_stops_a_folder_at_once(folder):
    result = clpix("minmax", "in", "--device", "none such", status=1)
    assert result.stderr.count("error") == 1


def test_the_outputs_of_a_folder(stack, folder):
    for name in ["f1.gif", "photo.jpg"]:
        Image.fromarray(stack[0]).save(f"in/{name}")
    result = clpix_json("add", "in", "out/new", "--scalar", 0)
    names = ["f1.gif.png", "f1.png", "f2.npy", "f10.tif", "photo.jpg"]
    assert result["outputs"] == [f"out/new/{name}" for name in names]
    assert_same(opened("out/new/f10.tif"), stack[2])
    clpix("lbp", "in", "codes")
    assert sorted(os.listdir("codes")) == sorted([*names[:-1], "photo.png"])
    clpix("match", "in", "t.png", "--map", "maps/*.npy", "--draw", "hits/*.png")
    assert opened("maps/f10.npy")[10, 2] == 1 and opened("hits/f2.png").ndim == 3


def test_a_folder_of_stacks_beside_a_folder_of_masks(stack):
    for name in ["in", "masks"]:
        os.mkdir(name)
    for name, x in [("a.npy", 3), ("b.npy", 40)]:
        saved(f"in/{name}", stack[:2])
        mask = np.zeros((37, 53), bool)
        mask[1, x] = True
        saved(f"masks/{name}", mask)
    results = clpix_json("minmax", "in", "--mask", "masks", "--pages", "all")["results"]
    expected = [stack[page, 1, x] for x in [3, 40] for page in [0, 1]]
    assert [result["min"] for result in results] == expected


def test_progress_counts_the_files(folder):
    os.mkfifo("mask.png")  # The first picture lasts until it is written.
    screen, terminal = pty.openpty()
    words = ["clpix", "minmax", "in", "--mask", "mask.png"]
    with subprocess.Popen(words, stderr=terminal, stdout=subprocess.PIPE) as process:
        shown = os.read(screen, 1000)
        Path("mask.png").write_bytes(Path("in/f1.png").read_bytes())
        assert process.communicate()[0].count(b"\n") == 6
    os.close(screen)
    os.close(terminal)
    assert b"1 of 3: f1.png [" in shown


def test_positions_in_a_region_are_those_of_the_whole(stack):
    image, region = saved("a.png", stack[4]), ["--region", "2,7,30,20"]
    assert places(clpix_json("match", image, "t.png", *region)) == [(0, 4, 10)]
    mask = np.zeros((37, 53), bool)
    mask[0, 0] = mask[9, 5] = True
    result = clpix_json("minmax", image, "--mask", saved("m.npy", mask), *region)
    assert result["min_at"] == result["max_at"] == [5, 9]


def test_band_and_gray_serve_the_templates_too():
    colour = noise(channels=3)
    gray = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    saved("a.png", colour)
    for pattern, words in [
        (colour, ["--band", 1]),
        (colour[..., 1], ["--band", 1]),
        (colour, ["--gray"]),
        (gray, ["--gray"]),
    ]:
        saved("t.png", pattern[5:15, 20:30])
        result = clpix("match", "a.png", "t.png", "--method", "sqdiff", *words)
        assert (result.stdout, result.stderr) == ("x=20 y=5 score=0 t.png\n", "")
    clpix("add", "a.png", "b.png", "--scalar", 0, "--gray")
    assert_same(opened("b.png"), gray)


def terrain():
    heights = np.float32(800) + noise("f4") / 4
    heights[:, :6] = -9999
    return heights


@pytest.mark.parametrize("absent", [-9999, np.nan, -3.4028234663852886e38])
def test_nodata_is_left_out_of_minmax(absent):
    write_tagged(
        "a.tif", np.where(terrain() < 0, np.float32(absent), terrain()), absent
    )
    result = clpix("minmax", "a.tif", "--json")
    assert json.loads(result.stdout)["min"] == terrain()[:, 6:].min()
    assert "nodata value" in result.stderr


@pytest.mark.parametrize("tag", ["-3.402823e+38", "-3.40282e+38", "-3.4028235e+38"])
@pytest.mark.parametrize("pixel", [np.finfo("f4").min, -3.40282e38])
def test_a_tag_with_few_digits_names_the_least_float(tag, pixel):
    write_tagged("a.tif", np.where(terrain() < 0, np.float32(pixel), terrain()), tag)
    assert clpix_json("minmax", "a.tif")["min"] == terrain()[:, 6:].min()


def test_the_nodata_option_overrides_the_tag():
    write_tagged("a.tif", terrain(), -9999)
    assert clpix_json("minmax", "a.tif", "--nodata", "none")["min"] == -9999
    result = clpix_json("minmax", "a.tif", "--nodata", float(terrain().max()))
    assert result["min"] == -9999 and result["max"] < terrain().max()
    result = clpix_json("minmax", saved("a.npy", terrain()), "--nodata", -9999)
    assert result["min"] == terrain()[:, 6:].min()


def tag_of(name):
    return tifffile.TiffFile(name).pages[-1].tags["GDAL_NODATA"].value


def test_add_leaves_nodata_and_its_tag():
    write_tagged("a.tif", np.stack([terrain()] * 2), -9999)
    clpix("add", "a.tif", "b.tif", "--scalar", 5, "--pages", "all")
    expected = np.where(terrain() < 0, terrain(), terrain() + 5)
    assert_same(tifffile.imread("b.tif")[1], expected)
    assert tag_of("b.tif") == "-9999"
    clpix(
        "add",
        saved("fives.npy", np.full((37, 53), 5, "f4")),
        "c.tif",
        "--image",
        "a.tif",
    )
    assert_same(tifffile.imread("c.tif"), expected)
    assert tag_of("c.tif") == "-9999"
    assert "only in a .tif" in clpix("add", "a.tif", "b.npy", "--scalar", 5).stderr


def test_a_valid_pixel_never_becomes_nodata():
    write_tagged("a.tif", np.uint8([[0, 9, 200]]), 0)
    clpix("add", "a.tif", "b.tif", "--scalar", -10)
    assert tifffile.imread("b.tif").tolist() == [[0, 1, 190]]
    write_tagged("c.tif", np.uint8([[[0, 0, 0], [0, 0, 2]]]), 0, photometric="rgb")
    clpix("gray", "c.tif", "d.tif")
    assert tifffile.imread("d.tif").tolist() == [[0, 1]]


def test_a_colour_is_nodata_only_if_every_channel_is():
    write_tagged("a.tif", np.uint8([[[0, 0, 0], [0, 0, 90]]]), 0, photometric="rgb")
    clpix("add", "a.tif", "b.tif", "--scalar", 1)
    assert tifffile.imread("b.tif").tolist() == [[[0, 0, 0], [1, 1, 91]]]
    clpix("gray", "b.tif", "c.tif")
    assert tag_of("c.tif") == "0"


def test_nodata_is_left_out_of_histograms():
    write_tagged("a.tif", terrain(), -9999)
    beside_codes = clpix_json("lbp", "a.tif", "codes.npy")["histogram"]
    expected = np.bincount(opened("codes.npy")[:, 7:].ravel(), minlength=256).tolist()
    assert beside_codes == clpix_json("lbp", "a.tif")["histogram"] == expected
    heights = noise("f4")
    heights[20, 30] = -9999
    write_tagged("a.tif", heights, -9999)
    counts = clpix_json("lbp", "a.tif", "--radius", 2.5)["histogram"]
    assert sum(counts) == heights.size - 7 * 7


def test_nodata_is_masked_in_a_template():
    pattern = noise()[5:25, 20:40].clip(1).copy()
    pattern[:, :8] = 0
    write_tagged("t.tif", pattern, 0)
    result = clpix("match", saved("a.png", noise().clip(1)), "t.tif")
    assert result.stdout == "x=20 y=5 score=1 t.tif\n"


def test_the_standard_input(stack):
    line = "cat s.tif | clpix match - t.png --pages 3; clpix match s.tif - < t.png"
    assert run("sh", "-c", line).stdout == (
        "-[3]: x=3 y=10 score=1 t.png\nx=0 y=10 score=1 -\n"
    )

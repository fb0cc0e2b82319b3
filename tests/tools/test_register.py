"""clpix register, and stacks and folders whose pictures are searched together."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from skimage import data
from support import run

PATH = [(0, 0), (1.3, -0.7), (-4, 6.5)]


@pytest.fixture
def film():
    scene = ndimage.gaussian_filter(data.gravel()[:180, :200] * 200.0, 1)
    frames = np.uint16([ndimage.shift(scene, at[::-1])[20:-20, 20:-20] for at in PATH])
    tifffile.imwrite("film.tif", frames, photometric="minisblack")
    return frames


def test_two_pictures(film):
    np.save("a.npy", film[0])
    np.save("b.npy", film[0, 3:, 70:])
    words = run("clpix", "register", "a.npy", "b.npy").stdout.split()
    assert [round(float(word[3:]), 1) for word in words[:2]] == [-70, -3] and words[
        -1
    ] == "ok"
    guessed = ["--guess", "-60,0", "--search", "10", "--pass-band", "1,4", "--json"]
    assert (
        json.loads(run("clpix", "register", "a.npy", "b.npy", *guessed).stdout)[
            "status"
        ]
        == "edge"
    )


def test_a_stack_is_steadied(film):
    run(
        "clpix",
        "register",
        "film.tif",
        "film.tif",
        "--out",
        "drift.csv",
        "--aligned",
        "steady.tif",
    )
    rows = list(csv.DictReader(Path("drift.csv").read_text().splitlines()))
    assert [(row["file"], row["page"], row["status"]) for row in rows] == [
        ("film.tif", str(page), "ok") for page in range(3)
    ]
    assert np.allclose(
        [(float(row["dx"]), float(row["dy"])) for row in rows], PATH, atol=0.02
    )
    steady = tifffile.imread("steady.tif").astype(int)
    assert steady.shape == film.shape and steady[2, -1, 0] == 0
    assert np.abs(steady - film[0])[:, 12:-12, 12:-12].max() < 200


def test_a_folder_goes_on_after_a_bad_file_and_gives_each_picture_its_own_hits(film):
    Path("in").mkdir()
    for name, frame in zip("acd", film):
        np.save(f"in/{name}.npy", frame)
    Path("in/b.png").write_text("no picture")
    np.save("in/e.npy", film[1, 5:])
    np.save("part.npy", film[0, 40:72, 50:82])
    for command in (["match", "--refine"], ["locate", "--top", "1"]):
        together = run(
            "clpix", *command, "in", "part.npy", status=1
        ).stdout.splitlines()
        alone = [
            run("clpix", *command, f"in/{name}.npy", "part.npy").stdout.strip()
            for name in "acde"
        ]
        assert [line.split(": ", 1)[1] for line in together] == alone
    assert (
        run("clpix", "register", "in/a.npy", "in", status=1).stdout.count(" ok\n") == 4
    )


def test_a_wrong_page_loses_no_earlier_shift(film):
    with tifffile.TiffWriter("mixed.tif") as file:
        for frame in (film[1], film[2], film[0, 1:]):
            file.write(frame, metadata=None)
    np.save("mask.npy", np.ones_like(film[0]))
    words = ["film.tif", "mixed.tif", "--mask", "mask.npy", "--out", "drift.csv"]
    assert "page 2" in run("clpix", "register", *words, status=1).stderr
    assert Path("drift.csv").read_text().count(",ok\n") == 2

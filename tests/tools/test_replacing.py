"""Without --force, no output replaces an input, and OUT replaces no file."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from support import assert_same, clpix, noise, opened, run, saved


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    for folder in ("photos", "masks", "."):
        Path(folder).mkdir(exist_ok=True)
        saved(f"{folder}/a.png", noise(size=(70, 70)))
        saved(f"{folder}/b.png", noise(size=(70, 70), seed=2))
    saved("t.png", noise(size=(70, 70))[:20, :20])
    saved("a.npy", noise(size=(70, 70)))
    tifffile.imwrite("h.tif", np.stack([noise("u2")] * 2), imagej=True)
    Path("link.png").symlink_to("a.png")
    Path("twin.png").hardlink_to("a.png")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "lbp photos/a.png photos/b.png",
        "gray a.png b.png",
        "add a.png b.png --scalar 1",
        "add h.tif h.tif --scalar -100 --pages all",
        "add photos photos --scalar 1",
        "add photos masks --scalar 1",
        "add a.png b.png --image b.png",
        "match photos t.png --draw photos",
        "match photos t.png --image-mask masks --draw masks",
        "match a.png t.png --draw link.png",
        "match a.png t.png --draw twin.png",
        "match - t.png --draw a.png",
        "match a.png t.png --draw t.png",
        "match a.npy t.png --map a.npy",
        "match a.png b.png --mask masks/a.png --map masks/a.png",
        "locate a.png t.png --draw ./photos/../a.png",
        "shifts a.png b.png --draw b.png",
        "shifts a.png a.npy --out a.npy",
    ],
)
def test_only_force_replaces(line):
    before = contents()
    with open("a.png") as stdin:
        assert "--force" in clpix(*line.split(), status=1, stdin=stdin).stderr
    assert contents() == before
    with open("a.png") as stdin:
        clpix(*line.split(), "--force", stdin=stdin)
    assert contents() != before


def test_a_flag_replaces_other_files():
    clpix("match", "a.png", "t.png", "--draw", "b.png", "--map", "a.npy")
    clpix("match", "photos", "t.png", "--draw", "masks")
    assert opened("b.png").shape == opened("masks/a.png").shape == (70, 70, 3)
    assert opened("a.npy").shape == (51, 51)


def test_a_forced_folder_is_changed_in_place():
    clpix("add", "photos", "photos", "--scalar", -50, "--force")
    assert_same(opened("photos/b.png"), opened("b.png").clip(50) - 50)


def test_a_bundle_replaces_only_a_bundle():
    Path("k.cl").write_text("kernel void k() {}")
    run("clprime", "build", "k.cl", "--cache-dir", "c")
    before = contents()
    message = run("clprime", "export", "a.png", "--cache-dir", "c", status=1).stderr
    assert "no bundle" in message and contents() == before
    for _ in range(2):
        run("clprime", "export", "fleet.bundle", "--cache-dir", "c")

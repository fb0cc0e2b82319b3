"""gray, add, minmax and lbp, and what all commands share."""

import os
import pty
import re
import resource
import shlex
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import assert_same, clpix, clpix_json, limit, noise, opened, saved

OPERATIONS = ["gray", "add", "minmax", "lbp", "match", "shifts", "locate"]


def test_gray_input_passes_through_with_a_note():
    assert "gray already" in clpix("gray", saved("a.npy", noise("u2")), "b.npy").stderr
    assert_same(opened("b.npy"), noise("u2"))


def test_a_file_can_replace_itself_in_silence():
    result = clpix("gray", saved("a.png", noise(channels=3)), "a.png", "--force")
    assert (result.stdout, result.stderr) == ("", "")
    assert_same(opened("a.png"), cv2.cvtColor(noise(channels=3), cv2.COLOR_RGB2GRAY))


@pytest.mark.parametrize(
    "words, added",
    [
        (["--scalar", "-40"], -40),
        (["--scalar=-40"], -40),
        (["--scalar", "-.5,+2.5, 3e9"], [0, 2, 255]),
    ],
)
def test_scalars_as_people_type_them(words, added):
    clpix("add", saved("a.png", noise(channels=3)), *words, "b.png")
    assert_same(
        opened("b.png"),
        np.clip(noise(channels=3).astype(int) + added, 0, 255).astype("u1"),
    )


def test_adding_with_alpha():
    rgba = noise(channels=4) // 2
    saved("a.png", rgba)
    saved("rgb.png", rgba[..., :3])
    for line, expected in [
        ("a.png --scalar 9", rgba + np.uint8([9, 9, 9, 0])),
        ("a.png --scalar 1,2,3", rgba + np.uint8([1, 2, 3, 0])),
        ("a.png --scalar 1,2,3,4", rgba + np.uint8([1, 2, 3, 4])),
        ("a.png --image rgb.png", rgba * np.uint8([2, 2, 2, 1])),
        ("rgb.png --image a.png", rgba[..., :3] * 2),
    ]:
        clpix("add", *line.split(), "b.png", "--force")
        assert_same(opened("b.png"), expected)


@pytest.mark.parametrize(
    "other, cause",
    [
        (noise(size=(5, 6)), "6x5"),
        (noise("u2"), "same depth"),
        (noise(channels=3), "clpix gray"),
    ],
)
def test_pictures_that_cannot_be_added(other, cause):
    message = clpix(
        "add",
        saved("a.npy", noise()),
        "c.npy",
        "--image",
        saved("b.npy", other),
        status=1,
    ).stderr
    assert "'a.npy'" in message and "'b.npy'" in message and cause in message
    assert sorted(os.listdir()) == ["a.npy", "b.npy"]


def test_minmax_as_text():
    saved("a.npy", np.float32([[np.nan, 0.1, 7], [-2.5, 123456792, -2.5]]))
    assert (
        clpix("minmax", "a.npy").stdout
        == "min -2.5 at x=0 y=1\nmax 123456792 at x=1 y=1\n"
    )
    mask = saved("m.npy", np.array([[1, 1, 1], [0, 0, 0]], bool))
    assert (
        clpix("minmax", "a.npy", "--mask", mask).stdout
        == "min 0.1 at x=1 y=0\nmax 7 at x=2 y=0\n"
    )


def test_minmax_json_without_finite_values():
    result = clpix_json("minmax", saved("a.npy", np.float32([[np.inf, -np.inf]])))
    assert (float(result["min"]), float(result["max"])) == (-np.inf, np.inf)
    result = clpix_json("minmax", saved("a.npy", np.float32([[np.nan]])))
    assert (
        result["found"] is False and result["min"] is None and result["max_at"] is None
    )


def test_minmax_of_colour_under_a_mask_from_a_paint_program():
    mask = np.zeros((37, 53, 4), "u1")
    mask[:20] = (0, 0, 0, 255)
    mask[20:] = (255, 255, 255, 0)
    mask[3, 4] = (0, 0, 1, 255)
    result = clpix_json(
        "minmax", saved("a.png", noise(channels=3)), "--mask", saved("m.png", mask)
    )
    assert result["min_at"] == result["max_at"] == [4, 3]
    assert result["min"] == cv2.cvtColor(noise(channels=3), cv2.COLOR_RGB2GRAY)[3, 4]


def test_lbp_cells():
    saved("a.png", noise(channels=3, size=(40, 60)))
    assert clpix("lbp", "a.png", "codes.png", "--mapping", "NRI-uniform").stdout == ""
    cells = [
        cell for row in np.vsplit(opened("codes.png"), 2) for cell in np.hsplit(row, 3)
    ]
    expected = np.array([np.bincount(cell.ravel(), minlength=59) for cell in cells])
    words = [
        "lbp",
        "a.png",
        "--points",
        8,
        "--radius",
        1,
        "--mapping",
        "nri_uniform",
        "--grid",
        "3x2",
    ]
    assert_same(np.loadtxt(clpix(*words).stdout.splitlines(), int), expected)
    np.testing.assert_allclose(
        clpix_json(*words, "--normalize")["histogram"],
        expected.ravel() / 400,
        rtol=1e-6,
    )


def test_plain_is_the_default_mapping():
    saved("a.png", noise())
    expected = clpix("lbp", "a.png", "--points", 8).stdout
    for name in "plain", "default":
        assert clpix("lbp", "a.png", "--mapping", name).stdout == expected


@pytest.mark.parametrize("output", ["var.npy", "var.tif"])
def test_lbp_variances(output):
    pixels = noise()
    words = ["lbp", saved("a.png", pixels), output, "--points", 4, "--mapping", "var"]
    assert "histogram" not in clpix_json(*words)
    around = np.pad(pixels, 1)
    samples = [around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]]
    expected = np.var(samples, axis=0)
    assert opened(output).dtype == np.float32
    np.testing.assert_allclose(
        opened(output), np.where(expected == 0, np.nan, expected), rtol=1e-5
    )


def test_wide_lbp_codes():
    flat = saved("a.png", np.full((9, 9), 7, "u1"))
    assert "histogram" not in clpix_json("lbp", flat, "codes.npy", "--points", 32)
    assert opened("codes.npy")[4, 4] == 2**32 - 1
    assert "bins" in clpix("lbp", flat, "--points", 32, status=1).stderr


@pytest.mark.parametrize(
    "line, cause",
    [
        ("gray deep.npy out.jpg", "cannot hold 16-bit"),
        ("add float.npy out.png --scalar 1", "cannot hold floating-point"),
        ("lbp deep.npy out.png --points 24", "cannot hold 32-bit"),
        ("lbp deep.npy out.jpg", "lossy"),
        ("lbp deep.npy out.png --mapping var", "use one of .tif, .npy"),
        ("match deep.npy deep.npy --draw out.pgm", "cannot hold colour"),
        (
            "match deep.npy deep.npy --draw out.png --map nowhere/map.npy",
            "folder does not exist",
        ),
        ("minmax deep.npy --max-pixels 1e3", "--max-pixels"),
        ("minmax missing.png", "'missing.png'"),
    ],
)
def test_files_are_refused_before_a_device_is_opened(line, cause):
    saved("deep.npy", noise("u2"))
    saved("float.npy", noise("f4"))
    result = clpix(
        *line.split(),
        "--json",
        "--device",
        "none such",
        status=1,
        **limit(resource.RLIMIT_AS, 200 << 20),
    )
    assert cause in result.stderr and result.stdout == ""
    assert sorted(os.listdir()) == ["deep.npy", "float.npy"]


@pytest.mark.parametrize(
    "line, hint",
    [
        ("", "name a command"),
        ("grey a.png b.png", "'grey'. The commands are devices, gray, add"),
        ("gray a.png", "OUT is required"),
        ("gray a.png b.png c.png", "unexpected argument 'c.png'"),
        ("gray a.png b.webp", "extension"),
        ("add a.png b.png", "--scalar or --image"),
        ("add a.png b.png --scalar 1 --image a.png", "excludes"),
        ("add a.png b.png --scalar 1,5", "2 values"),
        ("add a.png b.png --scalar ten", "'ten' is not a number"),
        (
            "lbp a.png --mapping unifrom",
            "'unifrom'. The choices are plain, default, ror",
        ),
        ("lbp a.png --mapping var", "name an OUT in .tif or .npy"),
        ("lbp a.png b.npy --mapping var --bins 4", "has no histogram"),
        ("lbp a.png --points 33", "the most is 32"),
        ("lbp a.png --radius 0", "above 0"),
        ("lbp a.png --radius 30000", "at most 20000"),
        ("lbp a.png --range 9,3", "rising"),
        ("lbp a.png --grid 4x", "such as 4x3"),
        ("match a.png", "TEMPLATE is required"),
        ("match a.png a.png --treshold 0.5", "unknown option '--treshold'"),
        ("match a.png a.png --method TM_CCOEF_NORMED", "'CCOEF_NORMED'. The choices"),
        ("match a.png a.png --threshold 0,8", "with a point"),
        ("match a.png a.png --overlap 30", "from 0 to 1"),
        ("match a.png a.png --min-cover 0", "above 0"),
        ("match a.png a.png --extent ful", "'ful'. The choices are valid, same, full"),
        ("match a.png a.png --top -1", "too small"),
        ("match a.png a.png --scratch-budget lots", "512M"),
        ("match a.png a.png --scratch-budget 0.5", "512M"),
        ("match a.png a.png --map b.png --draw ./b.png", "same file"),
    ],
)
def test_wrong_calls(line, hint):
    saved("a.png", noise())
    result = clpix(*line.split(), status=2)
    assert hint in result.stderr and "--help" in result.stderr and result.stdout == ""
    assert os.listdir() == ["a.png"]


@pytest.mark.parametrize("option", ["--device", "--cache-dir"])
def test_an_empty_value_is_a_wrong_call(option):
    assert "is empty" in clpix("devices", option, "", status=2).stderr


def test_a_grid_of_one_cell_asks_for_the_histogram():
    saved("a.png", noise())
    printed = clpix("lbp", "a.png", "b.png", "--grid", "1x1").stdout
    assert printed and printed == clpix("lbp", "a.png").stdout


@pytest.mark.parametrize("command", OPERATIONS)
def test_the_examples_in_the_help_run(command):
    examples = re.findall(
        r"^  (clpix .*)$", clpix(command, "--help").stdout, re.MULTILINE
    )
    assert examples
    for example in examples:
        for name in re.findall(r"\w+\.(?:png|jpg|tif)", example):
            saved(name, noise(channels=3))
        clpix(*shlex.split(example)[1:], "--force")


@pytest.mark.parametrize(
    "name, shown",
    [
        ('a "b"\\\n照片.png'.encode(), 'a "b"\\\n照片.png'),
        (b"caf\xe9.png", "caf\ufffd.png"),
    ],
)
def test_odd_names_stay_valid_json(name, shown):
    os.rename(saved("a.png", noise()), name)
    assert clpix_json("minmax", name)["input"] == shown


@pytest.mark.parametrize("pocl_cache", ["0", "1"])
def test_a_second_process_compiles_nothing(pocl_cache, monkeypatch):
    monkeypatch.setenv("POCL_CACHE_DIR", os.path.abspath("pocl"))
    monkeypatch.setenv("POCL_KERNEL_CACHE", pocl_cache)
    words = ["gray", saved("a.png", noise(channels=3)), "b.png", "--cache-dir", "fresh"]
    first, second = (clpix_json(*words, "--force")["cache"] for _ in range(2))
    assert first["compiled"] > 0 == first["loaded"] == first["driver_cached"]
    assert second["compiled"] == 0
    assert second["loaded"] + second["driver_cached"] == first["compiled"]


def test_progress_on_a_terminal_and_nothing_left_after_a_signal():
    os.mkfifo("slow.png")  # Reading it lasts until the process is stopped.
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        ["clpix", "gray", "slow.png", "out.png"], stderr=terminal
    ) as process:
        os.close(terminal)
        shown = os.read(screen, 1000)
        process.send_signal(signal.SIGTERM)
    os.close(screen)
    assert b"reading slow.png" in shown
    assert process.returncode == -signal.SIGTERM and os.listdir() == ["slow.png"]


def test_a_full_standard_output_is_a_failure():
    with Path("/dev/full").open("w") as full:
        words = ["clpix", "minmax", saved("a.png", noise())]
        result = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, check=False)
    assert result.returncode == 1 and b"standard output" in result.stderr

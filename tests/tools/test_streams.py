"""The standard streams: closed, piped, or on a terminal."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from support import assert_same, clpix, noise, opened, run, saved


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_an_output_never_takes_the_place_of_a_closed_stream(closed):
    saved("x.png", noise())
    run("sh", "-c", f"clpix gray x.png x.png --force --verbose {closed}")
    assert_same(opened("x.png"), noise())


def test_a_result_for_a_closed_stdout_is_a_failure_and_spoils_no_file():
    saved("x.png", noise())
    result = run("sh", "-c", "clpix gray x.png x.png --force --json >&-", status=1)
    assert "standard output" in result.stderr
    assert_same(opened("x.png"), noise())


def test_a_bundle_is_the_same_with_every_stream_closed():
    Path("a.cl").write_text("kernel void a(global int* p) { *p = 1; }")
    run("sh", "-c", "clprime build a.cl --cache-dir c --verbose <&- 2>&-")
    run("clprime", "verify", "--cache-dir", "c")
    run("clprime", "export", "open.bundle", "--cache-dir", "c")
    run("sh", "-c", "clprime export closed.bundle --cache-dir c <&- >&- 2>&-", status=1)
    assert Path("closed.bundle").read_bytes() == Path("open.bundle").read_bytes()


@pytest.mark.parametrize("pages", [1, 3])
def test_a_tiff_into_a_pipe(pages):
    pixels = np.stack([noise("u2", seed=seed) for seed in range(pages)])
    saved("a.npy", pixels)
    Path("out.tif").symlink_to("/dev/stdout")
    run("sh", "-c", "clpix add a.npy out.tif --scalar 0 --pages all | cat > got.tif")
    assert_same(tifffile.imread("got.tif"), pixels.squeeze())


@pytest.mark.parametrize(
    "line, status",
    [
        ("match in NAME", 0),
        ("match in NAME --json", 0),
        ("gray NAME NAME --force", 0),
        ("minmax NAME.missing", 1),
        ("gray NAME NAME/a.png", 1),
        ("minmax NAME NAME", 2),
    ],
)
def test_control_characters_in_a_name_are_spelled_out(line, status):
    Path("in").mkdir()
    name = saved("in/a\x1b[2J\r\n\x7f\x9b照.png", noise())
    result = clpix(
        *[word.replace("NAME", name) for word in line.split()], status=status
    )
    shown = result.stdout + result.stderr
    assert re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", shown) is None
    assert r"[2J\r\n" in shown and "照" in shown
    if "--json" in line:
        assert json.loads(shown)["results"][0]["input"] == name


def test_a_long_json_list_takes_little_more_memory_than_text():
    """A tree of the 200,000 hits would take 80 MB."""
    pixels = noise(size=(460, 460))
    words = [saved("a.png", pixels), saved("t.png", pixels[:8, :8])]

    def peak_kib(*more):
        line = ["clpix", "match", *words, "--top", "0", "--overlap", "1", *more]
        with open("out", "w") as out, subprocess.Popen(line, stdout=out) as process:
            return os.wait4(process.pid, 0)[2].ru_maxrss

    peak_kib()  # It may have to compile.
    text, listed = peak_kib(), peak_kib("--json")
    assert len(json.loads(Path("out").read_text())["matches"]) == 453 * 453
    assert listed < text + 20_000 or "CLPIX_TEST_SANITIZED" in os.environ

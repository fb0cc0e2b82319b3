"""The standard streams: closed, piped, or on a terminal."""

from pathlib import Path

import pytest
from support import assert_same, noise, opened, run, saved


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_an_output_never_takes_the_place_of_a_closed_stream(closed):
    saved("x.png", noise())
    run("sh", "-c", f"clpix gray x.png x.png --verbose {closed}")
    assert_same(opened("x.png"), noise())


def test_a_result_for_a_closed_stdout_is_a_failure_and_spoils_no_file():
    saved("x.png", noise())
    result = run("sh", "-c", "clpix gray x.png x.png --json >&-", status=1)
    assert "standard output" in result.stderr
    assert_same(opened("x.png"), noise())


def test_a_bundle_is_the_same_with_every_stream_closed():
    Path("a.cl").write_text("kernel void a(global int* p) { *p = 1; }")
    run("sh", "-c", "clprime build a.cl --cache-dir c --verbose <&- 2>&-")
    run("clprime", "verify", "--cache-dir", "c")
    run("clprime", "export", "open.bundle", "--cache-dir", "c")
    run("sh", "-c", "clprime export closed.bundle --cache-dir c <&- >&- 2>&-", status=1)
    assert Path("closed.bundle").read_bytes() == Path("open.bundle").read_bytes()

"""--trace and CLPIX_TRACE: one valid file, on one clock."""

import json
import os
from pathlib import Path

import pytest
from support import clpix, noise, run, saved


def slices(name="t.json"):
    return [e for e in json.loads(Path(name).read_text()) if e["ph"] == "X"]


def of(category, name="t.json"):
    return [event for event in slices(name) if event["cat"] == category]


def end(event):
    return event["ts"] + event["dur"]


def within(inner, outer):
    rounding = 0.01
    return outer["ts"] <= inner["ts"] + rounding and end(inner) <= end(outer) + rounding


def test_compiles_then_loads(monkeypatch):
    monkeypatch.setenv("POCL_CACHE_DIR", os.path.abspath("pocl"))
    words = ["gray", saved("a.png", noise(channels=3)), "b.png", "--trace", "t.json"]
    clpix(*words, "--cache-dir", "fresh")
    assert of("compile") and not of("cache load")
    assert "is being compiled" in Path("t.json").read_text()
    clpix(*words, "--cache-dir", "fresh", "--force")
    assert of("cache load") and not of("compile")


def test_the_device_shares_the_clock_of_the_host():
    pixels = noise(size=(300, 400))
    odd = os.fsdecode(b'"\\\t\xe9.png')
    os.rename(saved("a.png", pixels), odd)
    clpix("match", odd, saved("t.png", pixels[:40, :40]), "--trace", "t.json")
    [tool] = of("tool")
    assert all(within(event, tool) for event in slices())
    [find] = [call for call in of("call") if call["name"] == "find"]
    # It blocks, so whatever starts during it ends during it, and nothing comes later.
    kernels = [kernel for kernel in of("kernel") if kernel["ts"] >= find["ts"]]
    assert kernels and all(end(kernel) <= end(find) + 1000 for kernel in kernels)
    assert of("transfer") and "not timed" not in Path("t.json").read_text()
    assert {kernel["tid"] for kernel in kernels}.isdisjoint({find["tid"]})

    # A viewer needs the slices of a track to nest.
    for a in slices():
        for b in slices():
            if a["tid"] == b["tid"] and a["ts"] < b["ts"] < end(a) - 0.01:
                assert within(b, a)


def test_any_program_that_links_the_library():
    run("example_c_api")
    assert os.listdir() == []
    run("example_c_api", env=os.environ | {"CLPIX_TRACE": "t.json"})
    assert of("call") and of("cache load") + of("compile")
    # The example's own queue has no profiling.
    [gray] = [kernel for kernel in of("kernel") if kernel["name"].startswith("gray")]
    assert "not timed" in gray["name"]


def test_the_workers_of_clprime_share_the_file():
    for name in "ab":
        Path(f"{name}.cl").write_text(
            f"kernel void {name}(global int* p) {{ *p = 1; }}"
        )
    words = ["build", "a.cl", "b.cl", "-j", 2, "--cache-dir", "fresh"]
    run("clprime", *words, "--trace", "t.json")
    names = sorted(event["name"] for event in of("compile"))
    assert names == ["compile: a.cl", "compile: b.cl"]
    assert all(within(event, of("tool")[0]) for event in of("compile"))


@pytest.mark.parametrize(
    "path, status, cause",
    [("a.png", 2, "does not end in .json"), ("no/t.json", 1, "cannot write the trace")],
)
def test_a_bad_name(path, status, cause):
    before = Path(saved("a.png", noise())).read_bytes()
    assert cause in clpix("minmax", "a.png", "--trace", path, status=status).stderr
    assert Path("a.png").read_bytes() == before


def test_a_failure_leaves_a_whole_trace():
    clpix("minmax", "missing.png", "--trace", "t.json", status=1)
    assert of("tool")[0]["name"] == "clpix minmax"

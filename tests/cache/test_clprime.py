"""clprime, as its users call it."""

import json
import os
import shutil
from pathlib import Path

import pytest

KERNEL = "kernel void fill(global int* out) { out[get_global_id(0)] = VALUE; }\n"
BUILD = ["build", "fill.cl", "--options", "-DVALUE=1"]


@pytest.fixture
def clprime(run, tmp_path):
    (tmp_path / "fill.cl").write_text(KERNEL)

    def report(*arguments, **settings):
        return json.loads(run("clprime", *arguments, "--json", **settings).stdout)

    return report


def test_build_compiles_once_and_lists_its_entry(clprime, run, tmp_path):
    assert clprime("list")["entries"] == []
    assert clprime(*BUILD)["cache"] == {"compiled": 1, "loaded": 0}
    assert "1 program, 0 compiled, 1 already cached" in run("clprime", *BUILD).stdout
    (entry,) = clprime("list")["entries"]
    assert (entry["name"], entry["options"], entry["misfit"]) == (
        "fill.cl",
        "-DVALUE=1",
        None,
    )
    assert entry["bytes"] == (tmp_path / "cache" / entry["file"]).stat().st_size
    assert "fill.cl -DVALUE=1" in run("clprime", "list").stdout


def test_launch_sizes_for_pocl_are_added_to_an_entry(clprime, tmp_path):
    pocl = ["--device", "Portable Computing Language"]

    def stored(**variables):
        variables["POCL_CACHE_DIR"] = tmp_path / "pocl"
        clprime(*BUILD, *pocl, **variables)
        (entry,) = (tmp_path / "cache").glob("*.program")
        return entry.read_bytes()

    assert b"16-16-1" not in stored()
    assert b"16-16-1" in stored(POCL_BINARY_SPECIALIZE_WG="16-16-1-goffs0")
    assert clprime(*BUILD, *pocl)["cache"]["compiled"] == 0


def test_includes_are_found_beside_the_file_and_edits_are_explained(
    clprime, run, tmp_path
):
    (tmp_path / "核").mkdir()
    (tmp_path / "核/fill.cl").write_text('#include "value.h"\n' + KERNEL)
    (tmp_path / "核/value.h").write_text("#define VALUE 1")
    assert clprime("build", "核/fill.cl")["cache"]["compiled"] == 1
    (tmp_path / "核/value.h").write_text("#define VALUE 2")
    assert (
        "included files changed" in run("clprime", "build", "核/fill.cl", "-v").stderr
    )


def test_one_bad_file_does_not_stop_the_others(clprime, run, tmp_path):
    (tmp_path / "bad.cl").write_text(KERNEL.replace("VALUE", "no_such_name"))
    result = run("clprime", *BUILD[:2], "bad.cl", *BUILD[2:], "--json", status=1)
    assert "bad.cl" in result.stderr
    assert "no_such_name" in result.stderr
    assert json.loads(result.stdout)["devices"][0]["failed"] == 1
    assert [entry["name"] for entry in clprime("list")["entries"]] == ["fill.cl"]


def test_all_devices_are_primed(clprime):
    two = {"POCL_DEVICES": "pthread basic"}
    devices = clprime(*BUILD, "--all-devices", **two)["devices"]
    assert len(devices) >= 2
    for device in devices:
        assert (
            clprime(*BUILD, "--device", device["index"], **two)["cache"]["loaded"] == 1
        )


def test_operations_are_chosen_by_name_and_shared_among_workers(clprime):
    (device,) = clprime("--ops", "Gray", "--jobs", 3)["devices"]
    entries = clprime("list")["entries"]
    assert device["compiled"] == device["programs"] == len(entries) > 1
    assert all("gray" in entry["name"] and entry["primed"] for entry in entries)
    assert clprime("--ops", "grayscale,gray")["cache"] == {
        "compiled": 0,
        "loaded": len(entries),
    }


def test_verify_finds_damage_and_prune_removes_it(clprime, run, tmp_path):
    clprime(*BUILD)
    assert clprime("verify")["damaged"] == clprime("prune")["removed"] == 0
    (entry,) = tmp_path.glob("cache/*")
    entry.write_bytes(entry.read_bytes()[:-1])
    assert f"{entry} is damaged" in run("clprime", "verify", status=1).stderr
    assert clprime("prune")["removed"] == 1
    assert clprime("verify")["entries"] == []


@pytest.mark.parametrize(
    ("keeps", "removes"),
    [("--max-size=1G", "--max-size=0"), ("--unused-days=100000", "--unused-days=30")],
)
def test_prune_by_size_and_age(clprime, tmp_path, keeps, removes):
    clprime(*BUILD)
    os.utime(next(tmp_path.glob("cache/*")), (1e9, 1e9))
    assert clprime("prune", keeps)["removed"] == 0
    assert clprime("prune", removes)["removed"] == 1


def test_a_bundle_primes_another_machine_or_says_why_not(clprime, run, tmp_path):
    clprime(*BUILD)
    clprime("export", "fleet 1.bundle")
    shutil.rmtree(tmp_path / "cache")
    other = {"AMD_OCL_BUILD_OPTIONS": "-O0"}
    said = run("clprime", "import", "fleet 1.bundle", **other).stderr
    assert "fill.cl" in said
    assert 'AMD_OCL_BUILD_OPTIONS changed from nothing to "-O0"' in said
    assert clprime("prune", "--misfits")["removed"] == 0
    assert clprime("prune", "--misfits", **other)["removed"] == 1

    # As when a container image is built, with no driver at hand.
    (tmp_path / "no drivers").mkdir()
    bare = {"OCL_ICD_VENDORS": tmp_path / "no drivers"}
    assert (
        clprime("import", "fleet 1.bundle", "--cache-dir", "system", **bare)["misfits"]
        == 1
    )
    assert clprime(*BUILD)["cache"] == {"compiled": 0, "loaded": 1}
    assert "no OpenCL device" in run("clprime", status=1, **bare).stderr
    assert (
        "no OpenCL device"
        in run("clprime", "prune", "--misfits", status=1, **bare).stderr
    )


def test_programs_for_rusticl_come_with_a_caveat(clprime, run):
    caveat = "rusticl compiles a stored program again"
    clprime(*BUILD, "--device", "portable")
    assert caveat not in run("clprime", "export", "bundle").stderr
    with_rusticl = Path(__file__).parents[1] / "released/fleet.bundle"
    assert run("clprime", "import", with_rusticl).stderr.count(caveat) == 1
    assert run("clprime", "export", "bundle").stderr.count(caveat) == 1


def test_a_limit_that_is_too_small_fails_the_priming(clprime, run, tmp_path):
    clprime(*BUILD)
    limit = clprime("list")["bytes"] * 3 // 2
    (tmp_path / "other.cl").write_text(KERNEL + "\n")
    result = run(
        "clprime",
        *BUILD[:2],
        "other.cl",
        *BUILD[2:],
        status=1,
        CLPIX_CACHE_MAX_SIZE=limit,
    )
    assert "size limit" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--ops", "minmx"], 2, "'minmx'. The choices are"),
        (["--ops=gray", "list"], 2, "--ops"),
        (["--all-devices", "--device", "0"], 2, "either"),
        (["lsit"], 2, "'lsit'. The commands are build, list"),
        (["build"], 2, "required"),
        (["prune", "--max-size", "big"], 2, "big"),
        (["--device", "no such card"], 1, "no such card"),
        (["build", "absent.cl"], 1, "absent.cl"),
        (["build", "."], 1, "folder"),
        (["build", "fill.cl", "--options=-cl-kernel-arg-info"], 1, "cannot be cached"),
        (["--cache-dir", "fill.cl"], 1, "Not a directory"),
        (["import", "fill.cl"], 1, "not a clpix bundle"),
        (["import", "absent"], 1, "absent"),
        (["export", "bundle"], 1, "nothing to export"),
    ],
)
@pytest.mark.usefixtures("clprime")
def test_errors_name_their_cause_once(run, arguments, status, cause):
    said = run("clprime", *arguments, status=status).stderr
    assert cause in said
    assert said.count("error:") == 1

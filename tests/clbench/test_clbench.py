"""clbench and the peers script as a user runs them, on small images. No test depends on a time."""

import json
import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from skimage import data

CLBENCH = os.environ["CLBENCH"]
PEERS = Path(__file__).parents[2] / "tools" / "peers" / "peers.py"
CORE = {
    "copy": "gray16",
    "gray": "bgr8",
    "lbp": "gray8",
    "lbp-circular": "gray8",
    "add": "gray16",
    "minmax": "gray16",
    "match-large": "gray16",
    "match-16": "gray8",
    "match-64": "gray8",
    "match-128": "gray8",
    "lbp-small": "bgr8",
}


def run(words, *more, status=0, **environment):
    command = [CLBENCH, *words.split(), *map(str, more)]
    if "--time" not in command:
        command += ["--time", "0.001"]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | environment,
    )
    assert done.returncode == status, done.stderr
    return done


def report(words, *more, **options):
    return json.loads(run("--json " + words, *more, **options).stdout)


def by_name(entries):
    return {entry["name"]: entry for entry in entries}


def test_core_cases_are_verified_and_described():
    result = report("--case core --size 301x200")
    assert result["device"]["name"] and result["device"]["driver"] and result["version"]
    assert result["failed"] == result["skipped"] == []
    cases = by_name(result["cases"])
    assert {name: case["format"] for name, case in cases.items()} == CORE
    for case in cases.values():
        assert case["verified"] and case["size"] == [301, 200] and case["samples"] >= 3
        assert 0 < case["min_ms"] <= case["median_ms"] and case["spread_ms"] >= 0
        assert case["reliable"] == (case["spread_ms"] <= 0.2 * case["median_ms"])
        assert case["device_ms"] == pytest.approx(sum(k["ms"] for k in case["kernels"]))

    gray = cases["gray"]
    assert gray["gb_per_s"] == pytest.approx(301 * 200 * 4 / gray["median_ms"] / 1e6)
    assert result["copy_gb_per_s"] == pytest.approx(cases["copy"]["gb_per_s"])
    ceiling = result["ceiling_gb_per_s"]
    assert ceiling >= result["copy_gb_per_s"]
    assert gray["ceiling_share"] == pytest.approx(gray["gb_per_s"] / ceiling)
    assert gray["upload_ms"] > 0 and gray["download_ms"] > 0
    assert gray["peak_device_bytes"] >= 301 * 200 * 4
    assert cases["match-16"]["template"] == [16, 16]
    assert cases["match-large"]["template"] == [151, 100]


def test_other_groups_and_their_comparisons():
    groups = "add,minmax host templates photographs streaming boost-add boost-minmax"
    result = report("--size 140x130 --case " + groups)
    assert result["failed"] == result["skipped"] == []
    cases = by_name(result["cases"])
    assert {"add-host", "add-pinned", "find-64", "stream-25000"} <= set(cases)
    against = [entry["to"] for entry in result["comparisons"]]
    assert against == ["templates-apart", "stream-8000", "boost-add", "boost-minmax"]
    for entry in result["comparisons"]:
        times = [cases[entry[side]]["median_ms"] for side in ("of", "to")]
        assert entry["ratio"] == pytest.approx(times[0] / times[1])


def test_clfft_is_checked_or_left_out_with_a_reason():
    result = report("--size 60x50 --template-size 12x9 --case match-16-clfft clfft-64")
    assert len(result["cases"] + result["skipped"]) == 2
    assert all(entry["reason"] for entry in result["skipped"])
    if result["device"]["driver"].startswith("3.1"):  # PoCL 3.1, where clFFT is right.
        assert result["skipped"] == []
        assert 0 <= result["cases"][0]["error"] < 1e-3


def test_a_wrong_result_is_reported_and_not_timed():
    names = [
        "gray",
        "add",
        "lbp",
        "lbp-circular",
        "match-16",
        "gray-host",
        "add-pinned",
    ]
    preload = f"{os.environ.get('LD_PRELOAD', '')} {os.environ['LOSE_KERNELS']}"
    done = run("--json --size 99x70 --case copy", *names, status=1, LD_PRELOAD=preload)
    result = json.loads(done.stdout)
    assert list(by_name(result["cases"])) == ["copy"]
    assert list(by_name(result["failed"])) == names
    assert "ceiling_gb_per_s" not in result and "failed" in result["conclusions"][-1]
    for entry in result["failed"]:
        assert "wrong result" in entry["reason"] and "median_ms" not in entry
        assert f"{entry['name']}: wrong result" in done.stderr


def test_a_small_device_gets_smaller_cases_and_is_told():
    words = "--case add --size 2000x1000 --max-memory 2M"
    (case,) = report(words)["cases"]
    assert (case["scaled_from"], case["size"]) == ([2000, 1000], [1000, 500])
    assert "scaled down from 2000x1000" in run(words).stdout


def test_the_users_pictures(tmp_path):
    photo, part = tmp_path / "a photo.png", tmp_path / "part.png"
    Image.fromarray(data.astronaut()[:200, :333]).save(photo)
    Image.fromarray(data.astronaut()[90:130, 180:230]).save(part)
    result = report("--case core find-64 boost-add --image", photo, "--template", part)
    cases = by_name(result["cases"])
    assert set(cases) == {*CORE, "find-64"}
    assert all(case["size"] == [333, 200] for case in cases.values())
    assert (cases["gray"]["format"], cases["add"]["format"]) == ("rgb8", "gray8")
    assert cases["match-64"]["template"] == [50, 40]
    assert "u16" in by_name(result["skipped"])["boost-add"]["reason"]

    assert "larger" in run("--image", part, "--template", photo, status=2).stderr
    assert "missing.png" in run("--image", tmp_path / "missing.png", status=1).stderr


def test_settings_are_tried_in_turn_and_kernels_shown():
    words = "--case add --size 99x70 --set gpu_shapes=0,1 --set group_size=64"
    result = report(words)
    assert [case["settings"] for case in result["cases"]] == [
        {"gpu_shapes": 0},
        {"gpu_shapes": 1},
    ]
    assert result["tuning"]["group_size"] == 64
    kernel = result["cases"][0]["kernels"][0]["name"]
    assert kernel in run(words + " --profile").stdout
    assert kernel not in run(words).stdout


def test_worth_compares_with_checked_host_code():
    result = report("--worth --size 130x130")
    assert result["cases"] == []
    assert list(by_name(result["worth"])) == [
        "gray",
        "add",
        "minmax",
        "lbp",
        "match-16",
    ]
    for entry in result["worth"]:
        assert entry["side"] == 128
        for gain in (entry[place] for place in ("on_device", "pinned", "ordinary")):
            assert gain["pays_from"] in ((64, 128) if gain["gain"] > 1 else (None,))


def test_startup_reaches_each_cache_state_and_leaves_nothing(tmp_path):
    startup = report("--startup --size 40x40 --template-size 3", TMPDIR=str(tmp_path))[
        "startup"
    ]
    states = {state["cached"]: state for state in startup["states"]}
    assert list(states) == ["nothing", "driver", "bundle", "both"]
    programs = states["nothing"]["compiled"]
    assert programs > 0
    assert states["bundle"]["loaded"] == programs
    assert states["driver"]["compiled"] + states["driver"]["driver_cached"] == programs
    assert states["both"]["loaded"] + states["both"]["driver_cached"] == programs
    series = startup["series"]
    assert [run["compiled"] for run in series["with"]] == [programs] + [0] * 11
    assert [run["compiled"] for run in series["without"]] == [programs] * 12
    assert series["wiped"][2]["loaded"] == programs
    assert all(run["processor_ms"] > 0 for runs in series.values() for run in runs)
    assert list(startup["cold"]) == ["match-large", "find-64", "lbp-small"]
    assert all(
        run["compiled"] > 0 and not run["loaded"] for run in startup["cold"].values()
    )
    assert list(tmp_path.glob("clbench*")) == []


def test_check_takes_each_path():
    paths = report("--check --case add")["check"]
    changed = [name for path in paths for name in path["settings"]]
    assert not paths[0]["settings"] and {"zero_copy", "gpu_shapes"} <= set(changed)
    assert all(path["cases"] > 1 and not path["failures"] for path in paths)
    assert "minmax" in run("--check --case copy", status=2).stderr


def test_check_passes_every_operation_and_reaches_the_bounds():
    assert "PASSED" in run("--check --set gpu_shapes=0").stdout
    preload = f"{os.environ.get('LD_PRELOAD', '')} {os.environ['LOSE_KERNELS']}"
    faulty = {"LD_PRELOAD": preload, "LOSE_ONLY": "bound_finely"}
    verdict = run("--check --case bounds --set gpu_shapes=0", status=1, **faulty).stdout
    assert "bound_finely" in verdict


def test_check_names_the_kernel_and_keeps_the_setting_that_avoids_it(tmp_path):
    preload = f"{os.environ.get('LD_PRELOAD', '')} {os.environ['LOSE_KERNELS']}"
    faulty = {"LD_PRELOAD": preload, "LOSE_ONLY": "add_scalar"}
    verdict = run("--check --case add", status=1, **faulty).stdout
    assert "add_scalar\n" in verdict and "FAILED" in verdict
    assert re.search("It is right with (gpu_shapes=1|the settings in force)", verdict)

    own = {"CLPIX_CACHE_DIR": str(tmp_path)}
    run("--check --case add --set gpu_shapes=0 --save", status=1, **faulty, **own)
    assert not list(tmp_path.glob("*.settings"))
    kept = run("--check --case add --set gpu_shapes=1 --save", **faulty, **own)
    assert "PASSED" in kept.stdout and "gpu_shapes=1" in run("--list", **own).stdout


@pytest.fixture(scope="module")
def sweep():
    return report("--sweep --size 162x210")["sweep"]


def test_sweep_covers_shifts(sweep):
    shifts = sweep["shifts"]
    assert {8, 9, 33, 127, 128} <= {entry["window"] for entry in shifts["windows"]}
    assert {2, 3, 33, 64} <= {entry["margin"] for entry in shifts["margins"]}
    assert [entry["count"] for entry in shifts["counts"]] == [7, 70]
    few, many = shifts["counts"]
    products = 70 * 32**2 * 33**2
    assert many["ps_per_product"] == pytest.approx(1e9 * many["median_ms"] / products)

    def exceeds(limit, slow, fast, *keys):
        is_reliable = slow["reliable"] and fast["reliable"]
        return is_reliable and all(slow[key] > limit * fast[key] for key in keys)

    steep = [
        exceeds(2, *pair, "median_ms", "ps_per_product")
        for series in (shifts["windows"], shifts["margins"])
        for pair in (*pairwise(series), *pairwise(series[::-1]))
    ]
    assert sum(steep) == sum("margin" in cliff for cliff in sweep["cliffs"])
    named = any("grid" in cliff for cliff in sweep["cliffs"])
    assert named == exceeds(11, many, few, "median_ms")


def test_sweep_varies_the_type_and_size_of_windows_together(sweep):
    types = sweep["shifts"]["types"]
    kinds = ["u8", "u16", "f32", "u8 with holes"]
    assert [(entry["window"], entry["pixels"]) for entry in types] == [
        (window, kind) for window in (32, 64) for kind in kinds
    ]
    steep = [e["reliable"] and e["slowdown"] > 2 * e["work"] for e in types]
    assert sum(steep) == sum("plain u8" in cliff for cliff in sweep["cliffs"])


def test_sweep_covers_types_colour_masks_and_circles(sweep):
    variants = {(entry["name"], entry["change"]): entry for entry in sweep["variants"]}
    changes = {change for name, change in variants if name == "match-64-fft"}
    assert changes == {"gray16", "gray32f", "bgr8", "a mask"}
    assert variants["lbp-8-2", "P=24, R=3"]["work"] == 3
    slow = [e["reliable"] and e["slowdown"] > 2 * e["work"] for e in variants.values()]
    assert sum(slow) == sum("for its work" in cliff for cliff in sweep["cliffs"])


def test_sweep_covers_sides_widths_and_offsets(sweep):
    assert [entry["side"] for entry in sweep["sides"]][::12] == [3, 20]
    assert {"direct_ms", "fused_ms"} <= set(sweep["sides"][0])
    layouts = {
        (e["width"], e["offset"]) for e in sweep["layouts"] if e["name"] == "gray"
    }
    assert {(162, 0), (161, 0), (162, 1)} <= layouts
    slow = [
        entry
        for entry in sweep["layouts"]
        if entry["slowdown"] > 2 and entry["reliable"]
    ]
    assert len(slow) == sum("offset" in cliff for cliff in sweep["cliffs"])


def test_tuning_is_saved_for_later_runs(tmp_path):
    run("--case minmax --size 99x70")
    cache = shutil.copytree(os.environ["CLPIX_CACHE_DIR"], tmp_path / "cache")
    words = "--case minmax --size 99x70 --cache-dir"
    tuned = report("--tune " + words, cache)["tuned"]
    assert tuned and all(entry["refused"] == [] for entry in tuned)
    later = report(words, cache)["tuning"]
    assert all(later[entry["name"]] == entry["after"] for entry in tuned)


def test_text_names_every_case_and_setting():
    listing = run("--list").stdout
    assert all(f" {name} " in listing for name in CORE) and "gpu_shapes=" in listing
    text = run("--case add --worth --sweep --size 64").stdout
    assert all(part in text for part in ("64x64 gray16", "worth it", "Odd widths"))
    assert "by window" in text and "by margin" in text
    assert text.split("\n\n")[-1].startswith("This device is") and "\nNext: " in text
    assert (" ?" in text) == ("?  Unreliable" in text)
    assert (re.search(r"x +-\s", text) is not None) == ("no such side" in text)


def test_no_compiler_is_heard():
    preload = f"{os.environ.get('LD_PRELOAD', '')} {os.environ['CHATTER']}"
    words = "--json --case boost-add --size 64"
    done = run(words, LD_PRELOAD=preload)
    assert done.stderr == "" and json.loads(done.stdout)["cases"]
    assert "1 warning generated" in run(words + " -v", LD_PRELOAD=preload).stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--case mach-64", "match-64"),
        ("--set gpu_shape=1", "gpu_shapes"),
        ("--set gpu_shapes=0,7", "gpu_shapes"),
        ("--set gpu_shapes", "NAME=VALUE"),
        ("--size 0x5", "--size"),
        ("--scale 0", "--scale"),
        ("--time nan", "--time"),
        ("--size 50 --template-size 51", "larger"),
        ("--tune --set gpu_shapes=1", "excludes"),
    ],
)
def test_wrong_calls(words, cause):
    done = run(words, status=2)
    assert cause in done.stderr and done.stdout == ""


def test_peers_find_what_clpix_does(tmp_path):
    output = tmp_path / "peers.json"
    words = "--size 128x96 --time 0.001 --peer opencv skimage cucim"
    words += " --case shifts-32 shifts-32-u16 icons-100 register-1024 find-large"
    files = ["--clbench", CLBENCH, "--output", output]
    subprocess.run([sys.executable, "-B", PEERS, *words.split(), *files], check=True)
    peers = json.loads(output.read_text())["peers"][:2]
    assert {case["name"]: case["note"] for peer in peers for case in peer["cases"]} == {
        "shifts-32": "15 of 15 shifts right",
        "shifts-32-u16": "as f32, 15 of 15 shifts right",
        "icons-100": "finds the crop, scaled up from 4 templates",
        "register-1024": "finds (80, 12)",
        "find-large": "as f32, finds the crop",
    }


def test_peers_run_beside_clbench(tmp_path):
    output, chart = tmp_path / "peers.json", tmp_path / "peers.svg"
    words = "--size 300x200 --case add match-16 lbp-circular lbp-stack"
    words += " --peer opencv skimage cupy"
    files = ["--clbench", CLBENCH, "--output", output, "--chart", chart]
    subprocess.run([sys.executable, "-B", PEERS, *words.split(), *files], check=True)
    peers = {
        p["key"]: by_name(p["cases"]) for p in json.loads(output.read_text())["peers"]
    }
    assert list(peers["opencv"]) == ["add", "match-16"]
    assert list(peers["skimage"]) == ["match-16", "lbp-circular", "lbp-stack"]
    score = float(peers["opencv"]["match-16"]["note"].split()[1])
    assert score == pytest.approx(1, abs=1e-3)
    text = "".join(ElementTree.parse(chart).getroot().itertext())
    assert all(
        word in text for word in ("clpix", "OpenCV CPU", "scikit-image", "lbp-circular")
    )

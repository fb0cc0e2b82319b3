"""`clprime --for`, with a mock of AMD's runtime. tools/dev/vendors tries the real one."""

import json
import os

import pytest


@pytest.fixture
def rocm(run, tmp_path):
    """Runs clprime with that runtime alone, and with a card if one is named."""
    (tmp_path / "vendors").mkdir()
    (tmp_path / "vendors/amd.icd").write_text(os.environ["FAKE_ROCM"])
    (tmp_path / "own.cl").write_text("kernel void own() {}")

    def clprime(words, card="", status=0, **variables):
        return run(
            *("clprime", *words.split()),
            status=status,
            OCL_ICD_VENDORS=tmp_path / "vendors",
            OCL_ICD_FILENAMES=None,
            CLPIX_DEVICE=None,
            FAKE_ROCM_CARD=card,
            **variables,
        )

    return clprime


def report(done):
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("card", "products"), [("gfx1030", 1), ("gfx900:xnack-", 0), ("gfx90c:xnack+", 0)]
)
def test_a_card_compiles_nothing_after_an_import(rocm, card, products):
    primed = report(rocm(f"--for {card} --json"))["devices"]
    assert [device["name"] for device in primed] == [card]
    rocm("export fleet.bundle")
    imported = report(rocm("import fleet.bundle --cache-dir fleet --json", card))
    assert imported["misfits"] == 0
    options = {entry["name"]: entry["options"] for entry in imported["entries"]}
    assert "-DGPU_SHAPES=1" in options["clpix-match-fused"]
    assert f"-DPRODUCTS={products}" in options["clpix-match-fused"]
    counts = report(rocm("--cache-dir fleet --json", card))["cache"]
    assert counts == {"compiled": 0, "loaded": primed[0]["compiled"]}


def test_a_chip_stands_for_each_card_that_has_it(rocm):
    words = "build own.cl --for GFX900,gfx1100,gfx900:xnack+ --json"
    names = [device["name"] for device in report(rocm(words))["devices"]]
    assert names == ["gfx900:xnack-", "gfx900:xnack+", "gfx1100"]
    assert report(rocm(words))["cache"] == {"compiled": 0, "loaded": 3}
    # The card that is present has no offline device, and takes its place.
    assert report(rocm(words, "gfx1100"))["cache"] == {"compiled": 0, "loaded": 3}


@pytest.mark.parametrize(
    ("card", "variables", "why"),
    [
        ("gfx1030", {}, 'no device "gfx900:xnack-"'),
        ("gfx900:xnack+", {}, 'other features: "gfx900:xnack+"'),
        ("gfx900:xnack-", {"FAKE_ROCM_RELEASE": "3590.0"}, 'from "3649.0 (HSA,LC)'),
        ("gfx900:xnack-", {"GPU_ENABLE_WAVE32_MODE": "0"}, "WAVE32_MODE changed"),
    ],
)
def test_another_card_never_takes_the_entry(rocm, card, variables, why):
    rocm("build own.cl --for gfx900:xnack-")
    assert why in rocm("list", card, **variables).stdout
    done = rocm("build own.cl --json --verbose", card, **variables)
    assert report(done)["cache"] == {"compiled": 1, "loaded": 0}
    assert "changed" in done.stderr and "address bits" not in done.stderr


def test_what_the_card_refuses_is_compiled_once(rocm):
    rocm("build own.cl --for gfx1030")
    first = rocm("build own.cl --json", "gfx1030", FAKE_ROCM_REFUSES=1)
    assert report(first)["cache"]["compiled"] == 1 and "refused" in first.stderr
    second = rocm("build own.cl --json", "gfx1030", FAKE_ROCM_REFUSES=1)
    assert report(second)["cache"]["compiled"] == 0 and not second.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--for gfx1", "It has gfx900, gfx90c, gfx1030, gfx1100."),
        ("--for gfx900:sramecc+", "comes as gfx900:xnack-, gfx900:xnack+."),
        ("--for navi21", "such as gfx1030"),
        ("--for gfx1030 --all-devices", "--all-devices"),
        ("--for gfx1030 list", "cannot be used with list"),
    ],
)
def test_wrong_calls_say_what_would_do(rocm, words, message):
    assert message in rocm(words, status=2).stderr


def test_a_missing_runtime_says_what_to_install(run, tmp_path):
    done = run(
        *("clprime", "--for", "gfx1030"),
        status=1,
        OCL_ICD_VENDORS=tmp_path,
        OCL_ICD_FILENAMES=None,
    )
    assert "rocm-opencl-icd" in done.stderr

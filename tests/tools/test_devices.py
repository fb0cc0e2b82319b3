"""clpix devices, on this machine's drivers and on broken installations."""

import json
import os
from pathlib import Path

import pytest
from support import clpix, clpix_json, noise, run, saved


@pytest.fixture
def vendors(monkeypatch):
    """An empty folder of loader entries."""
    Path("vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", os.path.abspath("vendors"))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    return Path("vendors")


def problems():
    result = clpix("devices", "--json", status=1)
    report = json.loads(result.stdout)
    assert report["devices"] == [] and "no OpenCL device" in result.stderr
    assert all(problem in result.stderr for problem in report["problems"])
    return "\n".join(report["problems"])


def test_the_default_is_the_device_that_operations_use():
    [default] = [
        device for device in clpix_json("devices")["devices"] if device["default"]
    ]
    assert (
        f"{default['index']}  {default['name']}  (default)" in clpix("devices").stdout
    )
    for choice in [
        [],
        ["--device", default["index"]],
        ["--device", default["name"][1:].upper()],
    ]:
        assert (
            clpix_json("minmax", saved("a.png", noise()), *choice)["device"]
            == default["name"]
        )


def test_an_unknown_device(monkeypatch):
    assert "none such" in clpix("devices", "--device", "none such", status=1).stderr
    monkeypatch.setenv("CLPIX_DEVICE", "none such")
    assert "none such" in clpix("minmax", saved("a.png", noise()), status=1).stderr
    assert clpix_json("minmax", "a.png", "--device", 0)["found"]


def test_no_loader_entry(vendors):
    assert f"no entry (.icd file) in {vendors.resolve()}" in problems()
    assert "clpix devices" in clpix("minmax", saved("a.png", noise()), status=1).stderr


@pytest.mark.parametrize(
    "entry, cause",
    [
        ("libgone.so\n", "libgone.so: cannot open shared object file"),
        ("libm.so.6\n", "offers no platform"),
        ("", "the driver ''"),
    ],
)
def test_a_driver_that_fails_to_load(vendors, entry, cause):
    (vendors / "broken.icd").write_bytes(entry.encode())
    assert cause in problems() and "broken.icd" in problems()


def test_a_platform_with_no_device(vendors, monkeypatch):
    (vendors / "pocl.icd").write_text("libpocl.so.2\n")
    monkeypatch.setenv("POCL_DEVICES", "none")
    assert "the platform 'Portable Computing Language' has no device" in problems()
    assert "POCL_CACHE_DIR" not in problems()


def test_a_driver_with_no_platform(vendors):
    """This is NVIDIA's library on a machine without its kernel module."""
    Path("idle.cpp").write_text(
        """
        static int list(unsigned, void*, unsigned* count) { *count = 0; return -1001; }
        extern "C" void* clGetExtensionFunctionAddress(const char*) { return (void*)list; }
        """
    )
    run("c++", "-shared", "-fPIC", "idle.cpp", "-o", "libidle.so")
    (vendors / "idle.icd").write_text(os.path.abspath("libidle.so"))
    assert "offers no platform" in problems()


@pytest.fixture
def card_beside_pocl(vendors):
    (vendors / "card.icd").write_text(os.environ["FAKE_CARD"])
    (vendors / "pocl.icd").write_text("libpocl.so.2\n")


def test_a_card_below_opencl_1_2(card_beside_pocl):
    report = clpix_json("devices")
    [card] = [device for device in report["devices"] if device["name"] == "Old Card"]
    assert not card["default"]
    assert "offers Old Card only as OpenCL 1.1" in "\n".join(report["problems"])
    clpix("devices", "--device", "old card", status=1)
    refusal = clpix("minmax", saved("a.png", noise()), "--device", "old card", status=1)
    assert "Old Card has only OpenCL 1.1" in refusal.stderr


def default_of(*arguments):
    devices = clpix_json("devices", *arguments)["devices"]
    return next(device for device in devices if device["default"])


@pytest.mark.parametrize("text", ["amd", "Radeon", "9100", "gfx701", "advanced micro"])
def test_an_amd_card_is_chosen_before_an_amd_processor(
    card_beside_pocl, monkeypatch, text
):
    monkeypatch.setenv("FAKE_CARD_MODEL", "rocm")
    card = default_of("--device", text)
    assert (card["name"], card["board"]) == ("gfx701", "FirePro W9100")
    assert default_of("--device", "amd ryzen")["name"] == "AMD Ryzen 7"


def test_a_firepro_on_clover_is_sent_to_rusticl(card_beside_pocl, monkeypatch):
    monkeypatch.setenv("FAKE_CARD_MODEL", "clover")
    assert default_of()["kind"] == "cpu"
    said = clpix("devices", "--device", "amd", status=1).stderr
    assert "RUSTICL_ENABLE=radeonsi" in said and "ROCm" not in said
    assert "W9100 (hawaii) needs a driver" in said


def test_a_card_without_64_bit_integers(card_beside_pocl, monkeypatch):
    monkeypatch.setenv("FAKE_CARD_MODEL", "embedded")
    assert default_of()["kind"] == "cpu"
    assert "Small Card without 64-bit integers" in clpix("devices").stderr
    refusal = clpix("minmax", saved("a.png", noise()), "--device", "small", status=1)
    assert "Small Card has no 64-bit integers" in refusal.stderr
    monkeypatch.setenv("FAKE_CARD_MODEL", "embedded64")
    assert default_of()["name"] == "Small Card"


def test_priming_passes_over_a_card_that_cannot_be_used(card_beside_pocl, vendors):
    Path("k.cl").write_text("kernel void k() {}")
    command = ["clprime", "build", "k.cl", "--all-devices", "--cache-dir", "cache"]
    result = run(*command)
    assert "passing over Old Card" in result.stderr
    assert "1 compiled" in result.stdout and "Old Card" not in result.stdout
    (vendors / "pocl.icd").unlink()
    assert "Old Card has only OpenCL 1.1" in run(*command, status=1).stderr


def test_pocl_under_a_home_that_cannot_be_written(vendors, monkeypatch):
    (vendors / "pocl.icd").write_text("libpocl.so.2\n")
    Path("file").touch()
    for name in ["POCL_CACHE_DIR", "XDG_CACHE_HOME"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", os.path.abspath("file"))
    assert "cannot create" in problems() and "set POCL_CACHE_DIR" in problems()
    monkeypatch.setenv("POCL_CACHE_DIR", os.path.abspath("pocl"))
    assert default_of()["kind"] == "cpu"


def test_a_card_that_does_not_answer_hides_no_other(card_beside_pocl, monkeypatch):
    monkeypatch.setenv("FAKE_CARD_IS_MUTE", "1")
    report = clpix_json("devices")
    assert [device["kind"] for device in report["devices"]] == ["cpu"]
    assert "'Antique' has no device" in "\n".join(report["problems"])
    assert clpix_json("minmax", saved("a.png", noise()))["found"]

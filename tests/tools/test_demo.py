"""tools/demo on programs that are built already, and tools/install-packages on a mock apt."""

import os
import re
import shutil
from pathlib import Path

import pytest
import skimage
from support import noise, opened, run, saved

TOOLS = Path(__file__).resolve().parents[2] / "tools"


@pytest.mark.parametrize(
    "picture, extension",
    [(None, "png"), ("my photo.jpg", "png"), ("floats.npy", "tif")],
)
def test_the_demo_finds_its_template(picture, extension, monkeypatch):
    shutil.copy(Path(skimage.__file__).parent / "data" / "rocket.jpg", "my photo.jpg")
    saved("floats.npy", noise("f4", size=(90, 70)))
    monkeypatch.setenv("CLPIX_BIN", os.path.dirname(shutil.which("clpix")))
    monkeypatch.setenv("CLPIX_DEMO_DIR", "my demo")
    text = run(TOOLS / "demo", *filter(None, [picture])).stdout

    hits = re.findall(r"^(x=\d+ y=\d+) score=(\S+)", text, re.MULTILINE)
    assert hits[0] == (re.search(r"cut at (x=\d+ y=\d+)", text)[1], "1")
    poses = re.findall(
        r"^x=\S+ y=\S+ angle=\S+ scale=\S+ score=(\S+)", text, re.MULTILINE
    )
    assert poses[0] == "1.0000"
    # Five gears have seven teeth, and two of those are turned.
    assert picture or (len(hits), len(poses)) == (3, 5)
    names = [f"{stem}.{extension}" for stem in ["scene", "gray", "brighter"]] + [
        "lbp.png",
        "hits.png",
        "parts.png",
    ]
    assert len({opened(f"my demo/{name}").shape[:2] for name in names}) == 1
    assert opened("my demo/heat.png").std() > 0


@pytest.fixture
def apt_calls(monkeypatch):
    """Everything is installed but the packages in MISSING; calls are logged and do nothing."""
    mocks = {
        "dpkg-query": 'for last; do :; done; case " $MISSING " in *" $last "*) exit 1;; esac; echo "installed "',
        "apt-get": 'echo "$@" >> calls',
        "sudo": 'echo sudo >> calls; exec "$@"',
    }
    for name, body in mocks.items():
        Path(name).write_text(f"#!/bin/sh\n{body}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", os.getcwd(), prepend=os.pathsep)

    def install(which, missing):
        Path("calls").write_text("")
        monkeypatch.setenv("MISSING", missing)
        run(TOOLS / "install-packages", which)
        return Path("calls").read_text().splitlines()

    return install


def test_only_missing_packages_are_installed(apt_calls):
    assert apt_calls("build", "libgtest-dev") == []
    calls = apt_calls("test", "libpng-dev libgtest-dev")
    assert calls[-1].endswith("--no-install-recommends libpng-dev libgtest-dev")
    assert ("sudo" in calls) == (os.geteuid() != 0)

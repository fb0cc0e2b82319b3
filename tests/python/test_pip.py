"""Installs the package by each route, away from the checkout, and runs the other tests on the wheel.

To keep that quick, nothing is optimised, and ccache shares the objects between the routes.
"""

import ast
import os
import re
import shutil
import subprocess
import venv
from pathlib import Path

import pytest
from support import ROOT

SOURCES = ["cache", "cl", "cmake", "lib", "python"]
FILES = ["CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml"]
FIRST_CALL = """
import clpix, numpy as np
image = np.random.default_rng(1).integers(0, 256, (90, 120), np.uint8)
print(clpix.__file__, *clpix.find(image, image[43:67, 71:95])[0][:3])
"""


def run(*command, cwd=None, **variables):
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """It sees the system's packages, and has those that the build asks for."""
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder, system_site_packages=True, symlinks=True)
    needs = re.search(
        r"^requires = (.*)", (ROOT / "pyproject.toml").read_text(), re.MULTILINE
    )
    run(folder / "bin/python", "-m", "pip", "install", *ast.literal_eval(needs[1]))
    # A real source of DLPack's OpenCL memory. Debian has the packages that it needs.
    clients = ["pyclesperanto==0.25.1", "pyclesperanto-opencl==0.25.1"]
    run(folder / "bin/python", "-m", "pip", "install", "--no-deps", *clients)
    return folder / "bin/python"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the working tree, so that changes count before they are committed."""
    folder = tmp_path_factory.mktemp("sources") / "clpix"
    for name in SOURCES:
        shutil.copytree(ROOT / name, folder / name)
    for name in FILES:
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Test")
    return folder


@pytest.fixture(scope="module")
def pip(python, checkout):
    """pip clones beside the checkout, so ccache sees the same relative paths in both."""
    nanobind = run(python, "-m", "nanobind", "--cmake_dir").strip()
    variables = {
        "CCACHE_BASEDIR": checkout.parent,
        "CCACHE_DIR": checkout.parent / "ccache",
        "CMAKE_ARGS": f"-DCLPIX_WARNINGS_AS_ERRORS=ON -Dnanobind_DIR={nanobind}",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "SKBUILD_BUILD_DIR": "build",
        "SKBUILD_CMAKE_BUILD_TYPE": "None",
        "TMPDIR": checkout.parent,
    }
    return lambda *arguments: run(
        python, "-m", "pip", *arguments, "--no-deps", **variables
    )


@pytest.fixture(scope="module")
def installed(python, checkout, pip, tmp_path_factory):
    """The module, from a wheel that is installed with no compiler in reach."""
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-build-isolation", "--wheel-dir", folder, checkout)
    run(python, "-m", "pip", "install", "--no-index", *folder.glob("*.whl"), PATH="")
    return Path(run(python, "-c", "import clpix._core as c; print(c.__file__)").strip())


def test_the_wheel_needs_only_opencl_and_the_system(installed):
    needed = re.findall(r"NEEDED +lib([\w+]+)", run("objdump", "-p", installed))
    assert (
        {"OpenCL"}
        <= set(needed)
        <= {"OpenCL", "c", "dl", "gcc_s", "m", "pthread", "stdc++"}
    )
    assert "clpix" not in run("nm", "--dynamic", "--defined-only", installed)


def test_the_wheel_passes_the_other_tests(python, installed):
    assert installed.is_relative_to(python.parents[1])
    here = Path(__file__)
    print(
        run(
            python,
            "-B",
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            here.parent,
            f"--ignore={here}",
        )
    )


@pytest.mark.parametrize("route", ["checkout", "git"])
def test_installing_from_source(route, python, checkout, pip, tmp_path):
    source = (
        [checkout]
        if route == "checkout"
        else ["--no-build-isolation", f"git+{checkout.as_uri()}"]
    )
    pip("install", "--target", tmp_path / "site", *source)
    said = run(python, "-c", FIRST_CALL, PYTHONPATH=tmp_path / "site")
    assert said == f"{tmp_path}/site/clpix/__init__.py 71 43 1.0\n"

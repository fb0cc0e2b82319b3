"""Builds and runs the consumer project, away from the checkout, by each route."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def run(*command, **variables):
    result = subprocess.run(
        command,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install_and_move(build, folder):
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def library_folder(prefix):
    return next(prefix.rglob("clpix.pc")).parents[1]


def expect_working_programs(folder, **variables):
    assert run(folder / "match", **variables) == "71 43 1\nrefused\n"
    # With a cache of its own, PoCL would serve the second build itself.
    for program in ("own_kernel", "c_own_kernel"):
        cached = run(
            folder / program, folder / "cache", POCL_KERNEL_CACHE="0", **variables
        )
        assert cached == "1 compiled, 1 loaded\n"


def build_with_cmake(folder, *options):
    shutil.copytree(HERE / "consumer", folder / "source")
    run("cmake", "-S", folder / "source", "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build", "--parallel", "2")
    return folder / "build"


def check_find_package(prefix, folder):
    build = build_with_cmake(folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert f"clpix_DIR:PATH={prefix}/" in (build / "CMakeCache.txt").read_text()
    expect_working_programs(build)
    return build


def check_pkg_config(prefix, folder):
    libraries = library_folder(prefix)
    cxx, cc = [os.environ["CXX"], "-std=c++17"], [os.environ["CC"], "-std=c99"]
    for compiler, name, package in [
        (cxx, "match.cpp", "clpix"),
        (cxx, "own_kernel.cpp", "clpix-cache"),
        (cc, "c_own_kernel.c", "clpix-cache"),
    ]:
        query = ["pkg-config", "--cflags", "--libs", package]
        flags = shlex.split(run(*query, PKG_CONFIG_PATH=libraries / "pkgconfig"))
        source = Path(shutil.copy(HERE / "consumer" / name, folder))
        run(*compiler, source, *flags, "-o", folder / source.stem)
    expect_working_programs(folder, LD_LIBRARY_PATH=libraries)


def symbols(*arguments):
    """The names that a library defines."""
    listing = run("nm", "--defined-only", "--demangle", *arguments)
    return [line.split(" ", 2)[2] for line in listing.splitlines() if " " in line]

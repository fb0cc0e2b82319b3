"""FetchContent from a git URL, and the static libraries that it builds, installed and moved."""

import os
import shutil

import pytest
from consumers import (
    ROOT,
    build_with_cmake,
    check_find_package,
    check_pkg_config,
    expect_working_programs,
    install_and_move,
    library_folder,
    run,
    symbols,
)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """From a repository of the working tree, so that changes count before they are committed."""
    folder = tmp_path_factory.mktemp("fetched")
    origin = folder / "origin"
    for name in ["cache", "cl", "cmake", "docs", "examples", "lib", "tests", "tools"]:
        shutil.copytree(ROOT / name, origin / name)
    for name in ["CMakeLists.txt", "CHANGELOG.md", "LICENSE"]:
        shutil.copy(ROOT / name, origin)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Test")
    return build_with_cmake(
        folder,
        f"-DCLPIX_URL={origin.as_uri()}",
        f"-DCLPIX_WITH_CLFFT={os.environ['CLPIX_WITH_CLFFT']}",
        "-DCLPIX_INSTALL=ON",
        "-DCMAKE_UNITY_BUILD=ON",
    )


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    return install_and_move(build, tmp_path_factory.mktemp("static"))


def test_fetch_content(build):
    expect_working_programs(build)
    assert "libclpix" not in run("ldd", build / "match")


def test_the_fetching_project_gets_no_tests_tools_or_build_type(build):
    for name in ["tests", "tools", "examples"]:
        assert not (build / "_deps/clpix-build" / name).exists()
    assert (build / "_deps/clpix-build/lib").exists()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()


def test_static_find_package(prefix, tmp_path):
    check_find_package(prefix, tmp_path)


def test_static_pkg_config(prefix, tmp_path):
    check_pkg_config(prefix, tmp_path)


def test_no_symbol_can_clash_with_the_applications_clhpp_or_xxhash(prefix):
    archives = library_folder(prefix).glob("libclpix*.a")
    names = symbols("--extern-only", *archives)
    assert any(name.startswith("clpix_clhpp::") for name in names)
    assert [name for name in names if name.startswith(("cl::", "XXH"))] == []

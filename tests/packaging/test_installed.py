"""The shared build, installed and then moved, and its Debian package."""

import os
import re
from pathlib import Path

import numpy
import pytest
from consumers import (
    ROOT,
    check_find_package,
    check_pkg_config,
    install_and_move,
    library_folder,
    run,
    symbols,
)

BUILD = Path(os.environ["CLPIX_BUILD_DIR"])


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install_and_move(BUILD, tmp_path_factory.mktemp("installed"))


def expect_working_tools(prefix, folder):
    image = numpy.random.default_rng(1).integers(0, 256, (60, 80), dtype="u1")
    numpy.save(folder / "image.npy", image)
    numpy.save(folder / "part.npy", image[20:36, 31:47])
    found = run(
        prefix / "bin/clpix", "match", folder / "image.npy", folder / "part.npy"
    )
    assert "x=31 y=20 score=1" in found
    for tool in ["clpix", "clbench", "clprime"]:
        assert tool in run(prefix / "bin" / tool, "--help")
        paths = re.findall(r"libclpix\S* => (\S+)", run("ldd", prefix / "bin" / tool))
        assert paths
        assert all(Path(path).is_relative_to(prefix) for path in paths)


def test_find_package(prefix, tmp_path):
    build = check_find_package(prefix, tmp_path)
    assert "libclpix.so.2 " in run("ldd", build / "match")
    assert not re.search(r"libclpix\.so|clFFT", run("ldd", build / "own_kernel"))


def test_pkg_config(prefix, tmp_path):
    check_pkg_config(prefix, tmp_path)


def test_the_program_and_the_command_of_the_readme(prefix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PKG_CONFIG_PATH", str(library_folder(prefix) / "pkgconfig"))
    readme = (ROOT / "README.md").read_text()
    Path("find.cpp").write_text(re.search(r"```cpp\n(.*?)```", readme, re.DOTALL)[1])
    run("sh", "-c", re.search(r"`(c\+\+ .*?)`", readme)[1])
    assert run("./a.out", LD_LIBRARY_PATH=library_folder(prefix)) == "200 120 1\n"

    Path("demo").mkdir()
    run(BUILD / "bin/demo_scene", "demo")
    hits = run("sh", "-c", re.search(r"^clpix locate .*", readme, re.MULTILINE)[0])
    assert hits.count("score=") == 5 and Path("parts.png").exists()


def test_the_examples_build_on_their_own_without_opencv(prefix, tmp_path):
    examples = prefix / "share/doc/clpix/examples"
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCLPIX_OPENCV_CORE_LIBRARY=OFF"]
    run("cmake", "-S", examples, "-B", tmp_path, *options)
    assert "opencv" not in run("ctest", "--test-dir", tmp_path, "--show-only")
    run("cmake", "--build", tmp_path, "--target", "example_c_api")
    run(tmp_path / "example_c_api")


def test_the_installed_manual_has_no_dead_link(prefix):
    links = [
        page.parent / target
        for page in prefix.glob("share/doc/clpix/docs/*.md")
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_tools_find_their_libraries(prefix, tmp_path):
    expect_working_tools(prefix, tmp_path)


def test_no_package_file_names_the_checkout_or_the_build(prefix):
    for file in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        for place in [ROOT, BUILD, prefix.parent]:
            assert f"{place}/" not in file.read_text(), file


@pytest.mark.parametrize("library", ["libclpix.so.2", "libclpix_cache.so.2"])
def test_only_the_api_is_exported(prefix, library):
    headers = "".join(file.read_text() for file in prefix.glob("include/clpix/*.hpp"))
    declared = set(re.findall(r"\w+", headers)) - {"detail", "State"}
    names = symbols("--dynamic", library_folder(prefix) / library)
    assert names
    for name in names:
        if name.startswith("clpix_"):
            continue  # test_c_clients.py holds these to the C headers.
        ours = re.match(
            r"(?:typeinfo (?:name )?for |vtable for )?clpix::([\w:~]+)", name
        )
        assert ours, name
        assert set(re.findall(r"\w+", ours[1])) <= declared, name


def test_the_debian_package(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("clpix_*.deb")
    assert "opencl" in run("dpkg-deb", "--field", package, "Depends")
    assert "Inst clpix" in run(
        "apt-get", "install", "--simulate", "--reinstall", package
    )
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_find_package(tmp_path / "root/usr", tmp_path)
    expect_working_tools(tmp_path / "root/usr", tmp_path)

"""Programs that were never changed get the cache through the layer."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

LAYER = os.environ["CLPIX_LAYER_FILE"]
SQUARES = np.arange(16) ** 2
HOSTS = {
    "clfft": (["cache_clfft_host"], np.fft.fft(np.arange(16)).view(float)),
    "boost": (["cache_boost_host"], SQUARES),
    "pyopencl": (
        [sys.executable, Path(__file__).parent / "hosts/pyopencl_host.py"],
        SQUARES,
    ),
}


@pytest.mark.parametrize(
    "host", os.environ.get("CLPIX_LAYER_HOSTS", " ".join(HOSTS)).split()
)
@pytest.mark.parametrize("pocl_cache, served", [(0, "was loaded"), (1, "own cache")])
def test_a_second_run_compiles_nothing(run, tmp_path, host, pocl_cache, served):
    command, expected = HOSTS[host]

    def log_of_run():
        result = run(
            *command,
            OPENCL_LAYERS=LAYER,
            CLPIX_LAYER_LOG=1,
            PYOPENCL_NO_CACHE=1,
            POCL_KERNEL_CACHE=pocl_cache,
        )
        np.testing.assert_allclose(
            np.array(result.stdout.split(), float), expected, atol=1e-4
        )
        return result.stderr

    programs = log_of_run().count("is being compiled")
    entries = list(tmp_path.glob("cache/*.program"))
    assert len(entries) == programs > 0
    second = log_of_run()
    assert second.count("clpix layer:") == second.count(served) == programs

    entries[0].write_bytes(entries[0].read_bytes()[:-100] + bytes(100))
    assert "is damaged" in log_of_run()


@pytest.mark.parametrize("host", os.environ.get("CLPIX_LAYER_HOSTS", "boost").split())
def test_pocl_compiles_no_more_kernels_with_the_layer_than_without(run, tmp_path, host):
    def kernels_compiled(folder, **variables):
        run(*HOSTS[host][0], POCL_CACHE_DIR=folder, PYOPENCL_NO_CACHE=1, **variables)
        return len(list((tmp_path / folder).rglob("*.so")))

    plain = kernels_compiled("plain")
    for _ in range(2):
        assert kernels_compiled("layered", OPENCL_LAYERS=LAYER) == plain


@pytest.mark.parametrize("driver_cache", [0, 1])
def test_processes_share_entries_whether_or_not_pocl_has_its_own_cache(
    run, tmp_path, driver_cache
):
    def one(round_number):
        driver = {
            "POCL_KERNEL_CACHE": driver_cache,
            "POCL_CACHE_DIR": tmp_path / f"driver{round_number}",
        }
        result = run(
            "cache_boost_host", OPENCL_LAYERS=LAYER, CLPIX_LAYER_LOG=1, **driver
        )
        assert [int(word) for word in result.stdout.split()] == list(SQUARES)
        return result.stderr.count("is being compiled")

    with ThreadPoolExecutor(4) as pool:
        compiles = [sum(pool.map(one, [round_number] * 4)) for round_number in range(3)]
    programs = len(list(tmp_path.glob("cache/*.program")))
    assert compiles == [programs, programs * driver_cache, 0]


def test_the_layer_is_silent_and_needs_no_folder(run):
    plain = run("cache_boost_host")
    nowhere = dict.fromkeys(["CLPIX_CACHE_DIR", "XDG_CACHE_HOME", "HOME"])
    layered = run(
        "cache_boost_host", OPENCL_LAYERS=LAYER, POCL_CACHE_DIR="driver", **nowhere
    )
    assert layered.stdout == plain.stdout
    assert "clpix" not in layered.stderr


def test_the_layer_may_be_named_twice(run, tmp_path):
    run("cache_boost_host", OPENCL_LAYERS=f"{LAYER}:{LAYER}")
    assert list(tmp_path.glob("cache/*.program"))


def test_a_loader_can_unload_the_layer_and_start_it_again(run):
    result = run("cache_unloading_host", LAYER, CLPIX_LAYER_LOG=1, POCL_KERNEL_CACHE=0)
    assert result.stdout.split() == ["3", "3"]
    assert result.stderr.count("being compiled") == result.stderr.count("loaded") == 1


@pytest.mark.skipif(
    not shutil.which("clprime", path=os.environ.get("CLPIX_BIN")),
    reason="the tools are not built",
)
def test_clprime_primes_what_the_layer_asks_for_wherever_the_headers_lie(run, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/k.cl").write_text(
        "#include <value.h>\nkernel void k(global int* x) { *x = VALUE + N; }"
    )
    (tmp_path / "first").mkdir()
    (tmp_path / "first/value.h").write_text("#define VALUE 1")
    run("clprime", "build", "app/k.cl", "--options=-DN=1", "-I", "first")
    moved = (tmp_path / "first").rename(tmp_path / "second")
    for options in [f"-I {moved} -DN=1", "-DN=1 -Isecond"]:
        result = run(
            "cache_file_host",
            "app/k.cl",
            options,
            OPENCL_LAYERS=LAYER,
            CLPIX_LAYER_LOG=1,
        )
        assert "was loaded" in result.stderr


def test_the_layer_exports_only_its_entry_points(run):
    symbols = run("nm", "--dynamic", "--defined-only", LAYER).stdout.split()[2::3]
    assert sorted(symbols) == [
        "clDeinitLayer",
        "clGetLayerInfo",
        "clInitLayer",
        "clInitLayerWithProperties",
    ]

"""Threads, signals, forks, machines with no driver, the command line and Dask."""

import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, assert_same, noise, python, squared_differences

import clpix


def test_threads_share_a_matcher_and_the_default_queue(random):
    images = noise(random, (32, 40, 50))
    part = images[0, :6, :7]
    matcher = clpix.Matcher(part, "sqdiff")

    def work(i):
        image = images[i].astype(np.uint16 if i % 2 else np.uint8)
        return np.asarray(matcher.match(clpix.to_device(image) if i % 3 else image))

    with ThreadPoolExecutor(8) as pool:
        for image, scores in zip(images, pool.map(work, range(32))):
            assert_same(scores, squared_differences(image, part))


def test_a_call_releases_the_gil(random):
    """Threads take no turns here, so the other one runs only if the call lets go."""
    image, go, ran = noise(random, (1500, 1500)), threading.Event(), []
    matcher = clpix.Matcher(image[:32, :32])
    other = threading.Thread(target=lambda: go.wait() and ran.append(True))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(100):
            if not ran:
                matcher.find(image)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_ctrl_c_stops_a_call_half_way():
    """The handler raises KeyboardInterrupt once the first scores are there."""
    image, part = np.ones((16000, 16000), np.uint16), np.zeros((40, 40), np.uint16)
    scores = np.zeros((15961, 15961), np.float32)

    def interrupt(*_):
        if scores[0, 0] != 0:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            clpix.match_template(
                image, part, "sqdiff", scratch_budget=10**7, out=scores
            )
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert (scores[0, 0], scores[-1, -1]) == (1600, 0)
    assert clpix.find(image[:50, :50], part, "sqdiff")[0].score == 1600


def test_ctrl_c_is_heard_while_the_host_sorts_out_hits(random):
    """The handler runs wherever Ctrl-C would be heard, and all but the launches are host work."""
    image = noise(random, (1500, 1500))
    matcher = clpix.Matcher(image[:33, :33])
    matcher.find(image, top=1)
    heard = []
    before = signal.signal(signal.SIGALRM, lambda *_: heard.append(time.thread_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        heard.append(time.thread_time())
        assert len(matcher.find(image, top=None, overlap=0.99)) > 200_000
        heard.append(time.thread_time())
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert np.diff(heard).max() < max(0.3, (heard[-1] - heard[0]) / 4)


def test_python_exits_cleanly_while_daemon_threads_call():
    script = """
import itertools, threading, numpy as np, clpix
image, going = np.ones((300, 300), np.uint8), threading.Event()
def work():
    for _ in itertools.count():
        clpix.add(image, 1), going.set()
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
going.wait()
"""
    assert python("-c", script) == ""


FORKING = """
import os, sys, numpy as np, clpix

def in_child(work):
    if os.fork() == 0:
        try:
            print(work())
        except RuntimeError as error:
            print(error)
        sys.exit()
    assert os.wait()[1] == 0

ones = np.ones((4, 4), np.uint8)
in_child(lambda: clpix.minmax(ones).max)
image, matcher = clpix.add(clpix.to_device(ones), 1), clpix.Matcher(ones)
for work in (image.get, lambda: matcher.find(ones), clpix.devices):
    in_child(work)
print(clpix.minmax(image).max)
"""


def test_a_fork_works_before_the_first_call_and_is_an_error_after_it():
    early, *late, parent = python("-u", "-W", "ignore", "-c", FORKING).splitlines()
    assert (early, parent) == ("1.0", "2.0")
    assert len(late) == 3 and all('get_context("spawn")' in line for line in late)


def test_a_fork_after_pyopencl_is_an_error_and_no_hang():
    script = """
import multiprocessing, numpy as np, pyopencl as cl, pyopencl.array
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
cl.array.to_device(queue, np.ones(9)).get()
def work(pixels):
    import clpix
    return clpix.minmax(pixels).max
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply_async(work, [[[1]]]).get(60)
"""
    said = python("-W", "ignore", "-c", script, status=1)
    assert "RuntimeError" in said and '"spawn"' in said


def test_a_device_image_in_a_forked_pool_kills_no_worker():
    script = """
import multiprocessing, numpy as np, clpix
early = multiprocessing.get_context("fork").Pool(1)
image = clpix.to_device(np.full((4, 4), 7, np.uint8))
late = multiprocessing.get_context("fork").Pool(1)
print(early.apply_async(clpix.minmax, [image]).get(60).max)
print(late.apply_async(np.asarray, [image]).get(60).max(), flush=True)
late.apply_async(clpix.minmax, [image]).get(60)
"""
    said = python("-W", "ignore", "-c", script, status=1)
    assert said.startswith("7.0\n7\n") and 'get_context("spawn")' in said


CUTTING_LOADER = """
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
extern "C" int clGetPlatformIDs(unsigned room, void* list, unsigned* count) {
  static char* const first = strtok(getenv("OCL_ICD_FILENAMES"), ":");
  auto next = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetPlatformIDs");
  return reinterpret_cast<decltype(&clGetPlatformIDs)>(next)(room, list, count);
}
"""


def test_children_get_the_list_of_drivers_that_khronos_loader_cuts():
    Path("loader.cpp").write_text(CUTTING_LOADER)
    compiler = os.environ.get("CXX", "c++")
    subprocess.run(
        [compiler, "-shared", "-fPIC", "loader.cpp", "-oloader.so"], check=True
    )
    script = "import clpix, os; clpix.devices(); os.system('echo $OCL_ICD_FILENAMES')"
    variables = {
        "LD_PRELOAD": os.path.abspath("loader.so"),
        "OCL_ICD_FILENAMES": "a:b:c",
    }
    assert python("-c", script, **variables) == "a:b:c\n"


def test_a_priming_worker_refuses_another_device():
    script = """
import os
from clpix import Queue, _priming
Queue()
os.environ["POCL_DEVICES"] = "basic"
next(_priming.prime("Portable", 1))
"""
    assert "in the place of" in python("-c", script, status=1)


def test_the_version_is_the_projects():
    assert f"VERSION {clpix.__version__} " in (ROOT / "CMakeLists.txt").read_text()


def test_with_no_driver_the_first_call_says_what_to_install(tmp_path):
    script = "import clpix; print('imported', flush=True); clpix.minmax([[1]])"
    (tmp_path / "libOpenCL.so.1").touch()
    for lacking in (
        {"OCL_ICD_VENDORS": str(tmp_path)},
        {"LD_LIBRARY_PATH": str(tmp_path)},
    ):
        said = python("-c", script, status=1, **lacking)
        assert said.startswith("imported") and "RuntimeError" in said
        assert "pocl-opencl-icd" in said and "clpix[cpu]" in said


def test_the_command_lists_the_devices():
    assert f"[0] {clpix.devices()[0].name}" in python("-m", "clpix")
    assert python("-m", "clpix", "--device", "none", status=1).count("Traceback") == 0


def test_after_priming_nothing_is_compiled():
    """It needs little time if the cache is primed already, as in tools/test."""
    assert "programs compiled" in python("-m", "clpix", "prime")
    script = """
import numpy as np, clpix
image = np.arange(900, dtype=np.int16).reshape(30, 30)
clpix.find(image, image[:5, :5]), clpix.lbp(image, 9, 2)
print(clpix.default_queue().cache_statistics().compiled)
"""
    assert python("-c", script) == "0\n"


def test_dask_gives_the_hits_of_one_call_and_compiles_each_program_once(
    tmp_path, monkeypatch
):
    from dask.distributed import Client

    example = runpy.run_path(ROOT / "examples" / "dask_mosaic.py")
    mosaic, part = example["make_mosaic"]()
    matcher = clpix.Matcher(part)
    expected = matcher.find(mosaic.compute(), top=None, threshold=0.8)
    monkeypatch.setenv("CLPIX_CACHE_DIR", os.fspath(tmp_path / "cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", os.fspath(tmp_path / "pocl"))
    with Client(n_workers=2, threads_per_worker=2, dashboard_address=None) as client:
        hits = example["find_in_chunks"](matcher, mosaic, part.shape, 0.8)
        workers = client.run(lambda: clpix.default_queue().cache_statistics()).values()
    assert len(hits) == 40 and hits == expected
    stored = len(list(Path("cache").glob("*.program")))
    assert sum(worker.compiled for worker in workers) == stored > 0
    assert sum(worker.loaded + worker.driver_cached for worker in workers) > 0


def test_dask_steadies_a_film_chunk_by_chunk():
    example = runpy.run_path(ROOT / "examples" / "dask_mosaic.py")
    film = example["make_film"]()
    steady = example["steadied"](film, search=16)
    assert steady.chunks == film.chunks
    difference = steady.compute().astype(int) - film[0].compute()
    assert abs(difference[..., 16:]).max() <= 16

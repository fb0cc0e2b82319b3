"""Loads the compiled module, and with it OpenCL, at the first call that needs a device."""

import contextlib
import ctypes
import importlib
import os
import threading
from types import ModuleType

ADVICE = (
    "Install your GPU's OpenCL driver or, to run on the CPU, either PoCL "
    "(Debian and Ubuntu: apt install pocl-opencl-icd) or Intel's runtime "
    "(pip install 'clpix[cpu]')."
)

_lock = threading.Lock()
_module: ModuleType | None = None
_forked = False


def core() -> ModuleType:
    """The compiled module."""
    global _module
    check_process()
    if _module is not None:
        return _module
    with _lock:
        if _module is None:
            _offer_cpu_extra()
            try:
                _module = importlib.import_module("clpix._core")
            except ImportError as error:
                if "OpenCL" not in str(error):
                    raise
                raise RuntimeError(f"OpenCL is missing ({error}). {ADVICE}") from None
        return _module


def has_forked() -> bool:
    return _forked


def check_process() -> None:
    if _forked:
        raise RuntimeError(
            "clpix cannot run in a process that was forked after its parent had used clpix, "
            "because OpenCL drivers do not survive a fork. Start workers with "
            'multiprocessing.get_context("spawn"), or before the first call.'
        )


def _offer_cpu_extra() -> None:
    """Intel's wheel registers its runtime nowhere. Its own loader can be told, and it also lists
    the system's drivers. Being global, it is the one that the compiled module gets."""
    from importlib import metadata  # Slow to import.

    try:
        files = metadata.files("intel-opencl-rt") or []
    except metadata.PackageNotFoundError:
        return
    paths = {file.name: str(file.locate()) for file in files}
    # An installation that lacks a part must not hide the system's drivers.
    with contextlib.suppress(KeyError, OSError):
        ctypes.CDLL(
            paths["libintelocl.so"]
        )  # It finds the libraries that the loader needs too.
        os.environ.setdefault("OCL_ICD_FILENAMES", paths["libintelocl.so"])
        ctypes.CDLL(paths["libOpenCL.so.1"], ctypes.RTLD_GLOBAL)


def _after_fork() -> None:
    global _forked
    _forked = _module is not None or _lock.locked()
    if _module is not None:
        _module.note_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

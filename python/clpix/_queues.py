"""Devices, the queues that feed them, and the program cache."""

from __future__ import annotations

import atexit
import functools
import os
import threading
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from clpix import _loader

if TYPE_CHECKING:
    from clpix import _core


class Device(NamedTuple):
    """An OpenCL device. `kind` is "discrete_gpu", "integrated_gpu", "cpu" or "other", `memory` is
    in bytes, and `supported` is false below OpenCL 1.2 or without 64-bit integers."""

    name: str
    kind: str
    platform: str
    version: str
    driver: str
    compute_units: int
    memory: int
    supported: bool


class _Counts(NamedTuple):
    compiled: int
    loaded: int


class CacheStatistics(_Counts):
    """How many programs a process has compiled for a device, and loaded from the disk cache.

    Beside that pair, `driver_cached` counts those that PoCL's own cache served instead.
    """

    driver_cached = 0

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, driver_cached={self.driver_cached})"


def devices() -> list[Device]:
    """Every OpenCL device. A position in the list is an index for `Queue` and CLPIX_DEVICE."""
    return [Device(*found[1:]) for found in _loader.core().list_devices()]


class Queue:
    """A command queue on a device. Calls on one queue run in order; threads may share it.

    `device` is an index or a part of a name, such as "nvidia". Without it, CLPIX_DEVICE chooses, or
    else a GPU is preferred. It may also be a PyOpenCL `CommandQueue`, which is then used itself.
    Queues on one device, or of one PyOpenCL context, share programs and images.
    """

    def __init__(self, device: Any = None) -> None:
        self._pyopencl = device if _is_pyopencl_queue(device) else None
        _loader.check_process()
        with _lock:
            if self._pyopencl is not None:
                self._open(_runtime_in(device.context.int_ptr, device.device.int_ptr))
            elif device is None or isinstance(device, (str, int)):
                self._open(_own_runtime("" if device is None else str(device)))
            else:
                raise TypeError(
                    f"a device is an index, a name or a PyOpenCL queue, not {device!r}"
                )

    def _open(self, runtime: _core.Runtime) -> None:
        self._runtime = runtime
        self._core = runtime.queue(
            None if self._pyopencl is None else self._pyopencl.int_ptr,
            threading.main_thread().ident or 0,
        )
        _queues.add(self)

    @property
    def device(self) -> Device:
        """The device that it runs on."""
        return Device(*self._runtime.device()[1:])

    def finish(self) -> None:
        """Wait for all work on the queue."""
        _loader.check_process()
        self._core.finish()

    def release_scratch(self) -> None:
        """Free the device memory that is kept between calls."""
        _loader.check_process()
        self._runtime.release_scratch()

    def cache_statistics(self) -> CacheStatistics:
        """What the program cache has done for this queue and those that share its programs."""
        compiled, loaded, driver_cached = self._runtime.cache_statistics()
        statistics = CacheStatistics(compiled, loaded)
        statistics.driver_cached = driver_cached
        return statistics

    def __repr__(self) -> str:
        return f"<clpix.Queue on {self.device.name}>"

    def __reduce__(self) -> Any:
        raise TypeError("a clpix.Queue belongs to one process, and cannot be pickled")


_lock = threading.RLock()
_default: Queue | None = None
_own_runtimes: dict[int, _core.Runtime] = {}
_queues: weakref.WeakSet[Queue] = weakref.WeakSet()


def default_queue() -> Queue:
    """The queue of calls that are given none and have no image on a device."""
    global _default
    _loader.check_process()
    if _default is None:
        with _lock:
            _default = _default or Queue()
    return _default


def set_default_queue(queue: Any) -> None:
    """Make a `Queue`, or a PyOpenCL `CommandQueue`, the default in all threads."""
    global _default
    _default = as_queue(queue)


def as_queue(queue: Any) -> Queue:
    _loader.check_process()
    if queue is None:
        return _default or default_queue()
    if isinstance(queue, Queue):
        return queue
    if _is_pyopencl_queue(queue):
        return _queue_around(queue)
    raise TypeError(
        f"queue must be a clpix.Queue or a PyOpenCL CommandQueue, not {queue!r}"
    )


def build_program(
    context: Any,
    source: str,
    options: str | Iterable[str] = "",
    *,
    name: str = "pyopencl",
    include_directories: Iterable[str | os.PathLike[str]] = (),
) -> Any:
    """Like `pyopencl.Program(context, source).build(options)`, through clpix's program cache.

    `name` labels the program in the cache's listings. A failed build is a RuntimeError that holds
    the compiler's log.
    """
    import pyopencl

    _loader.check_process()
    with _lock:
        runtime = _runtime_in(context.int_ptr, context.devices[0].int_ptr)
    # PyOpenCL lets every program include its headers, such as pyopencl-complex.h.
    headers = os.path.join(os.path.dirname(pyopencl.__file__), "cl")
    program = runtime.build_program(
        name,
        source,
        options if isinstance(options, str) else " ".join(options),
        [os.fspath(folder) for folder in (*include_directories, headers)],
    )
    return pyopencl.Program.from_int_ptr(program, retain=False)


def _is_pyopencl_queue(value: object) -> bool:
    return hasattr(value, "int_ptr") and hasattr(value, "device")


def _own_runtime(selector: str) -> _core.Runtime:
    core = _loader.core()
    if not core.list_devices():
        raise RuntimeError(f"No OpenCL device was found. {_loader.ADVICE}")
    identity = core.choose_device(selector)[0]
    if identity not in _own_runtimes:
        _own_runtimes[identity] = core.own_runtime(selector)
    return _own_runtimes[identity]


# These keep the user's objects alive, so they hold only the latest few.
@functools.lru_cache(maxsize=8)
def _runtime_in(context: int, device: int) -> _core.Runtime:
    return _loader.core().runtime_on(context, device)


@functools.lru_cache(maxsize=8)
def queue_in(context: int, device: int) -> Queue:
    """A queue of our own in another library's context."""
    queue = Queue.__new__(Queue)
    queue._pyopencl = None
    with _lock:
        queue._open(_runtime_in(context, device))
    return queue


_queue_around = functools.lru_cache(maxsize=16)(Queue)


@atexit.register
def _finish_all() -> None:
    """A driver that is still at work may crash as the process unloads it."""
    if not _loader.has_forked():
        for queue in list(_queues):
            queue.finish()

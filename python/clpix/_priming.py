"""Compiling every program ahead of time."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

from clpix._queues import Queue

# A context can take several hundred megabytes of a GPU's memory.
MEMORY_PER_JOB = 2**30


def prime(device: str | None, jobs: int | None) -> Iterator[bool]:
    """Yields, for each program, whether it had to be compiled. Drivers compile one at a time, so
    the jobs are processes."""
    queue = Queue(device)
    count = queue._runtime.program_count()
    jobs = jobs or max(
        1, min(os.cpu_count() or 1, queue.device.memory // MEMORY_PER_JOB, count)
    )
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        # The longest compiles are last in the list.
        yield from pool.map(
            _prime_one, repeat(device), repeat(_identity(queue)), reversed(range(count))
        )


def _identity(queue: Queue) -> str:
    device = queue.device
    return f"{device.name} of {device.platform} {device.driver}"


def _prime_one(device: str | None, wanted: str, program: int) -> bool:
    queue = Queue(device)
    if _identity(queue) != wanted:
        raise RuntimeError(
            f"a worker process found {_identity(queue)} in the place of {wanted}"
        )
    return queue._runtime.prime(program)

"""Times films from ordinary memory beside peers, in one run: python3 tools/peers/films.py

It needs the clpix package. It leaves out PyTorch or OpenCV if they are missing.
"""

import functools
import importlib.util
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import clpix


def milliseconds(work: Callable[[], Any]) -> float:
    work()
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def drift_by_pytorch(film: Any) -> Any:
    """Batched FFTs, to whole pixels."""
    import torch

    def spectra(frames: Any) -> Any:
        return torch.fft.rfft2(torch.from_numpy(frames.view("i2")).cuda().float())

    reference = spectra(film[:1]).conj()
    maps = (
        torch.fft.irfft2(spectra(film[i : i + 100]) * reference)
        for i in range(0, len(film), 100)
    )
    return torch.cat([one.flatten(1).argmax(1) for one in maps]).cpu()


def beads_by_opencv(film: Any, bead: Any) -> Any:
    import cv2

    return [
        cv2.minMaxLoc(cv2.matchTemplate(frame, bead, cv2.TM_CCOEFF_NORMED))
        for frame in film
    ]


def main() -> None:
    random = np.random.default_rng(1)
    scene = random.integers(0, 4096, (544, 544), np.uint16)
    drift = np.stack(
        [scene[y : y + 512, x : x + 512] for x, y in random.integers(0, 30, (1000, 2))]
    )
    beads = random.integers(0, 256, (10_000, 128, 128), np.uint8)
    bead = beads[0, 40:72, 50:82].copy()
    matcher = clpix.Matcher(bead)
    work: dict[str, Callable[[], Any]] = {
        "film-drift, clpix": lambda: clpix.register_each(drift[0], drift, search=32),
        "film-beads, clpix": lambda: list(matcher.find_each(beads)),
    }
    for name, film in (("drift", drift), ("beads", beads)):
        there = clpix.to_device(film)
        work[f"film-{name}, a bare upload"] = functools.partial(there.set, film)
    if importlib.util.find_spec("torch"):
        work["film-drift, PyTorch on CUDA"] = lambda: drift_by_pytorch(drift)
    if importlib.util.find_spec("cv2"):
        work["film-beads, OpenCV in a loop"] = lambda: beads_by_opencv(beads, bead)
    print(f"Median ms of 5 runs on {clpix.default_queue().device.name}")
    for name in sorted(work):
        print(f"{name:32}{milliseconds(work[name]):10.1f}", flush=True)


if __name__ == "__main__":
    main()

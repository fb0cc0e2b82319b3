#!/usr/bin/env python3
"""Times clpix's Python package from NumPy to NumPy, beside OpenCV, scikit-image and cuCIM.

Peers that are not installed are left out. Transfers to and from a GPU are timed too.
"""

import argparse
import importlib
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from inputs import noise
from peers import sample

import clpix

Works = dict[str, Callable[[], Any]]


def optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        print(f"from_python: leaving out {name}: {error}", file=sys.stderr)
        return None


cv2, feature = optional("cv2"), optional("skimage.feature")
cucim = optional("cucim.skimage.feature")
cupy = cucim and optional("cupy")
PEERS = {"clpix": clpix, "OpenCV": cv2, "scikit-image": feature, "cuCIM": cucim}


def matching(image: Any, side: int) -> Works:
    part = image[100 : 100 + side, 70 : 70 + side].copy()
    as_opencv = np.uint8 if image.dtype == np.uint8 else np.float32
    return {
        "clpix": lambda: clpix.match_template(image, part),
        "OpenCV": lambda: cv2.matchTemplate(
            np.asarray(image, as_opencv),
            np.asarray(part, as_opencv),
            cv2.TM_CCOEFF_NORMED,
        ),
        "scikit-image": lambda: feature.match_template(image, part),
        "cuCIM": lambda: cucim.match_template(
            cupy.asarray(image), cupy.asarray(part)
        ).get(),
    }


def finding(image: Any, side: int) -> Works:
    """Each gives the x and y of the best window."""
    part = image[60 : 60 + side, 70 : 70 + side].copy()

    def best(scores: Any) -> tuple[int, int]:
        y, x = divmod(int(scores.argmax()), scores.shape[1])
        return x, y

    return {
        "clpix": lambda: clpix.find(image, part)[0][:2],
        "OpenCV": lambda: cv2.minMaxLoc(
            cv2.matchTemplate(image, part, cv2.TM_CCOEFF_NORMED)
        )[3],
        "scikit-image": lambda: best(feature.match_template(image, part)),
        "cuCIM": lambda: best(
            cucim.match_template(cupy.asarray(image), cupy.asarray(part))
        ),
    }


def histograms(patches: Any, in_one_call: bool) -> Works:
    def counts(patch: Any) -> Any:
        codes = feature.local_binary_pattern(patch, 8, 1, "uniform")
        return np.bincount(codes.astype(int).ravel(), minlength=10)

    if in_one_call:
        return {
            "clpix": lambda: clpix.lbp_histogram(patches, 8, 1, "uniform"),
            "scikit-image": lambda: [counts(patch) for patch in patches],
        }
    return {
        "clpix": lambda: [clpix.lbp_histogram(one, 8, 1, "uniform") for one in patches]
    }


def cases() -> Iterator[tuple[str, Works]]:
    frame, colour = noise(1920, 1080, "gray8"), noise(1920, 1080, "bgr8")
    deep, patches = (
        noise(4096, 4096, "gray16"),
        noise(64, 300 * 64, "gray8").reshape(300, 64, 64),
    )
    yield (
        "gray 1080p",
        {
            "clpix": lambda: clpix.grayscale(colour, "bgr"),
            "OpenCV": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY),
        },
    )
    yield (
        "add 4096² u16",
        {"clpix": lambda: clpix.add(deep, 100), "OpenCV": lambda: cv2.add(deep, 100)},
    )
    yield (
        "minmax 4096² u16",
        {"clpix": lambda: clpix.minmax(deep), "OpenCV": lambda: cv2.minMaxLoc(deep)},
    )
    yield "300 LBP histograms of 64²", histograms(patches, True)
    yield "300 LBP histograms, a call each", histograms(patches, False)
    yield "match 1080p by 16²", matching(frame, 16)
    yield "match 1080p by 64²", matching(frame, 64)
    yield "match 4096² u16 by 512²", matching(deep, 512)
    yield "find 64² in 1080p", finding(frame, 64)
    yield "find 32² in 128²", finding(frame[:128, :128].copy(), 32)


def milliseconds(work: Callable[[], Any], compiles: bool) -> str:
    return f"{1000 * statistics.median(sample(work, compiles)):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--case", default="", help="only the cases with this in their names"
    )
    wanted = parser.parse_args().case
    peers = [name for name, module in PEERS.items() if module]
    print(f"{clpix.default_queue().device.name}. Median ms.")
    print(" " * 32 + "".join(f"{name:>14}" for name in peers))
    for name, works in cases():
        if wanted in name:
            times = [
                milliseconds(works[peer], peer in ("clpix", "cuCIM"))
                if peer in works
                else ""
                for peer in peers
            ]
            print(f"{name:32}" + "".join(f"{time:>14}" for time in times), flush=True)


if __name__ == "__main__":
    main()

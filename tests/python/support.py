import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

ROOT = Path(__file__).resolve().parents[2]


def noise(random, shape, dtype=np.uint8):
    if np.dtype(dtype).kind == "f":
        return random.random(shape).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def assert_same(actual, expected):
    assert type(actual) is np.ndarray
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(actual, expected)


def squared_differences(image, part):
    """Exact for integers."""
    windows = sliding_window_view(image.astype(float), part.shape)
    total = ((windows - part) ** 2).sum(axis=tuple(range(-part.ndim, 0)))
    return total.reshape(total.shape[:2]).astype(np.float32)


def python(*arguments, status=0, **variables):
    """Returns what it printed, to both streams."""
    result = subprocess.run(
        [sys.executable, "-B", *arguments],
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    assert result.returncode == status, result.stdout
    return result.stdout

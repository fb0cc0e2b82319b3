"""Running the programs, and making pixels."""

import json
import os
import resource
import subprocess

import numpy as np
import tifffile
from PIL import Image


def run(*command, status=0, timeout=600, **options):
    words = [word if isinstance(word, bytes) else str(word) for word in command]
    result = subprocess.run(
        words,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
        check=False,
        **options,
    )
    assert result.returncode == status, result.stderr
    return result


def clpix(*arguments, **options):
    return run("clpix", *arguments, **options)


def clpix_json(*arguments, **options):
    """The one object that is printed, read as strictly as a JSON parser can."""

    def forbid(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(
        clpix(*arguments, "--json", **options).stdout.encode("utf-8"),
        parse_constant=forbid,
    )


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(actual, expected)


def assert_reads(path, expected, note=None, transparent=0):
    """The file gives these pixels, with this note or with none."""
    result = run("convert_picture", path, "read.npy")
    assert_same(np.load("read.npy"), expected)
    assert int(result.stdout) == transparent
    if note is None:
        assert result.stderr == ""
    else:
        assert note in result.stderr and str(path) in result.stderr


def assert_refused(path, cause, *arguments, **options):
    message = run(
        "convert_picture", path, "refused.npy", *arguments, status=1, **options
    ).stderr
    assert f"'{path}'" in message and cause in message, message
    assert not os.path.exists("refused.npy")


def limit(kind, amount):
    """Options for run() that set a resource limit."""
    if (
        kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)
        and "CLPIX_TEST_SANITIZED" in os.environ
    ):
        return {}  # The sanitizer reserves terabytes of addresses.
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def noise(dtype="u1", channels=1, size=(37, 53), seed=1):
    """Pixels over the type's whole range, of an odd size."""
    random = np.random.default_rng(seed)
    shape = size if channels == 1 else (*size, channels)
    if np.dtype(dtype).kind == "f":
        return (random.standard_normal(shape) * 100).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype=dtype, endpoint=True)


def swap_red_and_blue(pixels):
    """To or from OpenCV's order."""
    return pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def zero_alphas(pixels):
    return (
        int((pixels[..., -1] == 0).sum())
        if pixels.ndim == 3 and pixels.shape[2] % 2 == 0
        else 0
    )


def saved(name, pixels):
    """Writes RGB-ordered pixels with NumPy or Pillow, and returns the name."""
    if name.endswith(".npy"):
        np.save(name, pixels)
    else:
        Image.fromarray(pixels).save(name)
    return name


def opened(name):
    return np.load(name) if name.endswith(".npy") else np.asarray(Image.open(name))


def places(result):
    return [(hit["template"], hit["x"], hit["y"]) for hit in result["matches"]]


def write_tagged(name, pixels, nodata, **options):
    """A TIFF with GDAL's nodata tag on every page."""
    tag = (42113, "s", 0, str(nodata), False)
    options.setdefault("photometric", "minisblack")
    tifffile.imwrite(name, pixels, extratags=[tag], **options)

"""Other people's readers get back what was written, and output appears whole or not at all."""

import os
import resource
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import assert_same, limit, noise, run, swap_red_and_blue

EXTENSIONS = ["png", "tif", "npy", "jpg", "pgm", "bmp"]


def convert(pixels, name, **options):
    np.save("in.npy", pixels)
    return run("convert_picture", "in.npy", name, **options)


@pytest.mark.parametrize(
    "name, dtypes, channel_counts",
    [
        ("a.PNG", ["u1", "u2"], [1, 3, 4]),
        ("a.pgm", ["u1", "u2"], [1]),
        ("a.pnm", ["u1", "u2"], [1, 3]),
        ("a.bmp", ["u1"], [1, 3]),
        ("a.tiff", ["u1", "u2", "i2", "f4"], [1, 3, 4]),
    ],
)
def test_lossless_formats(name, dtypes, channel_counts):
    for pixels in [
        noise(dtype, channels, size=(401, 333))
        for dtype in dtypes
        for channels in channel_counts
    ]:
        convert(pixels, name)
        if name == "a.tiff":
            assert_same(tifffile.imread(name), pixels)
        else:
            assert_same(
                swap_red_and_blue(cv2.imread(name, cv2.IMREAD_UNCHANGED)), pixels
            )


@pytest.mark.parametrize("channels", [1, 3])
def test_jpeg_is_what_pillow_writes_at_quality_95(channels):
    convert(noise(channels=channels), "a.jpeg")
    Image.fromarray(noise(channels=channels)).save("b.jpg", quality=95, subsampling=0)
    assert_same(np.asarray(Image.open("a.jpeg")), np.asarray(Image.open("b.jpg")))


@pytest.mark.parametrize(
    "pixels, name, cause",
    [
        (noise("u2"), "a.jpg", "16-bit"),
        (noise("u2"), "a.bmp", "16-bit"),
        (noise("i2"), "a.png", "signed"),
        (noise("f4"), "a.png", "floating-point"),
        (noise(channels=3), "a.pgm", "colour"),
        (noise(channels=4), "a.jpg", "alpha"),
        (noise(size=(1, 70000)), "a.jpg", "70000x1"),
    ],
)
def test_a_format_that_cannot_hold_the_picture(pixels, name, cause):
    message = convert(pixels, name, status=1).stderr
    assert name in message and cause in message and ".tif, .npy" in message
    assert os.listdir() == ["in.npy"]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_write_that_fails_leaves_the_old_file(extension):
    def fill_the_disk_early():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    old = Path("out." + extension)
    old.write_text("old")
    message = convert(
        noise(size=(300, 300)), old, status=1, preexec_fn=fill_the_disk_early
    ).stderr
    assert old.name in message and "too large" in message
    assert old.read_text() == "old" and sorted(os.listdir()) == ["in.npy", old.name]


def test_a_signal_in_mid_write_leaves_nothing():
    convert(
        noise(size=(300, 300)),
        "out.npy",
        status=-signal.SIGXFSZ,
        **limit(resource.RLIMIT_FSIZE, 10000),
    )
    assert os.listdir() == ["in.npy"]


def test_links_and_permissions_survive():
    Path("real.npy").touch(mode=0o600)
    Path("link.npy").symlink_to("real.npy")
    convert(noise(), "link.npy")
    assert (
        Path("link.npy").is_symlink()
        and Path("real.npy").stat().st_mode & 0o777 == 0o600
    )
    assert_same(np.load("real.npy"), noise())


def test_bad_destinations():
    Path("folder.png").mkdir()
    assert "is a folder" in convert(noise(), "folder.png", status=1).stderr
    assert "folder does not exist" in convert(noise(), "nowhere/a.png", status=1).stderr
    assert "one of .png, .tif" in convert(noise(), "a.pgn", status=2).stderr

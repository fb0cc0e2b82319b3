"""Files that cannot be read whole are refused, with their name and the cause."""

import resource
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from samples import write_samples
from support import assert_refused, limit, noise, run

SMALL_MEMORY = limit(resource.RLIMIT_AS, 200 << 20)


@pytest.mark.parametrize("share", [0.02, 0.3, 0.6, 0.97])
def test_cut_off(share):
    for path in write_samples("samples"):
        data = path.read_bytes()
        path.write_bytes(data[: int(len(data) * share)])
        assert_refused(path, "cut off")


def test_one_missing_byte():
    for path in write_samples("samples"):
        # Text loses only a newline, this TIFF padding, and a GIF a byte that is often left out.
        if path.name not in ["text.pgm", "lzw.tif", "palette.gif"]:
            path.write_bytes(path.read_bytes()[:-1])
            assert_refused(path, "cut off")


@pytest.mark.parametrize(
    "name",
    ["rgb.png", "rgb.jpg", "progressive.jpg", "lzw.tif", "tiles.tif", "text.pgm"],
)
def test_a_stretch_of_the_pixels_overwritten(name):
    write_samples("samples")
    data = bytearray(Path("samples", name).read_bytes())
    at = len(data) * 2 // 3
    data[at : at + 40] = b"\xff\xd0" * 20
    Path(name).write_bytes(data)
    assert_refused(name, "damaged")


def test_values_that_the_header_rules_out():
    Path("a.pgm").write_bytes(b"P5 2 1 1023\n\0\1\4\0")
    assert_refused("a.pgm", "maxval")
    Image.fromarray(noise(channels=3)).quantize(9).save("a.bmp")
    data = bytearray(Path("a.bmp").read_bytes())
    data[46:50] = struct.pack("<I", 3)
    Path("a.bmp").write_bytes(data)
    assert_refused("a.bmp", "palette")


def write_false_headers(side):
    """Small files that claim to be `side` pixels square."""

    def patched(name, at, new):
        data = bytearray(Path(name).read_bytes())
        data[at : at + len(new)] = new
        Path(name).write_bytes(data)
        return data

    for name in ["a.png", "a.jpg", "a.bmp"]:
        Image.fromarray(noise()).save(name)
    chunk = patched("a.png", 16, struct.pack(">II", side, side))[12:29]
    patched("a.png", 29, struct.pack(">I", zlib.crc32(chunk)))
    patched(
        "a.jpg",
        Path("a.jpg").read_bytes().index(b"\xff\xc0") + 5,
        struct.pack(">HH", side, side),
    )
    patched("a.bmp", 18, struct.pack("<ii", side, side))
    Path("a.pgm").write_text(f"P5 {side} {side} 255\nabc")
    with open("a.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<u2", "fortran_order": False, "shape": (side, side)}
        )
    tifffile.imwrite("a.tif", noise(), compression="zlib")
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        for tag in ["ImageWidth", "ImageLength", "RowsPerStrip"]:
            file.pages[0].tags[tag].overwrite(side)
    return ["a.png", "a.jpg", "a.bmp", "a.pgm", "a.npy", "a.tif"]


@pytest.mark.parametrize("side", [45000, 65535])
def test_over_the_pixel_limit(side):
    for name in write_false_headers(side):
        assert_refused(
            name,
            f"{side}x{side} pixels, more than the limit of 2000000000",
            **SMALL_MEMORY,
        )


def test_a_false_header_under_the_limit():
    for name in write_false_headers(30000):
        assert_refused(
            name, "memory" if name in ["a.jpg", "a.tif"] else "cut off", **SMALL_MEMORY
        )


def test_the_limit_is_adjustable():
    for path in write_samples("samples"):
        run("convert_picture", path, "--max-pixels", 37 * 53)
        assert_refused(path, "--max-pixels", "--max-pixels", 37 * 53 - 1)


def test_sizes_that_would_wrap():
    Path("a.pgm").write_text(f"P5 {2**32} {2**32} 255\nabc")
    assert_refused("a.pgm", "limit")
    Path("a.pgm").write_text(f"P5 {2**32 + 1} 1 255\nabc")
    assert_refused("a.pgm", "a side", "--max-pixels", "1e18")


@pytest.mark.parametrize("name", ["a.npy", "a.tif", "a.pgm", "a.png"])
def test_a_large_file_needs_little_more_memory_than_its_pixels(name):
    pixels = np.zeros((6000, 6000), "u2")
    {"a.npy": np.save, "a.tif": tifffile.imwrite}.get(name, cv2.imwrite)(name, pixels)
    assert (
        run(
            "convert_picture",
            name,
            **limit(resource.RLIMIT_DATA, pixels.nbytes * 5 // 4),
        ).stderr
        == ""
    )


def test_things_that_are_not_pictures():
    Path("empty.png").touch()
    Path("notes.png").write_text("Plain words")
    Path("folder.png").mkdir()
    Image.fromarray(noise()).save("pdf.png", "PDF")
    np.savez("a.npz", noise())
    assert_refused("missing.png", "No such file")
    assert_refused("empty.png", "is empty")
    assert_refused("notes.png", "not PNG, JPEG, TIFF")
    assert_refused("folder.png", "a folder")
    assert_refused("pdf.png", "a PDF")
    assert_refused("a.npz", ".npz archive")

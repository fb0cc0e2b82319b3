"""Pages, bands and regions, against slices of the arrays that were saved."""

import resource
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from support import assert_refused, assert_same, limit, noise, run


def stack(dtype="u2", channels=1, pages=5):
    return np.stack([noise(dtype, channels, seed=seed) for seed in range(pages)])


def part(name, *words):
    run("convert_picture", name, "part.npy", *words)
    return np.load("part.npy")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zlib", "tile": (16, 16), "bigtiff": True},
        {"imagej": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"truncate": True},
        {"ome": True},
        {"volumetric": True},
        {"volumetric": True, "tile": (1, 16, 16), "compression": "zlib"},
    ],
)
def test_tiff_stacks(options):
    tifffile.imwrite("a.tif", stack(), **options)
    assert_same(part("a.tif", "--pages"), stack())
    assert_same(
        part("a.tif", "--pages", "--region", "9,3,30,20"), stack()[:, 3:23, 9:39]
    )


def test_a_stack_with_one_directory_that_is_cut_off():
    tifffile.imwrite("a.tif", stack(), imagej=True, truncate=True)
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-100])
    assert_refused("a.tif", "cut off", "--pages")


def test_a_volume_whose_tiles_span_pages():
    tifffile.imwrite("a.tif", stack(), volumetric=True, tile=(2, 16, 16))
    assert_same(part("a.tif"), stack()[0])
    assert_refused("a.tif", "tiles span pages", "--pages")


def test_later_pages_are_decoded_on_several_threads_too():
    pages = np.stack([noise("u2", size=(1500, 1500), seed=seed) for seed in [1, 2]])
    tifffile.imwrite("a.tif", pages >> 12, compression="zlib", rowsperstrip=100)
    assert_same(part("a.tif", "--pages"), pages >> 12)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "dtype, channels, pages", [("u2", 1, 5), (">f4", 3, 5), ("u1", 1, 3), ("u1", 1, 1)]
)
def test_npy_stacks(dtype, channels, pages, order):
    pixels = stack(dtype[-2:], channels, pages)
    np.save("a.npy", pixels.astype(dtype, order=order))
    assert_same(part("a.npy", "--pages"), pixels)
    assert_same(
        part("a.npy", "--pages", "--region", "9,3,30,20"), pixels[:, 3:23, 9:39]
    )
    assert_refused("a.npy", "--pages")


@pytest.mark.parametrize("channels", [1, 3])
def test_other_readers_see_a_stack(channels):
    np.save("a.npy", stack("u1", channels))
    run("convert_picture", "a.npy", "b.tif", "--pages")
    assert_same(tifffile.imread("b.tif"), stack("u1", channels))
    assert Image.open("b.tif").n_frames == 5
    message = run("convert_picture", "a.npy", "b.png", "--pages", status=1).stderr
    assert "cannot hold 5 pages; use .tif or .npy" in message


def test_pages_of_different_sizes():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(noise())
        file.write(noise("f4", size=(5, 7)))
    run("convert_picture", "a.tif", "b.tif", "--pages")
    assert_same(tifffile.imread("b.tif", key=1), noise("f4", size=(5, 7)))
    message = run("convert_picture", "a.tif", "b.npy", "--pages", status=1).stderr
    assert "one size and type" in message and not Path("b.npy").exists()


@pytest.mark.parametrize("name", ["a.tif", "a.npy"])
def test_a_stack_or_a_region_takes_little_memory(name):
    save = np.save if name == "a.npy" else tifffile.imwrite
    small = limit(resource.RLIMIT_DATA, 12 << 20)
    save(name, np.zeros((40, 1000, 1000), "u1"))
    run("convert_picture", name, "b" + name, "--pages", **small)
    save(name, np.zeros((6000, 6000), "u1"))
    run("convert_picture", name, "--region", "99,99,500,5000", **small)


@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize("layout", [{"rowsperstrip": 5}, {"tile": (16, 32)}])
@pytest.mark.parametrize("dtype, channels", [("u2", 7), ("i1", 3)])
def test_random_parts_of_a_tiff(dtype, channels, layout, planes):
    pixels = noise(dtype, channels)
    stored = pixels if planes == "contig" else np.moveaxis(pixels, 2, 0)
    tifffile.imwrite(
        "a.tif", stored, photometric="minisblack", planarconfig=planes, **layout
    )
    pixels = pixels.astype(dtype.replace("1", "2"))
    random = np.random.default_rng(3)
    for band in range(channels):
        left, right = sorted(random.choice(54, 2, replace=False))
        top, bottom = sorted(random.choice(38, 2, replace=False))
        words = ["--region", f"{left},{top},{right - left},{bottom - top}"]
        expected = pixels[top:bottom, left:right]
        assert_same(part("a.tif", *words, "--band", band), expected[..., band])
        if channels == 3:
            assert_same(part("a.tif", *words), expected)


@pytest.mark.parametrize("name", ["a.png", "a.npy", "a.bmp", "a.tif"])
def test_a_band_of_a_region(name):
    pixels = noise(channels=4)
    np.save(name, pixels) if name == "a.npy" else Image.fromarray(pixels).save(name)
    assert_same(part(name, "--band", 2, "--region", "1,2,3,4"), pixels[2:6, 1:4, 2])
    assert_refused(name, "no band 4, only 0 to 3", "--band", 4)
    assert_refused(name, "not inside its 53x37", "--region", "50,0,4,4")


def test_a_region_of_packed_bits():
    tifffile.imwrite("a.tif", noise() > 127, photometric="minisblack")
    expected = (noise() > 127).astype("u1")[2:9, 3:44] * 255
    assert_same(part("a.tif", "--region", "3,2,41,7"), expected)


def test_a_region_is_of_the_upright_picture():
    tifffile.imwrite("a.tif", noise(), extratags=[(0x112, "H", 1, 6, False)])
    assert_same(
        part("a.tif", "--region", "1,40,30,9"), np.rot90(noise(), -1)[40:49, 1:31]
    )


@pytest.mark.parametrize("order", "CF")
def test_bands_of_an_array_first_or_last(order):
    pixels = noise("u2", 7)
    for array in [pixels, np.moveaxis(pixels, 2, 0)]:
        np.save("a.npy", array.copy(order))
        assert_same(part("a.npy", "--band", 5), pixels[..., 5])
        assert_refused("a.npy", "--band")

"""TIFF in the forms that microscopes and scanners write."""

import io
import itertools

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from support import assert_reads, assert_refused, noise, run, write_tagged, zero_alphas

LAYOUTS = [
    {},
    {"rowsperstrip": 5},
    {"tile": (16, 32)},
    {"compression": "zlib", "tile": (32, 16), "bigtiff": True},
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4"])
def test_layouts(dtype, byteorder, layout):
    tifffile.imwrite("a.tif", noise(dtype), byteorder=byteorder, **layout)
    assert_reads("a.tif", noise(dtype))
    for channels, planes in itertools.product([3, 4], ["contig", "separate"]):
        pixels = noise(dtype, channels)
        stored = pixels if planes == "contig" else np.moveaxis(pixels, 2, 0)
        tifffile.imwrite(
            "a.tif",
            stored,
            photometric="rgb",
            planarconfig=planes,
            byteorder=byteorder,
            **layout,
        )
        assert_reads("a.tif", pixels, transparent=zero_alphas(pixels))


@pytest.mark.parametrize(
    "compression", ["tiff_lzw", "packbits", "tiff_adobe_deflate", "jpeg"]
)
@pytest.mark.parametrize("channels", [1, 3])
def test_compression(channels, compression):
    Image.fromarray(noise(channels=channels)).save("a.tif", compression=compression)
    assert_reads("a.tif", np.asarray(Image.open("a.tif")))


@pytest.mark.parametrize("compression", ["group3", "group4"])
def test_fax_compression(compression):
    Image.fromarray(noise() > 200).save("a.tif", compression=compression)
    assert_reads("a.tif", (noise() > 200).astype("u1") * 255)


@pytest.mark.parametrize("layout", [{"rowsperstrip": 64}, {"tile": (256, 256)}])
def test_a_page_large_enough_for_several_threads(layout):
    pixels = noise("u2", size=(1500, 1777))
    tifffile.imwrite(
        "a.tif", pixels, compression="zlib", predictor=True, byteorder=">", **layout
    )
    assert_reads("a.tif", pixels)
    with open("a.tif", "r+b") as file:
        file.seek(3_000_000)
        file.write(bytes(100))
    assert_refused("a.tif", "damaged")


@pytest.mark.parametrize(
    "dtype, becomes", [("i1", "i2"), ("f2", "f4"), ("f8", "f8"), ("u4", "u4")]
)
def test_rare_types(dtype, becomes):
    tifffile.imwrite("a.tif", noise(dtype), byteorder=">")
    assert_reads("a.tif", noise(dtype).astype(becomes))


@pytest.mark.parametrize("bits, per_byte", [(4, 2), (12, 2 / 3)])
def test_packed_samples(bits, per_byte):
    """tifffile cannot pack bits here, so it writes the packed bytes and then the true tags."""
    values = noise("u2", size=(9, 24)) >> (16 - bits)
    digits = (values[..., None] >> np.arange(bits - 1, -1, -1)) & 1
    packed = np.packbits(digits.reshape(9, -1).astype("u1"), axis=1)
    tifffile.imwrite("a.tif", packed, metadata=None)
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        file.pages[0].tags["ImageWidth"].overwrite(round(packed.shape[1] * per_byte))
        file.pages[0].tags["BitsPerSample"].overwrite(bits)
    assert_reads("a.tif", values if bits > 8 else (values * 17).astype("u1"))


@pytest.mark.parametrize(
    "pixels", [noise("u1"), noise("u2"), noise("i2"), noise() > 127]
)
def test_white_is_zero(pixels):
    tifffile.imwrite(
        "a.tif", pixels, photometric="miniswhite", metadata=None, software="A scanner"
    )
    assert_reads(
        "a.tif", (~pixels).astype("u1") * 255 if pixels.dtype == bool else ~pixels
    )


def test_a_16_bit_palette_keeps_its_depth():
    palette = noise("u2", size=(3, 256))
    tifffile.imwrite("a.tif", noise(), photometric="palette", colormap=palette)
    assert_reads("a.tif", palette.T[noise()])


def test_gray_with_alpha():
    pixels = noise(channels=2)
    tifffile.imwrite(
        "a.tif", pixels, photometric="minisblack", extrasamples=["unassalpha"]
    )
    assert_reads("a.tif", pixels[..., 0], transparent=zero_alphas(pixels))


@pytest.mark.parametrize("compression", ["raw", "jpeg"])
def test_ycbcr(compression):
    ramp = np.add.outer(np.arange(37) * 3, np.arange(53) * 2).astype("u1")
    pixels = np.dstack([ramp, 255 - ramp, ramp // 2])
    Image.fromarray(pixels).convert("YCbCr").save(
        "a.tif", compression=compression, quality=None if compression == "raw" else 98
    )
    run("convert_picture", "a.tif", "a.npy")
    assert np.abs(np.load("a.npy").astype(int) - pixels).max() <= 5


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(orientation):
    tifffile.imwrite("a.tif", noise(), extratags=[(0x112, "H", 1, orientation, False)])
    shown = Image.fromarray(noise())
    shown.getexif()[0x112] = orientation
    assert_reads("a.tif", np.asarray(ImageOps.exif_transpose(shown)))


@pytest.mark.parametrize(
    "options",
    [{}, {"imagej": True, "truncate": True}, {"volumetric": True, "tile": (1, 16, 16)}],
)
def test_later_pages_get_a_note(options):
    stack = np.stack([noise("u2", seed=seed) for seed in range(5)])
    tifffile.imwrite("a.tif", stack, **options)
    assert_reads("a.tif", stack[0], note="5 pages")


def test_private_tags_pass_in_silence():
    tifffile.imwrite(
        "a.tif", noise(), extratags=[(50838, "s", 0, "A microscope's settings", False)]
    )
    assert_reads("a.tif", noise())


def test_pages_that_are_not_pictures():
    tifffile.imwrite(
        "a.tif", noise(channels=7), photometric="minisblack", planarconfig="contig"
    )
    assert_refused("a.tif", "7 channels")
    tifffile.imwrite("a.tif", np.ones((8, 8), "c8"))
    assert_refused("a.tif", "complex")


def unwrite(name, blocks):
    with tifffile.TiffFile(name, mode="r+b") as file:
        page = file.pages[0]
        kind = "Tile" if page.is_tiled else "Strip"
        for tag in [page.tags[kind + "Offsets"], page.tags[kind + "ByteCounts"]]:
            tag.overwrite([0 if i in blocks else v for i, v in enumerate(tag.value)])


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    "layout, holes",
    [
        ({"tile": (16, 32)}, [np.s_[:16, :32], np.s_[16:32, 32:]]),
        ({"rowsperstrip": 10}, [np.s_[:10], np.s_[30:]]),
    ],
)
@pytest.mark.parametrize("nodata", [None, -9999])
def test_sparse_files(nodata, layout, holes, compression):
    pixels = noise("i2")
    if nodata is None:
        tifffile.imwrite("a.tif", pixels, compression=compression, **layout)
    else:
        write_tagged("a.tif", pixels, nodata, compression=compression, **layout)
    unwrite("a.tif", [0, 3])
    for hole in holes:
        pixels[hole] = nodata or 0
    assert_reads("a.tif", pixels, note=nodata and "nodata value -9999")


def test_a_list_of_tiles_that_is_too_short_is_damage():
    tifffile.imwrite("a.tif", noise(), tile=(16, 16))
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        for name in ["TileOffsets", "TileByteCounts"]:
            file.pages[0].tags[name].overwrite(file.pages[0].tags[name].value[:5])
    assert_refused("a.tif", "damaged")


def test_a_display_table_is_not_data():
    green = np.zeros((3, 256), "u2")
    green[1] = np.arange(256) * 256
    values = 20 + noise() // 2
    tifffile.imwrite("a.tif", values, imagej=True, colormap=green)
    assert_reads("a.tif", values, note="display table")
    description = "ImageJ=1.54f\n"
    tifffile.imwrite("a.tif", values, photometric="miniswhite", description=description)
    assert_reads("a.tif", values, note="inverted display table")


def test_an_unspecified_fourth_channel_is_data():
    pixels = noise(channels=4)
    assert zero_alphas(pixels) > 0
    tifffile.imwrite("a.tif", pixels, photometric="rgb", extrasamples=["unspecified"])
    assert_reads("a.tif", pixels, transparent=0)
    run("convert_picture", "a.tif", "b.tif")
    assert tifffile.TiffFile("b.tif").pages[0].extrasamples == (0,)


@pytest.mark.parametrize("below", [0, 1])
def test_a_preview_comes_first(below):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(noise(size=(5, 7)), subfiletype=1, subifds=below, metadata=None)
        file.write(noise("u2"), metadata=None)
    if below:  # tifffile takes whatever lies below a page for a preview.
        with tifffile.TiffFile("a.tif", mode="r+b") as file:
            tag = file.pages[0].pages[0].tags.get("NewSubfileType")
            if tag:
                tag.overwrite(0)
    assert_reads("a.tif", noise("u2"))


def test_overviews_are_not_pages():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(noise())
        file.write(noise()[::2, ::2], subfiletype=1)
    assert_reads("a.tif", noise())


def test_a_palette_with_alpha():
    palette, stored = noise(size=(256, 3)), noise(channels=2)
    picture = Image.frombytes("PA", (53, 37), stored.tobytes())
    picture.putpalette(palette.tobytes())
    picture.save("a.tif")
    expected = np.dstack([palette[stored[..., 0]], stored[..., 1]])
    assert_reads("a.tif", expected, transparent=zero_alphas(expected))


@pytest.mark.parametrize("options", [{}, {"metadata": None}, {"software": "Ours"}])
def test_a_boolean_array_reads_back_as_it_was_written(options):
    mask = noise() > 99
    tifffile.imwrite("a.tif", mask, **options)
    assert_reads("a.tif", mask.astype("u1") * 255)


@pytest.mark.parametrize("truncated", [(True, True), (True, False), (False, True)])
def test_each_series_may_be_truncated(truncated):
    stack = np.stack([noise("u2", seed=seed) for seed in range(7)])
    with tifffile.TiffWriter("a.tif") as file:
        for series, truncate in zip((stack[:2], stack[2:]), truncated):
            file.write(series, photometric="minisblack", truncate=truncate)
    run("convert_picture", "a.tif", "a.npy", "--pages")
    np.testing.assert_array_equal(np.load("a.npy"), stack)


@pytest.mark.parametrize("shared_tables", [False, True])
def test_a_jpeg_in_a_tiff_may_be_padded_but_not_damaged(shared_tables):
    stream = io.BytesIO()
    Image.fromarray(noise(size=(32, 48))).save(stream, "JPEG")
    whole = stream.getvalue()
    expected = np.asarray(Image.open(stream))

    def write(jpeg):
        tags = []
        if shared_tables:
            start, frame = jpeg.index(b"\xff\xdb"), jpeg.index(b"\xff\xc0")
            tables = b"\xff\xd8" + jpeg[start:frame] + b"\xff\xd9"
            jpeg, tags = jpeg[:start] + jpeg[frame:], [(347, 7, None, tables, True)]
        options = {
            "shape": (32, 48),
            "dtype": "u1",
            "tile": (32, 48),
            "extratags": tags,
        }
        tifffile.imwrite("a.tif", iter([jpeg]), compression="zlib", **options)
        with tifffile.TiffFile("a.tif", mode="r+b") as file:
            file.pages[0].tags["Compression"].overwrite(7)

    padded_header = whole.replace(b"\xff\xda", bytes(9) + b"\xff\xda")
    for jpeg in (whole, whole[:-2] + bytes(99) + whole[-2:], padded_header):
        write(jpeg)
        assert_reads("a.tif", expected)
    for jpeg in (whole[:-2] + bytes(range(99)), padded_header[:-300]):
        write(jpeg + whole[-2:])
        assert_refused("a.tif", "damaged")

"""Files from other people's writers give the pixels that went into them."""

import struct
from pathlib import Path

import cv2
import numpy as np
import png
import pytest
from PIL import Image, ImageOps
from support import (
    assert_reads,
    assert_refused,
    assert_same,
    noise,
    run,
    swap_red_and_blue,
    zero_alphas,
)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(
    "name, dtype", [("a.png", "u1"), ("a.png", "u2"), ("a.bmp", "u1"), ("a.tif", "u2")]
)
def test_opencv_files(name, dtype, channels):
    pixels = noise(dtype, channels)
    assert cv2.imwrite(name, swap_red_and_blue(pixels))
    assert_reads(name, pixels, transparent=zero_alphas(pixels))


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 4, 8, 16])
def test_png_gray(bits, interlace):
    values = noise("u2") >> (16 - bits)
    with open("a.png", "wb") as file:
        png.Writer(
            53, 37, greyscale=True, bitdepth=bits, interlace=interlace, gamma=0.7
        ).write(file, values.tolist())
    assert_reads(
        "a.png",
        values if bits == 16 else (values * (255 // (2**bits - 1))).astype("u1"),
    )


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [2, 4])
def test_png_alpha_interlaced(dtype, channels):
    pixels = noise(dtype, channels)
    pixels[:5, :, -1] = 0
    writer = png.Writer(
        53,
        37,
        greyscale=channels == 2,
        alpha=True,
        bitdepth=8 * pixels.itemsize,
        interlace=True,
    )
    with open("a.png", "wb") as file:
        writer.write(file, pixels.reshape(37, -1).tolist())
    assert_reads(
        "a.png",
        pixels[..., 0] if channels == 2 else pixels,
        transparent=zero_alphas(pixels),
    )


@pytest.mark.parametrize("gray", [False, True])
@pytest.mark.parametrize(
    "name, colours",
    [("a.png", 2), ("a.png", 13), ("a.png", 256), ("a.bmp", 200), ("a.tif", 256)],
)
def test_palettes(name, colours, gray):
    indices = (noise("u2") % colours).astype("u1")
    palette = noise("u1", size=(colours, 3))
    if gray:
        palette[:] = palette[:, :1]
    picture = Image.fromarray(indices)
    picture.putpalette(palette.tobytes())
    picture.save(name)
    assert_reads(name, palette[indices, 0] if gray else palette[indices])


@pytest.mark.parametrize("mode", ["P", "L", "RGB"])
def test_png_with_a_transparent_colour(mode):
    picture = Image.fromarray(noise(channels=3) & 0xC0).convert(mode)
    picture.save("a.png", transparency=picture.getpixel((0, 0)))
    rgba = np.asarray(Image.open("a.png").convert("RGBA"))
    assert zero_alphas(rgba) > 0
    assert_reads(
        "a.png", rgba[..., 0] if mode == "L" else rgba, transparent=zero_alphas(rgba)
    )


def test_animated_png():
    Image.fromarray(noise()).save(
        "a.png", save_all=True, append_images=[Image.fromarray(noise(seed=2))]
    )
    assert_reads("a.png", noise(), note="later frames")


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.pbm", "a.tif"])
def test_one_bit(name):
    bits = noise() > 127
    Image.fromarray(bits).save(name)
    assert_reads(name, bits.astype("u1") * 255)


@pytest.mark.parametrize(
    "options",
    [{}, {"progressive": True}, {"subsampling": 0, "icc_profile": bytes(70000)}],
)
@pytest.mark.parametrize("channels", [1, 3])
def test_jpeg(channels, options):
    Image.fromarray(noise(channels=channels)).save("a.jpg", **options)
    assert_reads("a.jpg", np.asarray(Image.open("a.jpg")))


def test_jpeg_with_the_padding_and_trailer_that_phones_add():
    Image.fromarray(noise(channels=3)).save("a.jpg")
    data = Path("a.jpg").read_bytes()
    Path("b.jpg").write_bytes(
        data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1) + b"a motion photo's video"
    )
    assert_reads("b.jpg", np.asarray(Image.open("a.jpg")))


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_cmyk(name):
    Image.frombytes("CMYK", (53, 37), noise(channels=4).tobytes()).save(name)
    light = 255 - np.asarray(Image.open(name)).astype(float)
    assert_reads(
        name, np.round(light[..., :3] * light[..., 3:] / 255).astype("u1"), note="CMYK"
    )


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    "name, endian", [("a.jpg", "<"), ("a.jpg", ">"), ("a.png", ">")]
)
def test_exif_orientation(name, endian, orientation):
    exif = Image.Exif()
    exif.endian = endian
    exif.update({0x10F: "A camera maker", 0x112: orientation})
    Image.fromarray(noise(channels=3, size=(70, 131))).save(name, exif=exif)
    assert_reads(name, np.asarray(ImageOps.exif_transpose(Image.open(name))))


@pytest.mark.parametrize("binary", [0, 1])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("name, channels", [("a.pgm", 1), ("a.ppm", 3)])
def test_pnm(name, channels, dtype, binary):
    pixels = noise(dtype, channels)
    assert cv2.imwrite(
        name, swap_red_and_blue(pixels), [cv2.IMWRITE_PXM_BINARY, binary]
    )
    assert_reads(name, pixels)


@pytest.mark.parametrize(
    "name, dtype, channels",
    [("a.pam", "u2", 1), ("a.pfm", "f4", 1), ("a.pfm", "f4", 3)],
)
def test_pam_and_pfm(name, dtype, channels):
    assert cv2.imwrite(name, swap_red_and_blue(noise(dtype, channels)))
    assert_reads(name, noise(dtype, channels))


@pytest.mark.parametrize(
    "data, expected, note",
    [
        (
            b"P5\n# From GIMP\n2 # wide\n#\n1\n255\n\n#",
            np.array([[10, 35]], "u1"),
            None,
        ),
        (b"P5\r\n# From Windows\r\n2 1\r\n255\r\n\1\2", np.array([[1, 2]], "u1"), None),
        (b"P5\r2 1\r255\r\n\2", np.array([[10, 2]], "u1"), None),
        (b"P5 2 1 4095\n\x0f\xff\0\1", np.array([[4095, 1]], "u2"), None),
        (b"P2 3 1 15 0 # dark\n 1\t15", np.array([[0, 17, 255]], "u1"), "stretched"),
        (b"P1 3 2\n011\n1 0 0\n", np.array([[255, 0, 0], [0, 255, 255]], "u1"), None),
        (b"P5 1 1 255\n\7P5 1 1 255\n\1", np.array([[7]], "u1"), "first picture"),
    ],
)
def test_pnm_headers(data, expected, note):
    Path("a.pnm").write_bytes(data)
    assert_reads("a.pnm", expected, note)


def write_bmp(width, height, bits, compression, table, data):
    """Neither Pillow nor OpenCV writes these kinds; OpenCV's reader confirms that they are valid."""
    colours = len(table) // 4 if bits <= 8 else 0
    header = (
        struct.pack(
            "<IiiHHIIiiII",
            40,
            width,
            height,
            1,
            bits,
            compression,
            len(data),
            0,
            0,
            colours,
            0,
        )
        + table
    )
    Path("a.bmp").write_bytes(
        struct.pack("<2sIII", b"BM", 14 + len(header + data), 0, 14 + len(header))
        + header
        + data
    )
    return swap_red_and_blue(cv2.imread("a.bmp"))


@pytest.mark.parametrize(
    "height, bits, compression, data",
    [
        (2, 8, 1, "0201 0003 020304 00 0000 0509 0000 0001"),
        (2, 4, 2, "0512 0000 0003 3450 0267 0001"),
        (2, 4, 0, "12345000 6789a000"),
        (-2, 8, 0, "0102030405000000 060708090a000000"),
    ],
)
def test_bmp_run_lengths_and_top_down(height, bits, compression, data):
    expected = write_bmp(
        5, height, bits, compression, noise(size=(16, 4)).tobytes(), bytes.fromhex(data)
    )
    assert_reads("a.bmp", expected)


def test_bmp_bit_fields():
    opencv = write_bmp(
        4,
        1,
        16,
        3,
        struct.pack("<3I", 0xF800, 0x7E0, 0x1F),
        struct.pack("<4H", 0xF800, 0x7E0, 0x1F, 0),
    )
    assert_reads("a.bmp", (opencv > 0).astype("u1") * 255)


def test_bmp_with_an_unused_fourth_byte():
    assert_reads("a.bmp", write_bmp(2, 1, 32, 0, b"", bytes([1, 2, 3, 0, 4, 5, 6, 0])))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize(
    "dtype, channels", [("u1", 4), ("u2", 1), ("i2", 3), ("f4", 3)]
)
def test_npy(dtype, channels, endian, order):
    pixels = noise(dtype, channels, size=(301, 170))
    np.save("a.npy", pixels.astype(endian + dtype, order=order))
    assert_reads("a.npy", pixels)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f8", "i4", "u4", "i8", "u8"])
def test_wide_npy_types_are_kept(dtype, order):
    pixels = noise(dtype, size=(200, 201))
    np.save("a.npy", pixels.astype(">" + dtype, order=order))
    assert_reads("a.npy", pixels)


@pytest.mark.parametrize(
    "pixels, becomes",
    [
        (noise() > 127, "u1"),
        (noise("i1"), "i2"),
        (np.arange(65536, dtype="u2").reshape(256, 256).view("f2"), "f4"),
        (np.array([[np.nan, np.inf, -0.5]]), "f8"),
    ],
)
def test_npy_types_that_convert_exactly(pixels, becomes):
    np.save("a.npy", pixels)
    with np.errstate(invalid="ignore"):
        assert_reads("a.npy", pixels.astype(becomes))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions_with_one_channel(version):
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, noise()[..., None], version)
    assert_reads("a.npy", noise())


@pytest.mark.parametrize(
    "array, cause",
    [
        (np.zeros(5), "(5,)"),
        (np.zeros((0, 5)), "empty"),
        (np.zeros((3, 8, 9)), "transpose"),
        (np.zeros((2, 8, 9, 3)), "(2, 8, 9, 3)"),
        (np.zeros((2, 2), complex), "complex"),
        (np.zeros((2, 2), object), "objects"),
        (np.zeros((2, 2), "U3"), "strings"),
        (np.zeros((2, 2), "u1,f4"), "records"),
    ],
)
def test_arrays_that_are_not_pictures(array, cause):
    np.save("a.npy", array)
    assert_refused("a.npy", cause)


@pytest.mark.parametrize(
    "name", ["really a PNG.JPG", "显微镜 照片.TIF", "no extension"]
)
def test_the_format_comes_from_the_content(name):
    Image.fromarray(noise()).save(name, "PNG")
    assert_reads(name, noise())


def test_a_pipe():
    Image.fromarray(noise(size=(400, 300))).save("a.tif")
    run("sh", "-c", "cat a.tif | convert_picture /dev/stdin b.npy")
    assert_same(np.load("b.npy"), noise(size=(400, 300)))


@pytest.mark.parametrize(
    "padding, note",
    [
        (bytes(3), None),
        (bytes(9000), None),
        (b"\xaa" * 40, None),
        (bytes(range(1, 14)), "stray bytes"),
    ],
    ids=["three zeros", "many zeros", "one value", "stray bytes"],
)
@pytest.mark.parametrize("marker", [b"\xff\xd9", b"\xff\xd2"])
def test_jpeg_with_the_padding_that_webcams_add(marker, padding, note):
    restarts = [cv2.IMWRITE_JPEG_RST_INTERVAL, 2] if marker == b"\xff\xd2" else []
    assert cv2.imwrite("a.jpg", noise(channels=3), restarts)
    data = Path("a.jpg").read_bytes()
    at = data.rindex(marker)
    Path("b.jpg").write_bytes(data[:at] + padding + data[at:])
    assert_reads("b.jpg", np.asarray(Image.open("a.jpg")), note)


def test_jpeg_whose_pixels_end_early_is_not_padded():
    Image.fromarray(noise(channels=3)).save("a.jpg")
    data = bytearray(Path("a.jpg").read_bytes())
    data[900:1200] = b"\x28\xa2\x8a" * 100  # Empty blocks.
    Path("a.jpg").write_bytes(data)
    assert_refused("a.jpg", "damaged")


def write_pam(pixels, kind, maxval):
    height, width, depth = pixels.shape
    header = f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {depth}\nMAXVAL {maxval}\n"
    stored = pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()
    Path("a.pam").write_bytes(f"{header}TUPLTYPE {kind}\nENDHDR\n".encode() + stored)


@pytest.mark.parametrize("kind, channels", [("CMYK", 4), ("CMYK_ALPHA", 5)])
@pytest.mark.parametrize("dtype, maxval", [("u1", 255), ("u2", 4095)])
def test_cmyk_pam(dtype, maxval, kind, channels):
    inks = noise(dtype, channels) & maxval
    write_pam(inks, kind, maxval)
    light = maxval - inks.astype(float)
    rgb = np.round(light[..., :3] * light[..., 3:4] / maxval).astype(dtype)
    expected = np.dstack([rgb, inks[..., 4:]])
    assert_reads("a.pam", expected, "CMYK", zero_alphas(expected))


def test_a_pam_says_whether_it_has_alpha():
    pixels = noise(channels=4)
    write_pam(pixels, "RGB_ALPHA", 255)
    assert_reads("a.pam", pixels, transparent=zero_alphas(pixels))
    write_pam(pixels, "RGB_INFRARED", 255)
    assert_reads("a.pam", pixels, transparent=0)


@pytest.mark.parametrize("options", [{"lossless": True}, {"quality": 70}])
@pytest.mark.parametrize("channels", [3, 4])
def test_webp(channels, options):
    Image.fromarray(noise(channels=channels)).save("a.webp", **options)
    expected = np.asarray(Image.open("a.webp"))
    assert_reads("a.webp", expected, transparent=zero_alphas(expected))


def test_webp_orientation():
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(noise(channels=3)).save("a.webp", lossless=True, exif=exif)
    assert_reads("a.webp", np.rot90(noise(channels=3), -1))


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize("mode, options", [("RGB", {}), ("RGBA", {"transparency": 3})])
def test_gif(mode, options, interlace):
    picture = Image.fromarray(noise(channels=3)).quantize(40)
    picture.save("a.gif", interlace=interlace, **options)
    expected = np.asarray(Image.open("a.gif").convert(mode))
    assert_reads("a.gif", expected, transparent=zero_alphas(expected))
    Path("a.gif").write_bytes(Path("a.gif").read_bytes().removesuffix(b";"))
    assert_reads("a.gif", expected, transparent=zero_alphas(expected))


def test_the_background_of_a_gif_is_in_its_global_palette():
    screen = (
        b"GIF89a" + struct.pack("<HHBBB", 3, 1, 0x80, 1, 0) + bytes([0, 0, 0, 9, 8, 7])
    )
    frame = b"," + struct.pack("<HHHHB", 1, 0, 1, 1, 0x80) + bytes([1, 2, 3, 4, 5, 6])
    Path("a.gif").write_bytes(screen + frame + b"\x02\x02\x44\x01\x00;")
    assert_reads("a.gif", np.uint8([[[9, 8, 7], [1, 2, 3], [9, 8, 7]]]))


@pytest.mark.parametrize("name, channels", [("a.gif", 1), ("a.webp", 3)])
def test_the_first_frame_of_an_animation(name, channels):
    first, *rest = [Image.fromarray(noise("u1", channels, seed=s)) for s in [1, 2, 3]]
    first.save(name, save_all=True, append_images=rest, lossless=True)
    assert_reads(name, noise(channels=channels), note="later frames")


def test_a_webp_frame_that_covers_part_of_its_canvas():
    def chunk(name, body):
        return name + struct.pack("<I", len(body)) + body

    def fields(*values):
        return b"".join(value.to_bytes(3, "little") for value in values)

    pixels = noise(channels=3, size=(5, 7))
    Image.fromarray(pixels).save("a.webp", lossless=True)
    frame = fields(2, 1, 6, 4, 0) + b"\0" + Path("a.webp").read_bytes()[12:]
    chunks = chunk(b"VP8X", b"\2\0\0\0" + fields(19, 9)) + chunk(b"ANIM", bytes(6))
    Path("a.webp").write_bytes(chunk(b"RIFF", b"WEBP" + chunks + chunk(b"ANMF", frame)))
    expected = np.zeros((10, 20, 4), "u1")
    expected[2:7, 4:11] = np.dstack([pixels, np.full((5, 7), 255)])
    assert_reads("a.webp", expected, transparent=zero_alphas(expected))

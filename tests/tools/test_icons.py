"""Templates as people really save them: soft edges, shadows, shapes in alpha, lossy masks."""

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from support import clpix, clpix_json, noise, opened, places, saved

SIDE = 24


def shrunk(drawing):
    return cv2.resize(drawing, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def outline(seed):
    """The opacity of an anti-aliased shape."""
    corners = np.random.default_rng(seed).integers(24, 8 * SIDE - 24, (7, 2), "i4")
    drawing = np.zeros((8 * SIDE, 8 * SIDE), "u1")
    return shrunk(cv2.polylines(drawing, [corners], True, 255, 18))


def icon(seed, shadow=False):
    colours = cv2.resize(noise(channels=3, size=(4, 4), seed=seed), (SIDE, SIDE))
    opacity = outline(seed) / 255
    if shadow:
        shade = 0.6 * ndimage.gaussian_filter(np.roll(opacity, (2, 2), (0, 1)), 2)
        total = opacity + shade * (1 - opacity)
        colours = colours * (opacity / total.clip(1e-9))[..., None]
        opacity = total
    return np.dstack([colours, 255 * opacity]).round().astype("u1")


def plain_icon(seed, colour):
    return np.dstack([np.full((SIDE, SIDE, 3), colour, "u1"), outline(seed)])


def screen(icons, backgrounds):
    """Each icon on a tile of its own, and where they are."""
    page = Image.new("RGBA", (40 * len(icons), 48))
    for i, (pixels, background) in enumerate(zip(icons, backgrounds)):
        page.paste((*map(int, background), 255), (40 * i, 0, 40 * i + 40, 48))
        page.alpha_composite(Image.fromarray(pixels), (40 * i + 7, 11))
    page.convert("RGB").save("screen.png")
    return [(i, 40 * i + 7, 11) for i in range(len(icons))]


def save_all(icons):
    return [saved(f"icon{i}.png", pixels) for i, pixels in enumerate(icons)]


@pytest.mark.parametrize("shadow", [False, True])
def test_thirty_icons_with_soft_edges(shadow):
    icons = [icon(seed, shadow) for seed in range(30)]
    expected = screen(icons, noise(size=(30, 3)))
    result = clpix_json("match", "screen.png", *save_all(icons), "--threshold", 0.9)
    assert set(places(result)) >= set(expected)
    assert sorted(places(result)[:30]) == expected
    assert result["matches"][29]["score"] > 0.99


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (200, 30, 30)])
def test_a_shape_that_is_wholly_in_the_alpha(colour):
    backgrounds = [(235, 235, 200), (30, 30, 40), (20, 90, 220), colour]
    pattern = plain_icon(1, colour)
    spots = screen([pattern] * 4 + [plain_icon(2, colour)], [*backgrounds, (128,) * 3])
    words = ["match", "screen.png", saved("t.png", pattern), "--threshold", 0.95]
    for extra in [[], ["--gray"]]:
        result = clpix_json(*words, *extra, "--map", "map.npy")
        assert sorted(places(result)) == [(0, x, y) for _, x, y in spots[:3]]
        assert opened("map.npy")[11, 7] > 0.95


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_shape_on_a_busy_background(dtype):
    scale = np.iinfo(dtype).max // 255
    opacity = outline(1)[..., None] / 255
    pixels = noise(channels=3, size=(90, 120)) * 1.0
    pixels[30:54, 70:94] *= 1 - opacity
    cv2.imwrite("a.png", (pixels * scale).round().astype(dtype))
    cv2.imwrite("t.png", plain_icon(1, (0, 0, 0)).astype(dtype) * scale)
    result = clpix_json("match", "a.png", "t.png")
    assert places(result) == [(0, 70, 30)] and result["matches"][0]["score"] > 0.95


def test_shapes_and_pictures_compete():
    icons = [plain_icon(1, (0, 0, 0)), icon(2), plain_icon(3, (255, 255, 255))]
    expected = screen(icons, [(200, 200, 90)] * 3)
    names = save_all([*icons, plain_icon(1, (9, 9, 9))])
    words = ["match", "screen.png", *names]
    top = places(clpix_json(*words, "--top", 3))
    assert sorted(place[1:] for place in top) == [place[1:] for place in expected]
    assert places(clpix_json(*words, "--top", 0))[:3] == top
    apart = places(clpix_json(*words, "--per-template"))
    assert sorted(apart) == [*expected, (3, 7, 11)]


def test_a_mask_saved_as_jpeg():
    mask = cv2.circle(np.zeros((SIDE, SIDE), "u1"), (12, 12), 8, 255, -1)
    Image.fromarray(mask).save("m.jpg")
    assert (opened("m.jpg")[mask == 0] != 0).any()
    pattern = np.where(mask, noise()[5:29, 9:33], noise(size=mask.shape, seed=2))
    words = [saved("a.png", noise()), saved("t.png", pattern), "--mask", "m.jpg"]
    result = clpix("match", *words)
    assert result.stdout == "x=9 y=5 score=1 t.png\n" and "JPEG" in result.stderr


@pytest.mark.parametrize("method", ["ccoeff", "ccoeff_normed"])
def test_a_flat_template(method):
    pixels = noise(channels=3)
    pixels[20:30, 30:40] = (9, 99, 199)
    words = ["match", saved("a.png", pixels), saved("t.png", pixels[20:30, 30:40])]
    result = clpix(*words, "--method", method, "--map", "map.npy")
    assert result.stdout == "" and "sqdiff" in result.stderr
    assert not opened("map.npy").any()
    assert places(clpix_json(*words, "--method", "sqdiff")) == [(0, 30, 20)]
    other = saved("u.png", pixels[:9, 3:12])
    result = clpix_json(*words, other, "--method", method, "--per-template")
    assert places(result) == [(1, 3, 0)]


def test_a_palette_tiff_and_its_own_png_crop():
    palette = noise("u2", size=(3, 256))
    tifffile.imwrite("a.tif", noise(), photometric="palette", colormap=palette)
    Image.open("a.tif").crop((20, 5, 40, 25)).save("t.png")
    assert clpix("match", "a.tif", "t.png").stdout == "x=20 y=5 score=1 t.png\n"
    Image.open("a.tif").convert("RGB").save("a.png")
    assert clpix("match", "a.png", "a.tif").stdout == "x=0 y=0 score=1 a.tif\n"

"""Pictures as users bring them: icons, palettes, masked arrays, wide types and weights."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data, transform
from support import assert_same, noise

import clpix


def place(hit):
    return hit.x, hit.y


def outline(seed, side=24, thickness=2.2):
    """The opacity of an anti-aliased shape."""
    corners = np.random.default_rng(seed).integers(side, 7 * side, (6, 2)).tolist()
    drawing = Image.new("L", (8 * side, 8 * side))
    line = [tuple(corner) for corner in corners + corners[:1]]
    ImageDraw.Draw(drawing).line(line, 255, round(8 * thickness))
    return np.asarray(drawing.reduce(8))


def plain_icon(opacity, colour):
    return np.dstack([np.full((*opacity.shape, 3), colour, "u1"), opacity])


def drawn(background, icons, places):
    screen = Image.fromarray(background).convert("RGBA")
    for icon, at in zip(icons, places):
        screen.alpha_composite(Image.fromarray(icon), at)
    return np.asarray(screen)


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("on_device", [False, True])
def test_a_soft_edged_icon(random, channels, on_device):
    icon = np.dstack([noise(random, (24, 24, 3)), outline(1)])
    screen = drawn(data.coffee()[:150, :200], [icon], [(71, 43)])[..., :channels].copy()
    screen = clpix.to_device(screen) if on_device else screen
    (hit,) = clpix.find(screen, icon)
    assert place(hit) == (71, 43) and hit.score > 0.999
    (pose,) = clpix.locate(screen, icon, (-5, 5), top=1)
    assert (pose.x, pose.y) == pytest.approx((82.5, 54.5), abs=0.1)


def test_an_icon_as_a_masked_array_keeps_its_transparency(random):
    icon = np.dstack([noise(random, (24, 24, 3)), outline(1)])
    screen = drawn(data.coffee()[:90, :120], [icon], [(40, 30)])
    holed = np.ma.MaskedArray(icon.copy())
    spoilt = np.unravel_index(icon[..., 3].argmax(), (24, 24))
    holed[spoilt] = 255
    holed[spoilt] = np.ma.masked
    for (hit,) in (clpix.find(screen, holed), clpix.Matcher(holed).find(screen)):
        assert place(hit) == (40, 30) and hit.score > 0.999


def test_a_fourth_channel_as_data(random):
    image = noise(random, (30, 40, 4))
    part = image[5:15, 9:20]
    other = image.copy()
    other[..., 3] = 0
    assert clpix.match_template(other, part, "sqdiff")[5, 9] == 0
    scores = clpix.match_template(other, part, "sqdiff", alpha=False)
    assert scores[5, 9] == np.float32((part[..., 3].astype(int) ** 2).sum())


def test_forty_icons_of_one_colour():
    icons = [plain_icon(outline(seed), (20, 20, 20)) for seed in range(40)]
    places = [(5 + 30 * (i % 8), 7 + 30 * (i // 8)) for i in range(40)]
    screen = drawn(np.full((160, 250, 3), 230, "u1"), icons, places)[..., :3]
    alphas = [icon[..., 3] for icon in icons]
    for mask in (None, alphas):
        hits = clpix.Matcher(icons, mask=mask).find(screen, per_template=True)
        assert [place(hit) for hit in sorted(hits, key=lambda h: h.template)] == places
    with pytest.raises(ValueError, match="template 0 is flat"):
        clpix.Matcher([icon[..., :3] for icon in icons], mask=alphas).find(screen)


def test_thin_icons_on_a_photograph():
    """The few that are missed lie where the photograph has nearly the icon's own colour."""
    colours = [(0, 0, 0), (255, 255, 255), (30, 90, 220)]
    icons = [plain_icon(outline(i, 16, 1), colours[i % 3]) for i in range(120)]
    places = [(9 + 48 * (i % 12), 11 + 38 * (i // 12)) for i in range(120)]
    screen = drawn(data.coffee(), icons, places)
    hits = clpix.Matcher(icons).find(screen, per_template=True)
    assert sum(place(hit) == places[hit.template] for hit in hits) >= 118


@pytest.mark.parametrize("method", ["ccoeff", "ccoeff_normed"])
def test_a_flat_patch(random, method):
    image = noise(random, (40, 50, 3))
    image[20:29, 30:38] = (9, 99, 199)
    patch = image[20:29, 30:38]
    with pytest.raises(ValueError, match="flat.*sqdiff"):
        clpix.find(image, patch, method)
    assert place(clpix.find(image, patch, "sqdiff")[0]) == (30, 20)
    assert not clpix.match_template(image, patch, method).any()


def test_a_threshold_gives_every_hit():
    coins = data.coins()
    coin = coins[170:220, 75:130]
    hits = clpix.find(coins, coin, threshold=0.7)
    assert len(hits) == 13 and hits == clpix.Matcher(coin).find(coins, threshold=0.7)
    assert clpix.find(coins, coin, threshold=0.7, top=2) == hits[:2]


@pytest.mark.parametrize("mode", ["P", "CMYK", "1", "LA", "RGBX"])
def test_pillow_images_mean_their_colours(mode):
    picture = Image.fromarray(data.chelsea()[:120, :160]).convert(mode)
    colours = picture.convert("L" if mode in ("1", "LA") else "RGB")
    assert_same(clpix.add(picture, 0), np.asarray(colours))
    (hit,) = clpix.find(picture, colours.crop((70, 50, 100, 80)))
    assert (hit.x, hit.y, hit.score) == (70, 50, 1)


def test_a_palette_with_a_clear_colour_is_an_icon():
    screen = Image.fromarray(data.chelsea()[:120, :160]).quantize(64)
    icon = screen.crop((70, 50, 100, 80))
    icon.paste(255, (0, 0, 20, 20))
    icon.info["transparency"] = 255
    assert clpix.find(screen, icon)[0][:3] == (70, 50, 1)


class Variable:
    """As netCDF4's, it becomes a masked array."""

    def __init__(self, values):
        self.values = values

    def __array__(self, *_, **__):
        return np.ma.masked_equal(self.values, -9999)


@pytest.mark.parametrize("dtype", ["i2", "f4", "i4", "f8"])
def test_fill_values_do_not_count(random, dtype):
    values = random.integers(5, 900, (40, 50)).astype(dtype)
    part = values[10:22, 20:32].copy()
    values[12:14, 22:24] = -9999
    for masked in (Variable(values), np.ma.masked_equal(values, -9999)):
        assert clpix.minmax(masked).min == values[values > 0].min()
        assert clpix.find(masked, part, min_cover=0.9)[0][:3] == (20, 10, 1)
    holed = np.ma.masked_equal(values[10:22, 20:32], -9999)
    assert clpix.find(np.abs(values), holed, "sqdiff")[0][:3] == (20, 10, 0)


@pytest.mark.parametrize(
    "dtype, nodata", [("f8", -1.797e308), ("i4", -(2**31)), ("u8", 2**64 - 1)]
)
def test_nodata_that_float32_cannot_hold(random, dtype, nodata):
    image = random.integers(0, 3000, (60, 70)).astype(dtype)
    image[:9] = nodata
    part = image[30:46, 20:36]
    for how in ({"nodata": nodata}, {"image_mask": image != nodata}):
        assert clpix.find(image, part, **how)[0][:3] == (20, 30, 1)
        (pose,) = clpix.locate(image, part, 0, **how)
        assert (pose.x, pose.y) == pytest.approx((27.5, 37.5), abs=0.01)


def test_minmax_of_wide_types_is_exact(random):
    fine = np.array([[0, 1.00000001, 1.00000002]])
    assert clpix.minmax(fine) == (0, 1.00000002, (0, 0), (2, 0))
    for dtype, base in [("i4", -(2**30)), ("u4", 2**31), ("i8", 2**52), ("f8", 1e300)]:
        image = (base + random.integers(0, 9, (31, 47)) * max(1, base / 2**52)).astype(
            dtype
        )
        found = clpix.minmax(image)
        assert (found.min, found.max) == (image.min(), image.max())
        assert found.min_at == np.unravel_index(image.argmin(), image.shape)[::-1]
        assert found.max_at == np.unravel_index(image.argmax(), image.shape)[::-1]


@pytest.mark.parametrize("method", ["sqdiff", "ccoeff_normed"])
@pytest.mark.parametrize("offset", [1e9, -3e12])
def test_an_offset_costs_nothing(random, method, offset):
    image = offset + random.uniform(-1, 1, (60, 70))
    image[3, 4] = 0
    part = image[30:46, 20:36]
    (hit,) = clpix.find(image, part, method)
    assert place(hit) == (20, 30)
    assert hit.score == pytest.approx(float(method != "sqdiff"), abs=1e-5)
    field = clpix.shifts(image[5:, 5:], image[3:-2, 2:-3], 16, 4, method=method)
    assert np.allclose(field["dx"], 3, atol=0.01) and np.allclose(
        field["dy"], 2, atol=0.01
    )


def test_sums_of_wide_integers_are_exact_or_refused():
    a, b = np.int32([[9000001]]), np.int32([[9000000]])
    for first, second in [(a, b), (a, 9000000), (np.int64([[2**24 + 1]]), 0)]:
        with pytest.raises(ValueError, match="exactly"):
            clpix.add(first, second)
    assert clpix.add(a, -b).item() == 1
    with pytest.raises(ValueError, match="too large"):
        clpix.add(np.array([[1e39]]), 0)


def test_a_gaussian_mask_weighs(random):
    image, part = noise(random, (30, 40)), noise(random, (11, 11))
    bell = np.exp(-((np.arange(11) - 5) ** 2) / 18)
    weights = np.outer(bell, bell)
    windows = np.lib.stride_tricks.sliding_window_view(image * 1.0, part.shape)
    expected = (((windows - part) * weights) ** 2).sum(axis=(2, 3))
    scores = clpix.match_template(image, part, "sqdiff", mask=weights)
    np.testing.assert_allclose(scores, expected, rtol=3e-3)
    with pytest.raises(ValueError, match="negative"):
        clpix.match_template(image, part, mask=-weights)


def test_weights_overrule_the_alpha_unless_they_repeat_it(random):
    icon = np.dstack([noise(random, (24, 24, 3)), outline(1)])
    screen, opacity = noise(random, (30, 40, 3)), icon[..., 3] / 255
    weights = np.hanning(26)[1:-1] * (opacity > 0)
    for mask, expected in [
        (weights, clpix.match_template(screen, icon[..., :3], mask=weights)),
        (opacity, clpix.match_template(screen, icon)),
    ]:
        assert_same(clpix.match_template(screen, icon, mask=mask), expected)


def test_an_icon_of_eight_bits_in_any_type(random):
    icon = plain_icon(outline(1), (200, 30, 30))
    icon[..., :3] += random.integers(0, 3, (24, 24, 3), "u1")
    screen = drawn(data.coffee()[:90, :120], [icon], [(40, 30)])
    for pair in [
        (screen / 255, icon / 255),
        (screen * np.uint16(257), icon * np.uint16(257)),
        *[(screen.astype(dtype), icon) for dtype in ("u2", "i2", "f4")],
    ]:
        (hit,) = clpix.find(*pair)
        assert place(hit) == (40, 30) and hit.score > 0.8


@pytest.mark.parametrize("side, sigma", [(128, 3), (100, 3), (48, 2)])
@pytest.mark.parametrize("ground", [0, 0.8])
def test_a_bell_curve_whose_tails_are_beyond_float32(side, sigma, ground):
    bell = np.exp(-((np.arange(side) - 24) ** 2) / (2 * sigma**2))
    image = ground + np.outer(bell, bell)
    spot = image[14:35, 14:35]
    assert place(clpix.find(image, spot)[0]) == (14, 14)
    assert clpix.locate(image, spot, 0)[0][:2] == pytest.approx((24, 24), abs=0.01)
    assert_same(clpix.to_device(image).get(), np.float32(image))
    assert_same(clpix.add(image, 0), np.float32(image))
    assert clpix.lbp(image)[24, 24] == 0


def test_a_ground_that_is_uneven_in_its_last_bits():
    image = np.full((64, 64, 3), 0.8)
    image[10:20, 10:20] = 0.1
    image = transform.resize(image, (100, 100))
    np.testing.assert_allclose(clpix.grayscale(image), image[..., 0], 1e-6)


def test_a_plain_border_does_not_hide_an_offset(random):
    texture = random.uniform(-1, 1, (80, 90))
    image = 1e9 + texture
    image[:3] = image[:, :3] = 0
    assert place(clpix.find(image, texture[30:46, 40:56])[0]) == (40, 30)


def test_values_that_float32_would_flatten_are_refused(random):
    texture = random.uniform(-1, 1, (70, 70))
    far, faint = 1e9 + texture, 1e-50 * texture
    for call in [
        lambda: clpix.add(far, 0),
        lambda: clpix.to_device(far),
        lambda: clpix.find(far, far[:9, :9], "sqdiff_normed"),
        lambda: clpix.shifts(far, far, method="ccorr_normed"),
        lambda: clpix.find(faint, faint[:9, :9], "sqdiff"),
    ]:
        with pytest.raises(ValueError, match="cannot tell apart"):
            call()
    np.testing.assert_allclose(clpix.add(far, -1e9), texture, atol=1e-6)
    assert place(clpix.find(faint, faint[20:29, 10:19])[0]) == (10, 20)


def test_float32_keeps_its_nodata_beside_float64(random):
    wide = 1000 + random.uniform(-1, 1, (80, 90))
    image = np.float32(wide)
    image[31, 41] = -9999.9
    hits = clpix.find(
        image, wide[30:46, 40:56], "sqdiff", nodata=-9999.9, min_cover=0.9
    )
    assert place(hits[0]) == (40, 30)


def test_an_operand_on_the_device_does_not_round_a_wide_one(random):
    there = clpix.to_device(np.float32([[9000001]]))
    with pytest.raises(ValueError, match="exactly"):
        clpix.add(np.int32([[9000001]]), np.int32([[9000000]]), out=there)
    assert clpix.add(there, np.int32([[-9000000]])).get().item() == 1
    assert clpix.add(np.int32([[2**30]]), 5 - 2**30, out=there).get().item() == 5
    everywhere = clpix.to_device(np.ones((1, 3), "u1"))
    assert clpix.minmax([[0, 1.00000001, 1.00000002]], everywhere).max_at == (2, 0)
    image = random.uniform(-1, 1, (40, 50))
    part = clpix.to_device(image[10:22, 20:32])
    image[0] = -1.797e308
    assert place(clpix.find(image, part, nodata=-1.797e308)[0]) == (20, 10)
    scores = clpix.match_template(image, part, nodata=-1.797e308)
    assert clpix.minmax(scores).max_at == (20, 10)

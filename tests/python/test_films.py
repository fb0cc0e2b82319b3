"""Films from Python's sources, registration on a microscope's scenes, and warping beside SciPy."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from support import assert_same, noise

import clpix


def test_every_kind_of_film_gives_the_hits_of_a_loop(random, tmp_path):
    stack = noise(random, (9, 40, 50))
    matcher = clpix.Matcher([stack[2, 5:14, 7:15], stack[7, 20:26, 1:9]])
    np.save(tmp_path / "film.npy", stack)
    films = [
        stack,
        stack[::2, 1:, 2:40],
        stack[::-1, :, ::2],
        stack.astype("f8"),
        stack.astype(">u2"),
        np.ma.masked_greater(stack, 254),
        np.load(tmp_path / "film.npy", mmap_mode="r"),
        [stack[0], stack[1].astype("f4"), stack[2]],
        clpix.to_device(stack),
    ]
    for film in films:
        count = len(film) if isinstance(film, list) else film.shape[0]
        alone = [matcher.find(film[i], top=3, subpixel=True) for i in range(count)]
        assert list(matcher.find_each(film, top=3, subpixel=True)) == alone
    mask = np.arange(50) + np.zeros((40, 1)) > 20
    alone = [matcher.find(frame, image_mask=mask) for frame in stack]
    assert list(matcher.find_each(stack, image_mask=mask)) == alone
    with pytest.raises(ValueError, match="N x H x W"):
        next(matcher.find_each(noise(random, (40, 50, 3))))


def test_an_endless_source_may_reuse_its_buffer_and_is_not_read_ahead(random):
    scene, buffer, given = noise(random, (40, 90)), np.empty((40, 50), "u1"), []

    def camera():
        for t in itertools.count():
            buffer[:] = scene[:, t : t + 50]
            given.append(t)
            yield buffer

    results = clpix.Matcher(scene[9:20, 30:41]).find_each(camera())
    for t, hits in enumerate(itertools.islice(results, 5)):
        assert (hits[0].x, given[-1]) == (30 - t, t)


@pytest.mark.parametrize("source", [list, iter])
@pytest.mark.parametrize("wrong", [np.zeros((41, 50), "u1"), "text"])
def test_a_wrong_frame_loses_no_earlier_result(random, source, wrong):
    frame, results = noise(random, (40, 50)), []
    film = [frame, frame, wrong, frame]
    with pytest.raises((ValueError, TypeError), match="frame 2"):
        results.extend(clpix.Matcher(frame[:9, :9]).find_each(source(film)))
    assert len(results) == 2
    with pytest.raises((ValueError, TypeError), match="frame 2") as caught:
        clpix.register_each(frame, source(film))
    assert caught.value.results.dx.round(1).tolist() == [0, 0]


def test_a_pose_cuts_its_part_out_upright():
    scene = ndimage.gaussian_filter(data.camera()[60:260, 150:350] * 1.0, 1.5).astype(
        "f4"
    )
    part, locator = scene[70:130, 60:141], clpix.Locator(scene[70:130, 60:141])
    film = [ndimage.rotate(scene, angle, reshape=False) for angle in (25, -140)]
    for frame, poses in zip(film, locator.locate_each(film, top=1), strict=True):
        assert poses == locator.locate(frame, top=1)
        assert np.abs(clpix.warp(frame, poses[0].matrix, part.shape) - part).max() < 1


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4", "f8"])
def test_warp_agrees_with_scipys_splines(dtype):
    image = ndimage.gaussian_filter(data.camera()[:200, :240] * 1.0, 2).astype(dtype)
    matrix = np.array([[0.9, 0.2, 11.3], [-0.15, 1.05, 40.7]])
    wanted = ndimage.affine_transform(
        image.astype("f8"), matrix[::-1, 1::-1], matrix[::-1, 2], (120, 150)
    )
    for given in (image, clpix.to_device(image)):
        got = np.asarray(clpix.warp(given, matrix, (120, 150)))
        assert np.abs(got - wanted).max() < (0.1 if dtype[0] == "f" else 0.7)
    colour = data.astronaut()[:50, :60]
    assert_same(clpix.warp(colour, (3, -2))[2:, :-3], colour[:-2, 3:])


def nuclei(random, shape, count):
    """Blobs of about height 1."""
    scene = np.zeros(shape)
    for sigma in (3, 4.5, 6):
        points = np.zeros(shape)
        points[tuple(random.integers(0, side, count // 3) for side in shape)] = 1
        scene += ndimage.gaussian_filter(points, sigma) * 2 * np.pi * sigma**2
    return scene


def tiles_of(scene):
    return scene[:256, :256], scene[4:260, 210:466]


def assert_tiles_meet(pairs):
    found = [clpix.register(*pair) for pair in pairs]
    assert all(np.hypot(one.dx + 210, one.dy + 4) < 0.7 for one in found), found
    assert sum(one.status == "ok" for one in found) >= len(found) - 1, found


def test_a_sensors_fixed_pattern_does_not_decide(random):
    pattern = random.normal(0, 3, (256, 256)) + random.normal(0, 0.7, 256)

    def shot(tile):
        return 100 + 8 * tile + pattern + random.normal(0, 2, tile.shape)

    assert_tiles_meet(
        [*map(shot, tiles_of(nuclei(random, (260, 466), 180)))] for _ in range(6)
    )
    for _ in range(6):
        unrelated = (shot(nuclei(random, (256, 256), 90)) for _ in range(2))
        assert clpix.register(*unrelated).status != "ok"


def test_hot_pixels_do_not_decide(random):
    moon = data.moon() * (30 / 255)
    first, second = (
        100 + random.poisson(one).astype("u2")
        for one in (moon[200:456, 200:456], moon[205:461, 209:465])
    )
    hot = tuple(random.integers(0, 256, (2, 33)))
    first[hot] = second[hot] = 4095
    found = clpix.register(first, second)
    assert np.hypot(found.dx + 9, found.dy + 5) < 0.6 and found.status == "ok"


def test_dark_corners_do_not_decide(random):
    light = 1 - 0.15 * np.hypot(*np.ogrid[-1:1:256j, -1:1:256j]) ** 2
    assert_tiles_meet(
        [
            random.poisson((1000 + 200 * tile) * light).astype("u2")
            for tile in tiles_of(nuclei(random, (260, 466), 180))
        ]
        for _ in range(10)
    )


@pytest.mark.parametrize("photons, error", [(3, 0.25), (20000, 0.02)])
def test_drift(random, photons, error):
    spectrum = np.fft.fft2(nuclei(random, (384, 384), 240).clip(0, 1))
    path = np.vstack([(0, 0), random.uniform(-8, 8, (10, 2))])
    moved = [
        np.fft.ifft2(ndimage.fourier_shift(spectrum, at[::-1])).real for at in path
    ]
    film = random.poisson(0.2 + photons * np.clip(moved, 0, None)).astype("u2")
    drift = clpix.register_each(film[0], film[1:], search=32)
    assert set(drift.status) == {"ok"}
    assert (
        np.sqrt(np.mean((drift.dx - path[1:, 0]) ** 2 + (drift.dy - path[1:, 1]) ** 2))
        < error
    )
    assert drift[3].tolist() == clpix.register(film[0], film[4], search=32)


def test_unrelated_photographs_are_not_ok():
    pictures = [
        data.camera(),
        data.gravel(),
        data.brick(),
        data.moon(),
        data.astronaut(),
        data.coffee(),
    ]
    for first, second in itertools.combinations(pictures, 2):
        assert (
            clpix.register(first[100:356, 100:356], second[90:346, 200:456]).status
            != "ok"
        )

"""What narrows a search: regions, differences, and each template's angles and threshold."""

import copy
import pickle

import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from support import noise
from test_inputs import drawn, outline, plain_icon

import clpix

CAMERA = data.camera()[60:220, 160:360]
PARTS = [CAMERA[20:68, 20:68], np.rot90(CAMERA[90:138, 110:158])]


def assert_differs_by(difference, place, image, template, **options):
    """The hit at `place` stays just above that limit, and goes just below it."""
    matching = {"mask", "nodata", "min_cover", "alpha", "method"} & options.keys()
    matcher = clpix.Matcher(template, **{name: options[name] for name in matching})
    search = {name: options[name] for name in options.keys() - matching}
    assert clpix.find(image, template, **options)[0][:2] == place
    for factor in (1 + 1e-9, 1 - 1e-9):
        limit = {"max_difference": factor * difference}
        hits = clpix.find(image, template, **options, **limit)
        assert ([hit[:2] for hit in hits] == [place]) == (factor > 1)
        assert matcher.find(image, **search, **limit) == hits
        assert list(matcher.find_each([image] * 2, **search, **limit)) == [hits] * 2


def rms(a, b, weights=None):
    return np.sqrt(np.average((np.float64(a) - b) ** 2, weights=weights))


@pytest.mark.parametrize(
    "convert",
    [
        np.uint8,
        lambda values: np.int16(values) - 100,
        lambda values: np.float32(values / 255),
        lambda values: np.int64(values) + 10**12,
        lambda values: 1e9 + values / 255,
        lambda values: values * 1e-60,
    ],
)
def test_a_difference_is_in_the_callers_units(convert):
    cat = data.chelsea()[100:150, 150:210]
    image, part = convert(cat // 2), convert(cat[9:29, 30:50])
    assert_differs_by(rms(image[9:29, 30:50], part), (30, 9), image, part)


def test_only_the_pixels_that_count_differ(random):
    part = noise(random, (12, 12)).astype("f4")
    image = noise(random, (40, 50)).astype("f4")
    window = image[5:17, 8:20]
    window[:] = part // 2
    mask = random.random((12, 12)) < 0.6
    assert_differs_by(rms(window[mask], part[mask]), (8, 5), image, part, mask=mask)
    steps = random.integers(0, 256, (12, 12))
    steps[0, 0] = 255
    weighted = rms(window, part, steps**2)
    assert_differs_by(weighted, (8, 5), image, part, mask=steps / 100)

    counted = np.ones(image.shape, bool)
    window[0], window[1], counted[7] = np.nan, -1, False
    holes = {"nodata": -1, "image_mask": counted[:, 10:], "min_cover": 0.5}
    rest = rms(window[3:, 2:], part[3:, 2:])
    assert_differs_by(rest, (-2, 5), image[:, 10:], part, **holes)


@pytest.mark.parametrize("is_silhouette", [False, True])
@pytest.mark.parametrize("channels", [3, 4])
def test_an_icon_differs_where_it_is_opaque(is_silhouette, channels):
    alpha = np.uint8(255 * (outline(2) > 127))
    icon = np.dstack([data.coffee()[200:224, 300:324], alpha])
    if is_silhouette:
        icon = plain_icon(alpha, (250, 240, 230))
    screen = drawn(np.full((60, 80, 3), 40, "u1"), [icon], [(31, 13)])[..., :channels]
    screen = np.uint8(screen * 0.9)
    opaque = alpha > 0
    difference = rms(screen[13:37, 31:55, :3][opaque], icon[..., :3][opaque])
    assert_differs_by(difference, (31, 13), screen, icon)


def test_a_dropped_hit_hides_no_other_template(random):
    dimmed = noise(random, (10, 10)) // 3
    screen = noise(random, (40, 50))
    screen[7:17, 9:19] = 3 * dimmed
    matcher = clpix.Matcher([dimmed, 3 * dimmed])
    assert [hit.template for hit in matcher.find(screen, threshold=0.9)] == [0]
    found = matcher.find(screen, threshold=0.9, max_difference=5)
    assert [hit.template for hit in found] == [1]


def test_a_matcher_keeps_what_it_measures(random):
    screen = noise(random, (40, 50))
    part = screen[7:17, 9:19].copy()
    matcher = clpix.Matcher(part)
    part[:] = 0
    assert matcher.find(clpix.to_device(screen), max_difference=0)[0][:2] == (9, 7)


def templates_in(locator, **options):
    poses = locator.locate(CAMERA, **options)
    assert list(locator.locate_each([CAMERA], **options)) == [poses]
    return sorted(pose.template for pose in poses)


def test_locating_takes_one_value_or_one_for_each_template():
    locator = clpix.Locator(PARTS, angles=[(-10, 10), (-100, -80)])
    locator = pickle.loads(pickle.dumps(locator))
    assert templates_in(locator, threshold=0.95) == [0, 1]
    assert templates_in(locator, threshold=0.95, angles=(-95, -85)) == [1]
    assert templates_in(locator, threshold=0.95, angles=[0, (-100, -99)]) == [0]
    assert templates_in(locator, threshold=0.95, region=(0, 0, 90, 90)) == [0]
    some = templates_in(locator, threshold=np.array([0.95, 0.3]))
    assert some.count(0) == 1 and some.count(1) > 1
    assert locator.locate(CAMERA // 2, threshold=0.95, max_difference=9) == []
    # Two numbers are one range, though there are two templates.
    assert templates_in(clpix.Locator(PARTS, [-100, 10]), threshold=0.95) == [0, 1]
    swapped = np.array([(-100, -80), (-10, 10)])
    assert templates_in(clpix.Locator(PARTS, swapped), threshold=0.95) == []


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"threshold": [0.5]}, "threshold"),
        ({"threshold": []}, "threshold"),
        ({"threshold": "high"}, "threshold"),
        ({"angles": [(0, 1)] * 3}, "angles"),
        ({"angles": (0, 1, 2)}, "pair"),
        ({"angles": []}, "pair"),
        ({"region": (0, 0, 9)}, "region"),
        ({"region": (0, 0, 9.5, 9)}, "region"),
        ({"region": (0, 0, 0, 0)}, "region"),
        ({"max_difference": -1}, "difference"),
    ],
)
def test_wrong_limits_are_named(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        clpix.Locator(PARTS, (0, 1)).locate(CAMERA, **options)


def test_a_squeezed_pose_keeps_its_matrix():
    squeezed = ndimage.affine_transform(CAMERA, np.diag([1, 1 / 0.94]))
    (pose,) = clpix.locate(squeezed, PARTS[0], (-5, 5), affine=True, top=1)
    expected = [[0.94, 0, 18.8], [0, 1, 20]]
    np.testing.assert_allclose(pose.matrix, expected, atol=0.02)
    assert len(pose) == 9 and pose.corners == tuple(pose.corners)
    for same in [
        pickle.loads(pickle.dumps(pose)),
        copy.deepcopy(pose),
        pose._replace(template=3),
        clpix.Pose(*pose),
    ]:
        np.testing.assert_array_equal(same.matrix, pose.matrix)


def test_plain_corners_give_the_matrix_of_a_turned_part():
    (pose,) = clpix.locate(CAMERA, PARTS[1][:40], scales=(0.9, 1.1), top=1)
    plain = pose._replace(corners=tuple(pose.corners))
    np.testing.assert_allclose(plain.matrix, pose.matrix, atol=1e-4)

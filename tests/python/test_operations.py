"""Each call, and each of its options, against OpenCV, scikit-image or plain NumPy."""

import ast
import doctest
import inspect
import pickle
import typing
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import data, feature
from support import ROOT, assert_same, noise, squared_differences

import clpix
from clpix import _loader
from clpix.compat import opencv, skimage


def test_grayscale(random):
    photo = data.astronaut()
    assert_same(clpix.grayscale(photo), cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
    deep = noise(random, (20, 30, 4), np.uint16)
    assert_same(
        clpix.grayscale(deep, order="bgr"), cv2.cvtColor(deep, cv2.COLOR_BGRA2GRAY)
    )


def test_add_a_number_for_each_channel():
    photo = data.astronaut()
    assert_same(clpix.add(photo, (90, -90, 3)), cv2.add(photo, (90, -90, 3, 0)))
    assert_same(clpix.add(photo, np.uint8(90)), cv2.add(photo, (90, 90, 90, 0)))


def test_minmax(random):
    image, mask = noise(random, (50, 70), np.float32), noise(random, (50, 70)) // 128
    assert clpix.minmax(image, mask) == cv2.minMaxLoc(image, mask)


def test_a_stack_is_its_pictures(random):
    stack = noise(random, (5, 20, 30))
    for mapping in ("square", "uniform", "var"):
        alone = np.stack([clpix.lbp(picture, mapping=mapping) for picture in stack])
        assert_same(clpix.lbp(stack, mapping=mapping), alone)
    assert_same(
        clpix.lbp(stack.astype(int) * 257, 20), clpix.lbp(stack * np.uint16(257), 20)
    )


def test_a_last_axis_of_one_is_a_channel(random):
    stack = noise(random, (2, 9, 10))
    for gray in (stack, stack[0]):
        assert_same(clpix.lbp(gray[..., None]), clpix.lbp(gray)[..., None])
        assert_same(clpix.lbp_histogram(gray[..., None]), clpix.lbp_histogram(gray))


def test_the_square_pattern():
    image = np.array([[9, 5, 9], [9, 5, 9], [9, 9, 1]], np.uint8)
    assert clpix.lbp(image, mapping="square")[1, 1] == 2 + 128


def test_histograms_count_the_codes_of_each_cell(random):
    stack, masks = noise(random, (5, 20, 30)), random.random((5, 20, 30)) < 0.5
    codes = clpix.lbp(stack, mapping="uniform")
    for mask in (None, masks[0], masks):
        counted = np.where(True if mask is None else mask, codes, 10)
        cells = counted.reshape(5, 2, 10, 3, 10).swapaxes(2, 3).reshape(5, 6, 100)
        expected = (cells[..., None] == np.arange(10)).sum(axis=2)
        options = {"mapping": "uniform", "grid": (2, 3), "mask": mask}
        assert_same(clpix.lbp_histogram(stack, **options), expected.reshape(5, 60))
        shares = clpix.lbp_histogram(list(stack), normalize=True, **options)
        assert shares == pytest.approx(
            (expected / expected.sum(2)[..., None]).reshape(5, 60)
        )


def test_the_histogram_of_a_colour_picture():
    photo = data.chelsea()
    codes = clpix.lbp(clpix.grayscale(photo, "bgr"), mapping="square")
    expected = np.bincount(codes.ravel() // 16)
    options = {"mapping": "square", "bins": 16, "order": "bgr"}
    assert_same(clpix.lbp_histogram(photo, **options), expected)
    assert_same(clpix.lbp_histogram([photo] * 2, **options), np.stack([expected] * 2))


def test_holes_and_extents(random):
    image = noise(random, (30, 40)) | 1
    part, scores = (
        image[5:11, 7:15].copy(),
        squared_differences(image, image[5:11, 7:15]),
    )
    image[20, 20] = 0
    scores[15:21, 13:21] = np.nan
    assert_same(clpix.match_template(image, part, "sqdiff", nodata=0), scores)
    assert_same(clpix.match_template(image, part, "sqdiff", image_mask=image), scores)
    for extent, (top, left) in [("same", (3, 4)), ("full", (5, 7))]:
        wider = clpix.match_template(image, part, "sqdiff", nodata=0, extent=extent)
        assert_same(wider[top : top + 25, left : left + 33], scores)


def test_find():
    coins = data.coins()
    coin = coins[170:220, 75:130]
    hits = clpix.find(coins, coin, top=None, threshold=0.75)
    peaks = feature.peak_local_max(
        feature.match_template(coins, coin),
        20,
        threshold_abs=0.75,
        exclude_border=False,
    )
    assert len(hits) > 5 and [[hit.y, hit.x] for hit in hits] == peaks.tolist()
    assert hits[0] == clpix.Match(75, 170, 1, 0, 75, 170, 1)
    assert clpix.find(coins, coin, top=3) == hits[:3]
    (neighbour,) = clpix.find(coins, coin, top=2, overlap=1)[1:]
    assert abs(neighbour.x - 75) + abs(neighbour.y - 170) == 1
    (cut,) = clpix.find(coins[:, 86:], coin, min_cover=0.7)
    assert (cut.x, cut.y, cut.cover) == (-11, 170, pytest.approx(0.8))


@pytest.fixture
def moved_pair(random):
    first = ndimage.gaussian_filter(random.random((100, 130)), 1.5)
    second = ndimage.shift(first, (-1.3, 2.4), mode="wrap")
    return [
        np.uint8(np.clip((one - 0.5) * 500 + 128, 0, 255)) for one in (first, second)
    ]


def test_subpixel_positions(moved_pair):
    first, second = moved_pair
    for option, error in [("subpixel", 0.15), ("refine", 0.02)]:
        (hit,) = clpix.find(second, first[30:70, 40:80], **{option: True})
        assert (hit.subpixel_x, hit.subpixel_y) == pytest.approx(
            (42.4, 28.7), abs=error
        )


def test_shifts(moved_pair):
    first, second = moved_pair
    field = clpix.shifts(first, second, window=24, search=8, step=20)
    assert field.shape == (4, 5) and (field.status == "ok").all()
    assert (field[1, 2].x, field[1, 2].y) == (59.5, 39.5)
    assert field.dx == pytest.approx(2.4, abs=0.03) and field.dy == pytest.approx(
        -1.3, abs=0.03
    )
    assert (field.rival < field.score).all() and (field.cover == 1).all()

    first[:20, :20] = 7
    windows = [(2, 2, 16, 16), (40, 40, 20, 30), (40, 40, 20, 30), (90, 60, 20, 20)]
    mask = np.ones(first.shape, bool)
    mask[65, 95] = False
    options = {"search": 2, "refine": False, "windows": windows, "first_mask": mask}
    listed = clpix.shifts(
        first, second, guesses=[(0, 0), (0, 0), (3, -1), (0, 0)], **options
    )
    assert listed.status.tolist() == ["flat", "edge", "ok", "invalid"]
    assert (listed[2].dx, listed[2].dy) == (2, -1)


def test_shifts_that_deform(moved_pair):
    first = moved_pair[0]
    second = ndimage.affine_transform(first, [[1, 0], [-0.05, 1]], (0, -6))
    field = clpix.shifts(first, second, (30, 20), (14, 3), (25, 30))
    assert field.shape == (3, 3) and (field[0, 1].x, field[0, 1].y) == (53.5, 12.5)
    assert field.dx == pytest.approx(6 + 0.05 * field.y, abs=0.03)
    assert field.dudy == pytest.approx(0.05, abs=0.003) and (field.fit > 0.99).all()
    rigid = clpix.shifts(first, second, shape="translation", fill=True)
    assert np.isnan(rigid.dudy).all() and (rigid.status == "ok").all()

    options = {"windows": [(40, 30, 21, 21)], "search": 2, "refine": False}
    old = field[["x", "y", "dx", "dy", "status"]]
    for guesses in (field, old, (7.6, 0.2), [(8.4, -0.9)]):
        (one,) = clpix.shifts(first, second, guesses=guesses, **options)
        assert (one.dx, one.dy, one.status) == (8, 0, "ok")


def test_faint_windows_that_follow_the_noise_are_not_ok():
    bricks = data.brick()[:300, :300].astype(float)
    moved = ndimage.shift(bricks, (-1.4, 2.3), mode="mirror")
    grain = np.random.default_rng(0).normal(0, 2, (2, 300, 300))
    first, second = (np.stack([bricks, moved]) + grain).clip(0, 255).astype(np.uint8)
    field = clpix.shifts(first, second, window=16, search=8, step=8)
    ok, right = field.status == "ok", np.hypot(field.dx - 2.3, field.dy + 1.4) <= 1
    assert ok.mean() > 0.85 and (ok & ~right).mean() < 0.01


def test_the_example_of_shifts():
    runner = doctest.DocTestRunner()
    for test in doctest.DocTestFinder().find(
        clpix._shifts.shifts, globs=vars(clpix._shifts)
    ):
        runner.run(test)
    assert runner.summarize(verbose=False) == (0, 3)


def test_a_matcher_of_several_templates(random):
    image = noise(random, (60, 80, 3))
    parts = [image[5:15, 7:19].copy(), image[30:38, 50:58].copy()]
    masks = [None, np.eye(8)]
    matcher = clpix.Matcher(parts, "sqdiff", mask=masks)
    expected = [
        clpix.match_template(image, p, "sqdiff", mask=m) for p, m in zip(parts, masks)
    ]
    parts[0][...] = 0
    for one in (matcher, pickle.loads(pickle.dumps(matcher))):
        for frame in (image, image.astype(np.uint16)):
            hits = one.find(frame, per_template=True)
            assert [(hit.template, hit.x, hit.y) for hit in hits] == [
                (0, 7, 5),
                (1, 50, 30),
            ]
            for scores, wanted in zip(one.match(frame), expected, strict=True):
                assert_same(scores, wanted)


def test_a_matcher_of_one_template_or_of_a_stack(random):
    image = noise(random, (40, 40))
    part = image[8:16, 24:32]
    assert_same(clpix.Matcher(part).match(image), clpix.match_template(image, part))
    stack = clpix.Matcher(np.stack([part.T, part]), mask=np.tri(8))
    assert len(stack) == 2 and stack.find(image)[0][:4] == (24, 8, 1, 1)


def test_locate():
    scene = data.camera()[60:260, 150:350]
    part = scene[60:124, 50:114]
    turn = cv2.getRotationMatrix2D((90, 110), 35, 1.15)
    image = cv2.warpAffine(scene, turn, (200, 200), flags=cv2.INTER_CUBIC)
    (pose,) = clpix.locate(image, part, scales=(0.8, 1.25), threshold=0.9)
    assert (pose.x, pose.y) == pytest.approx(turn @ (81.5, 91.5, 1), abs=0.1)
    assert (pose.angle, pose.scale) == (
        pytest.approx(35, abs=0.1),
        pytest.approx(1.15, abs=0.005),
    )
    assert pose.corners[1] == pytest.approx(turn @ (113.5, 59.5, 1), abs=0.3)
    assert pose.score > 0.99 and pose.cover == 1 and len(pose.outline) == 4
    assert clpix.locate(image, part, (90, 120), 1.15, threshold=0.9) == []

    locator = clpix.Locator(
        [part[::-1], part], 35, 1.15, mask=np.tri(64), min_cover=0.5
    )
    hidden = np.ones(image.shape, bool)
    hidden[:, :60] = False
    (pose,) = locator.locate(image, top=1, image_mask=hidden)
    assert pose.template == 1 and 0.5 < pose.cover < 1
    copy = pickle.loads(pickle.dumps(locator))
    (again,) = copy.locate(clpix.to_device(image), top=1, image_mask=hidden)
    assert again[:7] == pytest.approx(pose[:7], abs=1e-3)


def test_everything_has_a_docstring_and_types():
    public = [getattr(clpix, name) for name in clpix.__all__]
    public += [opencv.matchTemplate, opencv.minMaxLoc]
    public += [skimage.match_template, skimage.local_binary_pattern]
    for kind in filter(inspect.isclass, list(public)):
        public += [
            member
            for name, member in vars(kind).items()
            if name[0] != "_" and callable(member)
        ]
    for thing in public:
        assert thing.__doc__, thing
        if inspect.isfunction(thing):
            wanted = {*inspect.signature(thing).parameters, "return"} - {"self"}
            assert set(typing.get_type_hints(thing)) == wanted, thing
    assert Path(clpix.__file__).with_name("py.typed").exists()


def test_the_stub_declares_what_the_module_defines():
    def check(node, defined):
        members = {one.name: one for one in node.body if hasattr(one, "name")}
        assert set(members) - {"__init__"} == {
            name for name in vars(defined) if name[0] != "_"
        }
        for name, member in members.items():
            # Enums and options are reached by name, so the stub does not list their members.
            if isinstance(member, ast.ClassDef) and hasattr(member.body[0], "name"):
                check(member, getattr(defined, name))

    check(
        ast.parse(Path(clpix.__file__).with_name("_core.pyi").read_text()),
        _loader.core(),
    )


def test_the_pickles_of_release_0_2_load():
    """They hold each object, its input and what that release gave for it."""
    with open(ROOT / "tests/released/python.pickle", "rb") as file:
        stored = pickle.load(file)
    image = stored["image"]
    assert_same(stored["device_image"].get(), image)
    for matcher, hits in stored["matchers"]:
        assert matcher.find(image, top=3) == hits
    for locator, poses in stored["locators"]:
        found = locator.locate(image, top=1)
        assert len(poses) == 1 and found[0].template == poses[0].template
        assert found[0][:5] == pytest.approx(poses[0][:5], abs=0.02)
        assert found[0].matrix == pytest.approx(poses[0].matrix, abs=0.05)


def test_a_pickle_from_a_later_release_is_refused(random):
    state = clpix.Matcher(noise(random, (4, 4))).__getstate__()
    with pytest.raises(pickle.UnpicklingError, match="version 99"):
        clpix.Matcher.__new__(clpix.Matcher).__setstate__(state | {"version": 99})

"""clpix locate, on scenes that OpenCV and SciPy draw and score."""

import os
from collections import Counter

import cv2
import numpy as np
import parts
import pytest
from PIL import Image
from support import clpix, clpix_json, opened, saved
from test_icons import icon, plain_icon, save_all

# The manual's figures come from 1000.
SCENES = int(os.environ.get("CLPIX_TEST_SCENES", "42"))


def locate(picture, pattern, *options, mask=None):
    masking = [] if mask is None else ["--mask", saved("mask.png", mask)]
    files = saved("scene.png", picture), saved("part.png", pattern)
    return clpix_json("locate", *files, *masking, *options)["poses"]


def near(poses, x, y, distance):
    return [p for p in poses if np.hypot(p["x"] - x, p["y"] - y) < distance]


def is_outscored(scene, pose, score, found):
    """By a pose elsewhere, to which an exhaustive search would lose it too."""
    rows, columns = np.nonzero(
        np.ones(scene.pattern.shape) if scene.mask is None else scene.mask
    )
    hull = cv2.convexHull(np.float32(np.stack([columns, rows], 1)))

    def overlap(other):
        poses = pose, [other[key] for key in ["x", "y", "angle", "scale"]]
        a, b = (cv2.transform(hull, parts.matrix_of(scene.pattern, p)) for p in poses)
        shared = cv2.intersectConvexConvex(a, b)[0]
        return shared / (cv2.contourArea(a) + cv2.contourArea(b) - shared)

    return any(p["score"] > score and overlap(p) > 0.25 for p in found)


@pytest.mark.parametrize(
    "scene_of, count, kinds",
    [
        (parts.scene_of, SCENES, parts.KINDS),
        (parts.texture_scene_of, max(SCENES // 3, 2 * len(parts.FLAWS)), parts.FLAWS),
    ],
    ids=["parts", "textures"],
)
def test_it_finds_what_scores_above_the_threshold_and_each_once(scene_of, count, kinds):
    wanted, lost = Counter(), []
    for seed in range(count):
        scene = scene_of(seed)
        options = [
            "--threshold",
            scene.threshold,
            "--scales",
            "{},{}".format(*scene.scales),
        ]
        found = locate(scene.picture, scene.pattern, *options, mask=scene.mask)
        for pose in scene.poses:
            score = parts.score_at(scene.picture, scene.pattern, pose, scene.mask)
            if score < scene.threshold + 0.05:
                continue
            own = near(found, *pose[:2], 0.2 * min(scene.pattern.shape))
            if not own and is_outscored(scene, pose, score, found):
                continue
            wanted[scene.kind] += 1
            # A symmetric part has several poses, but a wrong one scores less.
            if len(own) != 1 or own[0]["score"] < score - 0.02:
                lost.append((seed, scene.kind, np.round([*pose, score], 2), len(own)))
    print(f"{len(lost)} of {wanted.total()} lost: {wanted}", *lost, sep="\n")
    assert len(wanted) == len(kinds) and len(lost) <= 0.005 * wanted.total()


def test_poses_on_noisy_photographs_are_accurate():
    errors = []
    for seed in range(max(SCENES // 5, 12)):
        random = np.random.default_rng(seed)
        whole = parts.photo_crop(random, 200, 200, 30)
        pattern = parts.as_bytes(whole[68:132, 68:132])
        pose = (
            *random.uniform(70, 90, 2),
            random.uniform(-180, 180),
            random.uniform(0.8, 1.25),
        )
        picture = np.zeros((160, 160))
        parts.place(picture, whole, pose)
        picture = parts.as_bytes(picture + random.normal(0, 2, picture.shape))
        best = locate(picture, pattern, "--scales", "0.8,1.25", "--top", 1)[0]
        turn = (best["angle"] - pose[2] + 180) % 360 - 180
        place = np.hypot(best["x"] - pose[0], best["y"] - pose[1])
        errors.append((place, abs(turn), 100 * abs(best["scale"] / pose[3] - 1)))
    print("pixels, degrees and percent:", np.median(errors, 0))
    assert (np.median(errors, 0) < (0.02, 0.02, 0.1)).all()


@pytest.mark.parametrize("masked", [False, True])
def test_six_parallel_bars_are_six_hits(masked):
    """With a mask the template itself is slanted, so its corners' box would not do either."""
    bar = np.full((20, 130), 40.0)
    bar[4:-4, 4:-4] = 220
    picture = np.full((260, 260), 40.0)
    centres = [80 + i * 24 / np.sqrt(2) for i in range(6)]
    for centre in centres:
        parts.place(picture, bar, (centre, centre, 45, 1))
    mask = None
    if masked:
        pattern = np.zeros((112, 112))
        mask = parts.as_bytes(255.0 * parts.place(pattern, bar, (55.5, 55.5, 45, 1)))
        bar = pattern
    found = locate(parts.as_bytes(picture), parts.as_bytes(bar), mask=mask)
    assert len(found) == 6 and all(near(found, c, c, 0.1) for c in centres)


@pytest.mark.parametrize("levels", [0, 1])
@pytest.mark.parametrize("side", [47, 48])
def test_exact_copies_of_a_faint_part_on_a_bright_ground(side, levels):
    pattern = parts.as_bytes(parts.faint_crop(np.random.default_rng(3), side, side))
    picture = np.full((80, 330), 250, "u1")
    for i in range(5):
        picture[10 + i :, 10 + 63 * i :][:side, :side] = pattern
    found = locate(picture, pattern, "--angles", "-20,20", "--levels", levels)
    assert [round(pose["score"], 2) for pose in found] == [1] * 5


def test_icons_on_a_screen_at_125_percent():
    icons = [icon(seed) for seed in range(4)]
    icons += [plain_icon(4, (0, 0, 0)), plain_icon(5, (250, 250, 250))]
    page = Image.new("RGBA", (50 * len(icons), 50), (110, 130, 150, 255))
    for i, pixels in enumerate(icons):
        page.alpha_composite(
            Image.fromarray(pixels).resize((30, 30)), (50 * i + 10, 10)
        )
    page.convert("RGB").save("screen.png")
    options = "--angles", 0, "--scales", "1,1.5", "--threshold", 0.8
    found = clpix_json("locate", "screen.png", *save_all(icons), *options)["poses"]
    assert len(found) == len(icons)
    for pose in found:
        expected = 50 * pose["template"] + 24.5, 24.5, 0, 1.25
        actual = [pose[key] for key in ["x", "y", "angle", "scale"]]
        assert (np.abs(np.subtract(actual, expected)) <= (0.4, 0.4, 0, 0.04)).all()


@pytest.fixture
def one_part():
    pattern = parts.photo_crop(np.random.default_rng(3), 40, 60)
    picture = np.full((120, 150), 90.0)
    parts.place(picture, pattern, (90, 60, -175, 1))
    return saved("scene.png", parts.as_bytes(picture)), saved(
        "part.png", parts.as_bytes(pattern)
    )


def test_text_json_and_drawing_agree(one_part):
    options = "--angles", "170,190", "--region", "30,10,110,100"
    (pose,) = clpix_json("locate", *one_part, *options, "--draw", "drawn.png")["poses"]
    assert [pose[k] for k in ["x", "y", "angle"]] == pytest.approx(
        [90, 60, -175], abs=0.1
    )
    assert (pose["template"], pose["scale"], pose["cover"]) == (0, 1, 1)
    matrix = parts.matrix_of(
        np.zeros((40, 60)), (pose["x"], pose["y"], pose["angle"], 1)
    )
    corners = np.array([[[0, 0], [60, 0], [60, 40], [0, 40]]]) - 0.5
    np.testing.assert_allclose(
        pose["corners"], cv2.transform(corners, matrix)[0], atol=1e-4
    )
    text = "x={x:.3f} y={y:.3f} angle={angle:.3f} scale=1.0000 score={score:.4f} part.png\n"
    assert clpix("locate", *one_part, *options).stdout == text.format(**pose)
    for x, y in np.round(pose["corners"]).astype(int) - (30, 10):
        assert (
            (opened("drawn.png")[y - 1 : y + 2, x - 1 : x + 2] == (0, 255, 0))
            .all(2)
            .any()
        )


def test_a_covered_part_needs_a_lower_cover(one_part):
    mask = np.full((120, 150), 255, "u1")
    mask[:, 110:] = 0
    options = (
        "locate",
        *one_part,
        "--image-mask",
        saved("seen.png", mask),
        "--threshold",
        0.95,
    )
    assert "no match was found" in clpix(*options).stderr
    (pose,) = clpix_json(*options, "--min-cover", 0.7)["poses"]
    assert pose["cover"] == pytest.approx(0.825, abs=0.01) and near([pose], 90, 60, 0.1)


@pytest.mark.parametrize(
    "options, status, cause",
    [
        (["--angles", "10,-10"], 1, "range of angles is empty"),
        (["--angles", "1,2,3"], 2, "is not LO,HI"),
        (["--scales", "0,1"], 1, "from 0.125 to 8"),
        (["--threshold", "2"], 2, "from 0 to 1"),
    ],
)
def test_bad_options_are_named(one_part, options, status, cause):
    assert cause in clpix("locate", *one_part, *options, status=status).stderr


def test_a_flat_template_is_named(one_part):
    flat = saved("plain.png", np.full((20, 20), 7, "u1"))
    assert "'plain.png' is flat" in clpix("locate", *one_part, flat, status=1).stderr

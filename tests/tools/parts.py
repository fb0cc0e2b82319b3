"""Seeded scenes of parts whose poses are known. Nothing here shares code with clpix."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy import ndimage
from skimage import color, data

SIZE = (240, 320)


@cache
def photographs():
    names = [
        "camera",
        "astronaut",
        "coffee",
        "chelsea",
        "rocket",
        "coins",
        "brick",
        "grass",
        "gravel",
    ]
    pictures = [getattr(data, name)() for name in names]
    return [
        255 * color.rgb2gray(p) if p.ndim == 3 else p.astype("f8") for p in pictures
    ]


def photo_crop(random, height, width, least_contrast=20):
    while True:
        picture = photographs()[random.integers(len(photographs()))]
        y, x = (random.integers(n - m) for n, m in zip(picture.shape, (height, width)))
        crop = picture[y : y + height, x : x + width]
        if crop.std() >= least_contrast:
            return crop.copy()


def fine_texture(random, height, width):
    """White noise, or only its finest grain, or a weave."""
    grain = random.standard_normal((height, width))
    kind = random.integers(3)
    if kind == 1:
        grain = ndimage.gaussian_filter(grain, 0.7) - ndimage.gaussian_filter(
            grain, 1.2
        )
    if kind == 2:
        y, x = np.indices(grain.shape) * random.uniform(1.1, 1.8)
        grain = np.sin(x) * np.sin(y) + 2 * ndimage.gaussian_filter(grain, 1)
    return 128 + 40 * grain / grain.std()


def faint_crop(random, height, width):
    crop = photo_crop(random, height, width)
    return 40 + (crop - crop.mean()) * random.uniform(3, 15) / crop.std()


def drawn(height, width, draw):
    canvas = np.zeros((8 * height, 8 * width), "u1")
    draw(canvas)
    return 60 + 0.6 * cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)


def thin_lines(random, height, width):
    corners = random.integers(16, (8 * width - 16, 8 * height - 16), (5, 2), "i4")
    thickness = int(random.integers(6, 14))
    return drawn(
        height, width, lambda c: cv2.polylines(c, [corners], False, 255, thickness)
    )


def symmetric_shape(random, height, width):
    """A ring, a cross or a gear. Some have a small mark that alone tells their angle."""
    side = min(height, width)
    turns = np.linspace(0, 2 * np.pi, 720)
    teeth, depth = [(1, 0), (4, 0.3), (int(random.integers(5, 24)), 0.08)][
        random.integers(3)
    ]
    radius = 3.6 * side * (1 - depth + depth * np.sign(np.cos(teeth * turns)))
    rim = 4 * side + np.stack([np.cos(turns), np.sin(turns)], 1) * radius[:, None]

    def draw(canvas):
        cv2.fillPoly(canvas, [rim.astype("i4")], 255)
        cv2.circle(canvas, (4 * side, 4 * side), side, 0, -1)
        if random.integers(2):
            cv2.circle(canvas, (13 * side // 2, 4 * side), side // 2, 0, -1)

    return drawn(side, side, draw)


def matrix_of(pattern, pose):
    """From the template's x and y to the scene's."""
    x, y, angle, scale = pose
    centre = (np.array(pattern.shape[1::-1]) - 1) / 2
    matrix = cv2.getRotationMatrix2D(tuple(centre), angle, scale)
    matrix[:, 2] += (x, y) - centre
    return matrix


def through(matrix, picture, shape, order=3):
    places = np.tensordot(matrix, [*np.indices(shape)[::-1], np.ones(shape)], 1)
    return ndimage.map_coordinates(picture, places[::-1], order=order, mode="nearest")


def place(scene, pattern, pose, mask=None):
    """Returns the pixels that the part covers."""
    back = cv2.invertAffineTransform(matrix_of(pattern, pose))
    opacity = np.ones(pattern.shape) if mask is None else 1.0 * (mask > 0)
    opacity = cv2.warpAffine(opacity, matrix_of(pattern, pose), scene.shape[::-1])
    opacity = np.clip(2 * opacity, 0, 1)
    scene += opacity * (through(back, pattern, scene.shape) - scene)
    return opacity > 0


def score_at(scene, pattern, pose, mask=None):
    seen = through(matrix_of(pattern, pose), scene.astype("f8"), pattern.shape)
    chosen = np.ones(pattern.shape, bool) if mask is None else mask > 0
    return np.corrcoef(seen[chosen], pattern[chosen])[0, 1]


def as_bytes(pixels):
    return pixels.round().clip(0, 255).astype("u1")


KINDS = {
    "photograph": (photo_crop, 32, 90),
    "fine texture": (fine_texture, 24, 56),
    "thin lines": (thin_lines, 28, 72),
    "symmetric": (symmetric_shape, 28, 80),
    "small": (photo_crop, 10, 22),
    "faint": (faint_crop, 32, 72),
}


@dataclass
class Scene:
    kind: str
    picture: np.ndarray
    pattern: np.ndarray
    mask: np.ndarray | None
    poses: list
    scales: tuple
    threshold: float


def random_pose(random, pattern, scales):
    """Within a scene. Also gives the pixels that the template's rectangle covers."""
    scale = random.uniform(*scales)
    reach = np.hypot(*pattern.shape) * scale / 2 + 1
    y, x = (random.uniform(reach, n - 1 - reach) for n in SIZE)
    pose = (x, y, random.uniform(-180, 180), scale)
    shape = cv2.warpAffine(np.ones(pattern.shape), matrix_of(pattern, pose), SIZE[::-1])
    return pose, shape > 0


def scene_of(seed):
    """Some have a mask, several scales, uneven light, heavy noise or parts that touch."""
    random = np.random.default_rng(seed)
    kind = list(KINDS)[seed % len(KINDS)]
    make, least, most = KINDS[kind]
    pattern = as_bytes(make(random, *map(int, random.integers(least, most, 2)))).astype(
        "f8"
    )
    mask = None
    if random.random() < 0.25:
        y, x = (np.linspace(-1, 1, n) for n in pattern.shape)
        mask = as_bytes(255.0 * (np.hypot(y[:, None], x) < 1))
    scales = (0.8, 1.25) if random.random() < 0.25 else (1, 1)
    picture = (
        photo_crop(random, *SIZE, 0) if random.random() < 0.7 else np.full(SIZE, 60.0)
    )

    part, part_mask = pattern, mask
    if kind == "faint":  # It goes on beyond its template, or no pose would score well.
        part, part_mask = np.pad(pattern, 2, "edge"), None
        picture = np.full(SIZE, 220.0)

    taken, poses = np.zeros(SIZE, bool), []
    for _ in range(40 if random.random() < 0.3 else 6):
        pose, shape = random_pose(random, pattern, scales)
        if (shape & taken).sum() < 0.05 * shape.sum():
            taken |= place(picture, part, pose, part_mask)
            poses.append(pose)

    if random.random() < 0.5 and kind != "faint":
        light = ndimage.zoom(
            random.uniform(-1, 1, (2, 4, 5)), (1, SIZE[0] / 4, SIZE[1] / 5), order=1
        )
        picture = picture * (0.7 + 0.3 * light[0]) + 30 + 40 * light[1]
    picture += (
        random.standard_normal(SIZE) * pattern.std() * random.choice([0.05, 0.2, 0.5])
    )
    threshold = random.choice([0.6, 0.7, 0.8])
    return Scene(
        kind, as_bytes(picture), as_bytes(pattern), mask, poses, scales, threshold
    )


def dot_code(random, height, width):
    cell = int(random.integers(1, 4))
    cells = random.integers(0, 2, (height, width))
    return 50 + 150.0 * np.kron(cells, np.ones((cell, cell)))[:height, :width]


def small_print(random, height, width):
    page = np.full((height, width), 215, "u1")
    for y in range(8, height + 6, 9):
        line = "".join(random.choice(list("abcdefghknoprstuvwxyz 123"), 30))
        cv2.putText(page, line, (0, y), 0, 0.33, 40, 1, cv2.LINE_AA)
    return page


def distant_ground(random, height, width):
    ground = photographs()[random.integers(7, 9)]
    ground = cv2.resize(ground, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    y, x = random.integers(0, 70, 2)
    return ground[y : y + height, x : x + width]


TEXTURES = [fine_texture, dot_code, small_print, distant_ground]
FLAWS = ["noise", "light", "reflection", "plain cover", "clutter", "blur"]


def flawed(random, pattern, flaw, score):
    """The part with a flaw that leaves it about this score. Blur leaves what it may."""

    def scaled(pixels, deviation):
        return (pixels - pixels.mean()) * deviation / pixels.std()

    if flaw == "blur":
        return ndimage.gaussian_filter(pattern, random.uniform(0.4, 1))
    other = photo_crop(random, *pattern.shape)
    if flaw in ("noise", "light"):
        other = random.standard_normal(pattern.shape)
        other = ndimage.gaussian_filter(other, 8 if flaw == "light" else 0)
    if flaw not in ("plain cover", "clutter"):
        return pattern + scaled(other, pattern.std() * np.sqrt(1 / score**2 - 1))
    way = np.tensordot(random.standard_normal(2), np.indices(pattern.shape), 1)
    if flaw == "clutter":
        cover = pattern.mean() + scaled(other, pattern.std())
        return np.where(way > np.quantile(way, score), cover, pattern)
    return np.where(way > np.quantile(way, score**2), pattern.mean(), pattern)


def texture_scene_of(seed):
    """Finely textured parts, with a flaw that brings them near the threshold."""
    random = np.random.default_rng(seed)
    flaw = FLAWS[seed % len(FLAWS)]
    scales = [(1, 1), (1, 1), (0.8, 1.25), (1.5, 1.9)][random.integers(4)]
    size = map(int, random.integers(26, random.choice([50, 110 / scales[1]]), 2))
    pattern = as_bytes(TEXTURES[random.integers(len(TEXTURES))](random, *size))
    picture = (photo_crop if random.random() < 0.7 else fine_texture)(random, *SIZE)
    threshold = random.choice([0.6, 0.7, 0.8, 0.9])
    taken, poses = np.zeros(SIZE, bool), []
    for _ in range(40):
        pose, shape = random_pose(random, pattern, scales)
        if not (shape & taken).any():
            score = min(threshold + random.uniform(0.06, 0.15), 0.995)
            taken |= place(picture, flawed(random, 1.0 * pattern, flaw, score), pose)
            poses.append(pose)
    picture = as_bytes(0.7 * picture + 38 + random.standard_normal(SIZE))
    return Scene(flaw, picture, pattern, None, poses, scales, threshold)

"""Seeded scenes of parts on a production line: hidden, glaring, in shadow or in clutter."""

from dataclasses import dataclass

import cv2
import numpy as np
import parts
from scipy import ndimage
from skimage import data

SIZE = (288, 380)
SIDE = 96
CENTRE = (47.5, 47.5, 1)  # Of a template, for a matrix to multiply.
BELT = 190.0


def silhouette(draw):
    canvas = np.zeros((8 * SIDE, 8 * SIDE), "u1")
    draw(canvas)
    return cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / 255


def star(radii):
    turns = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    rim = np.stack([np.cos(turns), np.sin(turns)], 1) * radii[:, None] + 0.5
    return silhouette(lambda c: cv2.fillPoly(c, [np.int32(8 * SIDE * rim)], 255))


def coin(random):
    x, y = [(335, 44), (155, 51), (347, 186), (212, 193), (45, 260)][random.integers(5)]
    face = cv2.resize(
        data.coins()[y - 24 : y + 24, x - 24 : x + 24].astype("f8"),
        (SIDE, SIDE),
        interpolation=cv2.INTER_CUBIC,
    )
    return 0.7 * face, star(np.full(90, 0.45))


def printed(random):
    """A plate with a piece of a photograph on it."""
    radii = ndimage.gaussian_filter1d(random.normal(size=90), 7, mode="wrap")
    return parts.photo_crop(random, SIDE, SIDE, 35), star(
        0.4 + 0.06 * radii / abs(radii).max()
    )


def bracket(random):
    """A plain plate with holes."""
    opacity = star(np.repeat(random.uniform(0.3, 0.46, 7), 9))
    for _ in range(3):
        centre, radius = random.integers(250, 520, 2), int(random.integers(35, 70))
        opacity *= 1 - silhouette(
            lambda c, at=centre, r=radius: cv2.circle(
                c, tuple(map(int, at)), r, 255, -1
            )
        )
    return np.full((SIDE, SIDE), 70.0), opacity


def horse(random):
    body = 1.0 - cv2.resize(
        data.horse().astype("f8"), (88, 72), interpolation=cv2.INTER_AREA
    )
    shading = 60 + 0.15 * parts.photo_crop(random, SIDE, SIDE)
    return shading, np.pad(body, ((12, 12), (4, 4)))


def clip(random):
    """A bent wire."""
    turns = np.linspace(0, random.uniform(7, 9), 200)
    path = np.stack([np.cos(turns), random.uniform(0.5, 0.8) * np.sin(turns)], 1)
    path = 384 + path * (340 - 22 * turns)[:, None]
    wire = silhouette(lambda c: cv2.polylines(c, [np.int32(path)], False, 255, 34))
    return np.full((SIDE, SIDE), 45.0), wire


KINDS = [coin, printed, bracket, horse, clip]


@dataclass
class Part:
    face: np.ndarray
    opacity: np.ndarray
    rim: int = 2

    @property
    def pattern(self):
        """As a camera sees it on the belt."""
        sharp = BELT + self.opacity * (self.face - BELT)
        return parts.as_bytes(ndimage.gaussian_filter(sharp, 0.5))

    @property
    def mask(self):
        """It takes in `rim` pixels of the belt."""
        return parts.as_bytes(
            255.0 * (ndimage.distance_transform_edt(self.opacity < 0.5) <= self.rim)
        )


def laid(picture, matrix):
    """The picture where the matrix puts it, and 0 elsewhere."""
    left, top = (matrix @ CENTRE).astype(int) - 56
    back = cv2.invertAffineTransform(matrix - [[0, 0, left], [0, 0, top]])
    whole = np.zeros(SIZE)
    whole[top : top + 112, left : left + 112] = parts.through(back, picture, (112, 112))
    return whole


def scene_of(part, trouble, seed):
    """The picture, and the matrices of its four parts."""
    random = np.random.default_rng(seed)
    picture = np.full(SIZE, 25.0 if trouble == "dark belt" else BELT)
    if trouble == "photograph":
        picture = 60 + 0.75 * parts.photo_crop(random, *SIZE)
    if trouble == "cut out":  # The mask's own pixels on a photograph, rim and all.
        picture = parts.photo_crop(random, *SIZE)
        part = Part(
            1.0 * part.pattern,
            ndimage.gaussian_filter(1.0 * part.mask, 0.6).clip(0, 100) * 2.55 / 255,
        )
    y, x = np.indices(SIZE)
    matrices = []
    for i in range(4):
        centre = np.array([100 + 180 * (i % 2), 76 + 136 * (i // 2)]) + random.uniform(
            -6, 6, 2
        )
        if trouble == "overlap" and i % 2:
            centre = matrices[-1] @ CENTRE + (52, random.uniform(-3, 3))
        matrix = parts.matrix_of(part.face, (*centre, random.uniform(-180, 180), 1))
        turn = random.uniform(0, 2 * np.pi)
        way = np.array([np.cos(turn), np.sin(turn)])
        if trouble == "squeezed":
            matrix -= 0.1 * np.outer(
                way, way @ (matrix - np.c_[np.zeros((2, 2)), centre])
            )
        matrices.append(matrix)
        opacity = laid(part.opacity, matrix)
        picture += laid(part.opacity * part.face, matrix) - opacity * picture

        ahead = (x - centre[0]) * way[0] + (y - centre[1]) * way[1]
        near = np.hypot(x - centre[0], y - centre[1]) < 62
        if trouble in ("hidden", "squeezed"):
            hidden = near & (
                ahead
                > np.quantile(ahead[opacity > 0.5], 0.6 if trouble == "hidden" else 0.8)
            )
            picture[hidden] = parts.photo_crop(random, *SIZE)[hidden]
        if trouble == "shadow":
            picture *= np.where(near & (ahead > random.uniform(-15, 15)), 0.35, 1)
        if trouble == "highlight":
            spot = centre + random.uniform(0, 25) * way
            picture += 500 * np.exp(
                -((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / (2 * 14**2)
            )
    picture = ndimage.gaussian_filter(picture, 0.5) + random.normal(0, 2, SIZE)
    return parts.as_bytes(255 - picture if trouble == "negative" else picture), matrices

"""clpix locate --method shape, on the troubles of a production line."""

import os

import belts
import cv2
import numpy as np
import parts
import pytest
from skimage import data
from test_locate import locate, near

# Of each kind of part. The manual's figures come from 10.
PARTS = int(os.environ.get("CLPIX_TEST_PARTS", "1"))

OPTIONS = {
    "hidden": [],
    "highlight": [],
    "shadow": [],
    "overlap": [],
    "photograph": [],
    "cut out": [],
    "negative": ["--polarity", "either"],
    "dark belt": ["--polarity", "any"],
    "squeezed": ["--affine"],
}


def error_of(pose, matrix):
    """In pixels at the centre, and in degrees."""
    x, y = matrix @ belts.CENTRE
    turn = np.arctan2(matrix[0, 1] - matrix[1, 0], matrix[0, 0] + matrix[1, 1])
    off = (pose["angle"] - np.degrees(turn) + 180) % 360 - 180
    return np.hypot(pose["x"] - x, pose["y"] - y), abs(off)


@pytest.mark.parametrize("masked", [True, False])
def test_a_ground_that_reverses_the_outline_hides_no_detailed_part(masked):
    y, x = np.abs(np.indices((104, 104)) - 51.5)
    body = (x + y < 58) & (x < 45) & (y < 40)
    engine = cv2.cvtColor(data.stereo_motorcycle()[0], cv2.COLOR_RGB2GRAY)[
        250:354, 330:434
    ]
    picture = np.random.default_rng(1).normal(40, 2, (150, 600))
    poses = [(75.3 + 150 * i, 74.6, 80.0 * i - 130, 1) for i in range(4)]
    for pose in poses:
        parts.place(picture, 1.0 * engine, pose, body)
    mask = cv2.dilate(255 * body.astype("u1"), np.ones((5, 5))) if masked else None
    options = "--method", "shape", "--threshold", 0.5
    pattern = np.where(body, engine, 215).astype("u1")
    found = locate(parts.as_bytes(picture), pattern, *options, mask=mask)
    assert [len(near(found, *pose[:2], 1)) for pose in poses] == [1] * 4


@pytest.mark.parametrize("trouble", OPTIONS)
def test_parts_are_found_and_measured(trouble):
    errors, wanted, hits = [], 0, 0
    for seed in range(100, 100 + PARTS * len(belts.KINDS)):
        make = belts.KINDS[seed % len(belts.KINDS)]
        part = belts.Part(*make(np.random.default_rng(seed)))
        picture, matrices = belts.scene_of(part, trouble, seed)
        options = "--method", "shape", "--threshold", 0.5, *OPTIONS[trouble]
        found = locate(picture, part.pattern, *options, mask=part.mask)
        wanted, hits = wanted + len(matrices), hits + len(found)
        for matrix in matrices:
            own = [error_of(pose, matrix) for pose in found]
            errors += [(place, turn) for place, turn in own if place < 2 and turn < 3]
    place, turn = np.median(errors, 0)
    print(f"{trouble}: {len(errors)} of {wanted}, {hits - len(errors)} false,", end=" ")
    print(f"{place:.3f} pixel, {turn:.3f} degrees")
    assert len(errors) >= 0.95 * wanted and hits - len(errors) <= wanted / 10
    assert place < 0.02 and turn < 0.03

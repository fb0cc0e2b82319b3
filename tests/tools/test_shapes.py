"""clpix locate --method shape, on the troubles of a production line."""

import os

import belts
import numpy as np
import pytest
from test_locate import locate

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

"""Fractions of a pixel on photographs, from both users of the sampler and the solver."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import color, data
from support import clpix_json, saved

SIDE = 128


@pytest.mark.parametrize("name", ["camera", "astronaut", "gravel", "brick"])
@pytest.mark.parametrize(
    "command, options, key, centre",
    [
        ("match", ["--refine"], "matches", 0),
        ("locate", ["--angles", "-5,5"], "poses", (SIDE - 1) / 2),
    ],
    ids=["match", "locate"],
)
def test_a_shifted_photograph(name, command, options, key, centre):
    picture = getattr(data, name)()
    if picture.ndim == 3:
        picture = 255 * color.rgb2gray(picture)
    pattern = saved("part.npy", picture[100:, 180:][:SIDE, :SIDE].astype("f4"))
    errors = []
    for dx, dy in [(0.25, -0.3), (-0.1, 0.5), (0.8, 0.35)]:
        moved = np.fft.ifft2(ndimage.fourier_shift(np.fft.fft2(picture), (dy, dx)))
        scene = saved("scene.npy", moved.real.astype("f4"))
        [hit] = clpix_json(command, scene, pattern, *options, "--top", 1)[key]
        errors += [hit["x"] - centre - 180 - dx, hit["y"] - centre - 100 - dy]
    print(f"{name}, {command}: the worst error is {np.abs(errors).max():.4f} pixel")
    assert np.abs(errors).max() < 0.003

"""The same inputs and options give the same answers from C++, Python and the program."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data
from test_inputs import drawn, outline, plain_icon

import clpix

COINS = data.coins()
COIN = COINS[170:220, 75:130]
CAT = data.chelsea()[:150, :200]
ICON = np.dstack([data.coffee()[200:224, 300:324], outline(1)])
SHAPE = plain_icon(outline(2), (0, 0, 0))
SCREEN = drawn(CAT, [ICON, SHAPE], [(71, 43), (120, 90)])
SURVEY = 1e9 + COINS / 255
HOLED = np.where(np.indices(COINS.shape).sum(0) % 97 == 0, -(2**31), np.int32(COINS))

CALLS = {
    "the best hit": ("match", [COINS, COIN], {}),
    "a threshold": ("match", [COINS, COIN], {"threshold": 0.7}),
    "a top": ("match", [COINS, COIN], {"top": 40}),
    "an overlap": ("match", [COINS, COIN], {"threshold": 0.3, "overlap": 0.6}),
    "an icon": ("match", [SCREEN, ICON], {"top": 3}),
    "an icon on RGB": ("match", [SCREEN[..., :3], ICON], {"top": 3}),
    "a silhouette": ("match", [SCREEN, SHAPE], {"top": 3}),
    "an offset": ("match", [SURVEY, SURVEY[170:220, 75:130]], {"top": 3}),
    "nodata": (
        "match",
        [HOLED, np.int32(COIN)],
        {"nodata": -(2**31), "min_cover": 0.9},
    ),
    "a region": ("match", [COINS, COIN], {"top": 5, "region": (130, 90, 200, 150)}),
    "a difference": ("match", [COINS, COIN], {"top": 5, "max_difference": 30}),
    "a silhouette's difference": (
        "match",
        [SCREEN, SHAPE],
        {"top": 3, "max_difference": 20},
    ),
    "parts in a region": ("locate", [COINS, COIN], {"region": (130, 90, 200, 150)}),
    "parts that differ little": ("locate", [COINS, COIN], {"max_difference": 25}),
    "squeezed parts": ("locate", [COINS, COIN], {"top": 3, "affine": True}),
    "a negative's shape": (
        "locate",
        [255 - COINS, COIN],
        {"top": 2, "method": "shape", "polarity": "either"},
    ),
    "any edges": (
        "locate",
        [COINS, COIN],
        {"top": 2, "method": "shape", "polarity": "any"},
    ),
    "parts": ("locate", [COINS, COIN], {}),
    "a turned icon": ("locate", [np.rot90(SCREEN), ICON], {"top": 1, "threshold": 0.5}),
    "a field": ("shifts", [COINS[2:, 3:], COINS[:-2, :-3]], {}),
    "wide windows": ("shifts", [SURVEY[2:, 3:], SURVEY[:-2, :-3]], {"window": 48}),
    "extremes": ("minmax", [SURVEY], {}),
    "texture": ("lbp", [CAT], {}),
}
# For each operation: the program's list of results, and the fields that are compared.
FIELDS = {
    "match": ("matches", ["x", "y", "score"]),
    "locate": ("poses", ["x", "y", "angle", "score", "matrix"]),
    "shifts": ("windows", ["x", "y", "dx", "dy", "score"]),
}


def output_of(program, *words):
    command = [Path(os.environ["CLPIX_BIN"], program), *map(str, words)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def saved(stem, pixels):
    """As a PNG where that can hold them: an array's file does not say that it has alpha."""
    if pixels.dtype != np.uint8:
        np.save(stem, pixels)
        return f"{stem}.npy"
    Image.fromarray(pixels).save(f"{stem}.png")
    return f"{stem}.png"


def row_of(values):
    return np.hstack([np.ravel(value) for value in values])


def text_of(value):
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def from_python(operation, images, options):
    if operation == "minmax":
        return [np.hstack(clpix.minmax(*images))]
    if operation == "lbp":
        return [clpix.lbp_histogram(*images, order="rgb")]
    names = FIELDS[operation][1]
    if operation == "shifts":
        return clpix.shifts(*images, **options)[names].ravel().tolist()
    found = (clpix.find if operation == "match" else clpix.locate)(*images, **options)
    return [row_of(getattr(one, name) for name in names) for one in found]


def from_the_program(operation, files, options):
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={text_of(value)}")
        for name, value in options.items()
    ]
    flags += ["--mapping=default"] * (operation == "lbp")
    result = json.loads(output_of("clpix", operation, *files, *flags, "--json"))
    if operation == "minmax":
        return [[result["min"], result["max"], *result["min_at"], *result["max_at"]]]
    if operation == "lbp":
        return [result["histogram"]]
    key, names = FIELDS[operation]
    return [row_of(one[name] for name in names) for one in result[key]]


def from_cpp(operation, files, options):
    words = [f"{name}={text_of(value)}" for name, value in options.items()]
    lines = output_of("cpp_front_end", operation, *files, *words).splitlines()
    return [[float(word) for word in line.split()] for line in lines]


def assert_same_rows(actual, expected):
    assert len(expected) > 0
    # The program prints a float with the fewest digits that give it back.
    np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=0)


@pytest.mark.parametrize("name", CALLS)
def test_all_front_ends_agree(name):
    operation, images, options = CALLS[name]
    files = [saved(str(i), image) for i, image in enumerate(images)]
    expected = from_cpp(operation, files, options)
    np.testing.assert_array_equal(from_python(operation, images, options), expected)
    assert_same_rows(from_the_program(operation, files, options), expected)


@pytest.mark.parametrize(
    "mode, suffix", [("P", "png"), ("CMYK", "tif"), ("1", "png"), ("LA", "png")]
)
def test_a_pillow_image_means_what_its_file_does(mode, suffix):
    files = [f"screen.{suffix}", f"icon.{suffix}"]
    Image.fromarray(SCREEN[..., :3]).convert(mode).save(files[0])
    Image.fromarray(ICON).convert(mode).save(files[1])
    assert_same_rows(
        from_the_program("match", files, {"top": 5}),
        from_python("match", map(Image.open, files), {"top": 5}),
    )


def test_each_name_of_a_mapping_is_taken_by_both():
    np.save("a.npy", COIN)
    for mapping in ["plain", "default", "ror", "uniform", "nri_uniform", "var"]:
        output_of("clpix", "lbp", "a.npy", f"{mapping}.npy", "--mapping", mapping)
        expected = clpix.lbp(COIN, mapping=mapping)
        np.testing.assert_array_equal(np.load(f"{mapping}.npy"), expected)

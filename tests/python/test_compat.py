"""The stand-ins beside the real OpenCV and scikit-image."""

import inspect

import cv2
import numpy as np
import pytest
from skimage import data, feature
from support import assert_same, noise, python

from clpix.compat import opencv, skimage

METHODS = [name for name in vars(opencv) if name.startswith("TM_")]
PHOTO = data.astronaut()[60:160, 150:270]
GRAY = data.camera()[100:170, 200:290]


def assert_close(ours, theirs, tolerance):
    assert (type(ours), ours.dtype, ours.shape) == (
        type(theirs),
        theirs.dtype,
        theirs.shape,
    )
    np.testing.assert_allclose(
        ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max()
    )


@pytest.mark.parametrize("name", METHODS)
def test_match_template_of_opencv(name, random):
    method, mask = getattr(opencv, name), noise(random, (20, 25)) // 128 * 255
    assert len(METHODS) == 6 and method == getattr(cv2, name)
    part = np.s_[30:50, 40:65]
    for image, template, options in [
        (PHOTO, PHOTO[part], {}),
        (PHOTO[..., :2], PHOTO[part][..., :2], {}),
        (GRAY / np.float32(255), GRAY[part] / np.float32(255), {}),
        (GRAY[part], GRAY, {}),
        (GRAY, GRAY[part], {"mask": np.float32(mask / 255)}),
        (PHOTO, PHOTO[part], {"mask": np.dstack([mask] * 3)}),
    ]:
        theirs = cv2.matchTemplate(image, template, method, **options)
        if options and name == "TM_SQDIFF_NORMED":
            theirs = np.minimum(theirs, 1)
        assert_close(
            opencv.matchTemplate(image, template, method, **options), theirs, 2e-4
        )


def test_a_fitting_result_is_reused():
    result = np.zeros((66, 86), np.float32)
    assert (
        opencv.matchTemplate(GRAY, GRAY[:5, :5], cv2.TM_CCORR, result) is result
        and result.all()
    )
    assert opencv.matchTemplate(GRAY, GRAY[:6, :5], cv2.TM_CCORR, result).shape == (
        65,
        86,
    )


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "i4", "f4", "f8"])
def test_min_max_loc(dtype, random):
    image = noise(random, (9, 11), dtype)
    for mask in (None, noise(random, (9, 11)) // 128, np.zeros((9, 11), np.uint8)):
        assert repr(opencv.minMaxLoc(image, mask)) == repr(cv2.minMaxLoc(image, mask))


@pytest.mark.parametrize(
    "call",
    [
        lambda cv: cv.matchTemplate(GRAY, GRAY[:5], 6),
        lambda cv: cv.matchTemplate(None, GRAY, 0),
        lambda cv: cv.matchTemplate(GRAY, GRAY.T, 0),
        lambda cv: cv.matchTemplate(PHOTO, GRAY, 0),
        lambda cv: cv.matchTemplate(GRAY, np.float32(GRAY), 0),
        lambda cv: cv.matchTemplate(GRAY / 1, GRAY / 1, 0),
        lambda cv: cv.matchTemplate(GRAY, GRAY[:5], 0, mask=GRAY),
        lambda cv: cv.minMaxLoc(PHOTO),
        lambda cv: cv.minMaxLoc(GRAY, np.float32(GRAY)),
    ],
)
def test_the_errors_of_opencv(call):
    for library in (cv2, opencv):
        with pytest.raises(cv2.error):
            call(library)


@pytest.mark.parametrize("name", METHODS)
def test_a_mask_of_floats_holds_weights_as_in_opencv(name):
    bell = np.exp(-((np.arange(21) - 10) ** 2) / 60)
    weights = np.float32(np.round(255 * np.outer(bell, bell)) / 255)
    arguments = np.float32(GRAY), np.float32(GRAY[20:41, 30:51]), getattr(cv2, name)
    theirs = cv2.matchTemplate(*arguments, mask=weights)
    theirs = theirs.clip(None, 1) if name.endswith("NORMED") else theirs
    assert_close(opencv.matchTemplate(*arguments, mask=weights), theirs, 1e-3)


def test_a_mask_that_differs_by_channel_is_refused():
    mask = np.uint8(np.indices((5, 5, 3))[2])
    with pytest.raises(opencv.error, match="takes no mask"):
        opencv.matchTemplate(PHOTO, PHOTO[:5, :5], 0, mask=mask)


def test_a_fourth_channel_is_data_as_in_opencv(random):
    image = noise(random, (30, 40, 4))
    arguments = image, image[5:15, 9:20], cv2.TM_CCOEFF_NORMED
    assert_close(opencv.matchTemplate(*arguments), cv2.matchTemplate(*arguments), 1e-4)


def test_other_names_are_those_of_opencv_if_it_is_there():
    assert opencv.imread is cv2.imread and not hasattr(opencv, "no_such_name")
    script = """
import sys
sys.modules["cv2"] = None
import clpix.compat.opencv as cv2
try:
    cv2.minMaxLoc(None)
except cv2.error:
    print(hasattr(cv2, "imread"))
"""
    assert python("-c", script) == "False\n"


def test_the_signatures_of_scikit_image():
    for name in ("match_template", "local_binary_pattern"):
        ours, theirs = (
            inspect.signature(getattr(one, name)).parameters.values()
            for one in (skimage, feature)
        )
        assert [(p.name, p.default) for p in ours] == [
            (p.name, p.default) for p in theirs
        ]


@pytest.mark.parametrize(
    "mode",
    [
        "constant",
        "edge",
        "linear_ramp",
        "maximum",
        "mean",
        "median",
        "minimum",
        "reflect",
        "symmetric",
        "wrap",
    ],
)
def test_each_padding_of_scikit_image(mode, random):
    image = noise(random, (30, 41))
    for part in (image[5:12, 9:17], image[5:11, 9:18]):
        for value in (0, 300.5):
            arguments = image, part, True, mode, value
            assert_close(
                skimage.match_template(*arguments),
                feature.match_template(*arguments),
                1e-5,
            )


def test_match_template_of_scikit_image_on_any_type():
    part = np.s_[30:50, 40:65]
    for image, template in [
        (GRAY / 255, GRAY[part]),
        (np.float32(GRAY), GRAY[part] * 1e-3),
        (GRAY.astype(np.int64) << 30, GRAY[part] > 99),
        (PHOTO, PHOTO[part]),
    ]:
        theirs = feature.match_template(image, template)
        assert_close(
            skimage.match_template(image, template),
            theirs,
            1e-3 if image.dtype == "f4" else 1e-5,
        )
    lifted = skimage.match_template(GRAY + 1e12, GRAY[part] * 1e200)
    assert_close(lifted, feature.match_template(GRAY, GRAY[part]), 1e-5)


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize("method", ["default", "ror", "Uniform", "nri_uniform", "var"])
def test_local_binary_pattern(method, random):
    """On deep noise no sample ties with its centre, where the two may differ."""
    for points, radius, dtype in [
        (8, 1, np.uint16),
        (24, 3, np.float64),
        (5, 1.5, np.uint16),
    ]:
        image = noise(random, (30, 41), dtype)
        ours = skimage.local_binary_pattern(image, points, radius, method)
        theirs = feature.local_binary_pattern(image, points, radius, method)
        assert_close(ours, theirs, 1e-5 if method == "var" else 0)


def test_a_flat_region_has_no_variance():
    ours, theirs = (
        one.local_binary_pattern(np.pad(GRAY, 6), 4, 1, "var")
        for one in (skimage, feature)
    )
    assert np.isnan(ours[0, 0])
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)


@pytest.mark.parametrize(
    "call, error",
    [
        (lambda sk: sk.match_template(GRAY[0], GRAY[0]), ValueError),
        (lambda sk: sk.match_template(GRAY, PHOTO[:5, :5]), ValueError),
        (lambda sk: sk.match_template(GRAY, GRAY.T), ValueError),
        (lambda sk: sk.match_template(GRAY, GRAY, mode="mirror"), ValueError),
        (lambda sk: sk.local_binary_pattern(PHOTO, 8, 1), ValueError),
        (lambda sk: sk.local_binary_pattern(GRAY[:0], 8, 1), ValueError),
        (lambda sk: sk.local_binary_pattern(GRAY, 8, 1, "plain"), KeyError),
    ],
)
def test_the_errors_of_scikit_image(call, error):
    for library in (feature, skimage):
        with pytest.raises(error):
            call(library)


def test_the_points_may_be_a_product_of_floats(random):
    image = noise(random, (20, 20))
    assert_same(
        skimage.local_binary_pattern(image, 8 * 1.5, 1.5),
        skimage.local_binary_pattern(image, 12, 1.5),
    )


@pytest.mark.parametrize(
    "cv2_is, place",
    [
        ("None", "(8, 0)"),
        ("version('5.1.0')", "(8, 0)"),
        ("version('4.6.0')", "(0, 8)"),
    ],
)
def test_one_axis_lies_as_in_the_opencv_that_is_installed(cv2_is, place):
    script = f"""
import sys, types, numpy as np
version = lambda text: types.SimpleNamespace(__version__=text)
sys.modules["cv2"] = {cv2_is}
from clpix.compat.opencv import minMaxLoc
print(minMaxLoc(np.arange(9, dtype=np.float32))[3])
"""
    assert python("-c", script) == place + "\n"

"""Other libraries' memory: PyOpenCL's image objects, and what DLPack brings."""

import gc

import numpy as np
import pyclesperanto as cle
import pyopencl as cl
import pyopencl.array
import pytest
from support import assert_same, noise
from test_device import MAKING_IMAGES, MAKING_VALUES, queue  # noqa: F401

import clpix

ORDER, TYPE = cl.channel_order, cl.channel_type


@pytest.fixture
def to_object(queue):  # noqa: F811
    def send(pixels, order=ORDER.R, kind=TYPE.UNORM_INT8):
        return cl.Image(
            queue.context,
            cl.mem_flags.COPY_HOST_PTR,
            cl.ImageFormat(order, kind),
            shape=pixels.shape[1::-1],
            hostbuf=np.ascontiguousarray(pixels),
        )

    send.queue = queue
    return send


def stored_in(image, on, dtype):
    pixels = np.empty(image.shape[::-1], dtype)
    cl.enqueue_copy(on, pixels, image, origin=(0, 0), region=image.shape)
    return pixels


def test_an_image_object_serves_as_any_image(to_object, random):
    a, b = noise(random, (2, 30, 40))
    before = clpix.default_queue()
    clpix.set_default_queue(to_object.queue)
    try:
        for call in MAKING_IMAGES:
            result = call(to_object(a), b)
            assert isinstance(result, cl.array.Array)
            assert_same(result.get(), call(a, b))
        for call in MAKING_VALUES:
            assert call(to_object(a), b) == call(a, b)
    finally:
        clpix.set_default_queue(before)


def test_image_objects_as_template_mask_and_output(to_object, random):
    on = to_object.queue
    image = noise(random, (30, 40)).astype(np.uint16) * 200
    part, mask = image[4:13, 7:15], noise(random, (9, 8)) // 128
    scene, pattern = (to_object(one, kind=TYPE.UNORM_INT16) for one in (image, part))
    out = to_object(np.zeros((22, 33), np.float32), kind=TYPE.FLOAT)
    matcher = clpix.Matcher(pattern, mask=to_object(mask), queue=on)
    assert matcher.find(scene, queue=on)[0][:3] == (7, 4, 1)
    assert (
        clpix.match_template(scene, pattern, mask=to_object(mask), out=out, queue=on)
        is out
    )
    assert_same(
        stored_in(out, on, np.float32), clpix.match_template(image, part, mask=mask)
    )
    with pytest.raises(ValueError, match="queue="):
        clpix.minmax(scene)


def test_the_formats_of_image_objects(to_object, random):
    on, colour = to_object.queue, noise(random, (30, 40, 4))
    colour[..., 3] = 255
    screen = to_object(colour, ORDER.BGRA)
    assert_same(clpix.grayscale(screen, queue=on).get(), clpix.grayscale(colour, "bgr"))
    assert clpix.find(screen, colour[5:14, 7:19], queue=on)[0][:3] == (7, 5, 1)
    halves = random.normal(size=(30, 40, 4)).astype(np.float16)
    gray = clpix.grayscale(to_object(halves, ORDER.RGBA, TYPE.HALF_FLOAT), queue=on)
    assert_same(gray.get(), clpix.grayscale(halves))
    with pytest.raises(ValueError, match="CL_RGBA with CL_SIGNED_INT32"):
        clpix.add(
            to_object(colour.astype("i4"), ORDER.RGBA, TYPE.SIGNED_INT32), 1, queue=on
        )


class OnlyDlpack:
    """An array that offers nothing else, so that no copy can stand in for it."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


def test_a_host_array_that_offers_only_dlpack(random):
    a, b = noise(random, (2, 30, 40))
    for call in MAKING_IMAGES:
        assert_same(call(OnlyDlpack(a[::-1]), b), call(a[::-1], b))
    assert clpix.find(a, OnlyDlpack(a[2:9, 3:8]))[0][:2] == (3, 2)
    with pytest.raises(TypeError, match="OnlyDlpack"):
        clpix.minmax(OnlyDlpack(a.astype(object)))


@pytest.fixture
def push():
    cle.select_device(clpix.default_queue().device.name)
    return cle.push


def test_opencl_memory_is_used_where_it_lies(push, random, monkeypatch):
    a, b = noise(random, (2, 30, 40))
    there = OnlyDlpack(push(a))
    for call in MAKING_IMAGES:
        assert_same(call(there, b).get(), call(a, b))
    monkeypatch.delattr(clpix.DeviceImage, "get")
    for call in MAKING_VALUES:
        assert call(there, b) == call(a, b)
    assert clpix.lbp_histogram(OnlyDlpack(push(np.stack([a, b])))).shape == (2, 256)


def test_results_go_back_with_no_copy(push, random):
    a = noise(random, (300, 400)) // 2
    there = cle.add_image_and_scalar(push(a), push(a), scalar=1)
    assert clpix.add(there, 2, out=there) is there
    assert_same(there.get(), a + 3)
    result = clpix.add(clpix.add(there, 1), 1)
    back = cle.from_dlpack(result, copy=False)
    clpix.add(result, 1, out=result).queue.finish()
    del result
    gc.collect()
    assert_same(back.get(), a + 6)


def test_what_cannot_be_shared_goes_through_the_host(push, random):
    a, b = noise(random, (2, 30, 40))
    with pytest.warns(RuntimeWarning, match="another OpenCL context"):
        assert_same(clpix.add(push(a), clpix.to_device(b)).get(), clpix.add(a, b))
    with pytest.warns(RuntimeWarning, match="image is in another"):
        assert_same(clpix.lbp(push(a), queue=clpix.default_queue()), clpix.lbp(a))
    for dtype in ("i1", "i4", "u4"):
        assert clpix.minmax(push((a // 2).astype(dtype))) == clpix.minmax(a // 2)
    assert clpix.minmax(push(a), push(b.astype("f4"))) == clpix.minmax(a, b)
    assert_same(
        np.asarray(clpix.add(push(a), push(b.astype("f4")))), a + b.astype("f4")
    )

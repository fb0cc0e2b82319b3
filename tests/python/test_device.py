"""Device images, queues and PyOpenCL."""

import copy
import pickle

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from support import assert_same, noise

import clpix

# Each takes a gray image, and a second of its shape that may lie elsewhere.
MAKING_IMAGES = [
    lambda a, b: clpix.add(a, 9),
    lambda a, b: clpix.add(b, a),
    lambda a, b: clpix.lbp(a),
    lambda a, b: clpix.match_template(a, b[2:9, 3:8], mask=b[:7, :5]),
    lambda a, b: clpix.Matcher(b[2:9, 3:8]).match(a),
]
MAKING_VALUES = [
    lambda a, b: clpix.minmax(a, b),
    lambda a, b: clpix.lbp_histogram(a, mask=b).tolist(),
    lambda a, b: clpix.find(a, b[2:9, 3:8], top=3),
    lambda a, b: clpix.Matcher([b[2:9, 3:8]]).find(a, top=3),
    lambda a, b: clpix.shifts(a, b, 8, 3, 8, refine=False).score.tolist(),
]


@pytest.fixture(scope="module")
def queue():
    name = clpix.default_queue().device.name
    everything = [
        device for platform in cl.get_platforms() for device in platform.get_devices()
    ]
    context = cl.Context([next(one for one in everything if one.name.strip() == name)])
    yield cl.CommandQueue(
        context
    )  # On Intel's runtime, a queue does not keep its context alive.


def check_all_calls(send, kind, random):
    whole = noise(random, (2, 40, 50))
    a, b = whole[:, 3:33, 5:45]
    there = send(whole)
    for second in (b, there[1, 3:33, 5:45]):
        for call in MAKING_IMAGES:
            result = call(there[0, 3:33, 5:45], second)
            assert isinstance(result, kind)
            assert_same(result.get(), call(a, b))
        for call in MAKING_VALUES:
            assert call(there[0, 3:33, 5:45], second) == call(a, b)
    assert_same(clpix.lbp(there).get(), clpix.lbp(whole))
    assert_same(clpix.lbp_histogram(there), clpix.lbp_histogram(whole))
    colour = noise(random, (9, 8, 3))
    assert_same(
        clpix.grayscale(send(colour), "bgr").get(), clpix.grayscale(colour, "bgr")
    )


def test_device_images_give_what_arrays_give(random):
    check_all_calls(clpix.to_device, clpix.DeviceImage, random)


@pytest.mark.parametrize(
    "properties", [0, cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE]
)
def test_pyopencl_arrays_give_what_arrays_give(queue, properties, random):
    own = cl.CommandQueue(
        queue.context, properties=properties & queue.device.queue_properties
    )
    check_all_calls(
        lambda array: cl.array.to_device(own, array), cl.array.Array, random
    )


def test_regions_share_their_memory(random):
    array = noise(random, (4, 20, 30), np.uint16)
    image = clpix.to_device(array)
    for index in [np.s_[1], np.s_[-1, 2:-3, 4:], np.s_[1:3, :5, 7:9], np.s_[:, 3]]:
        assert_same(np.asarray(image[index]), array[index])
        array[index] = noise(random, array[index].shape)
        image[index].set(array[index])
    region = image[2, 5:9, 5:9]
    assert clpix.add(region, -70000, out=region) is region
    array[2, 5:9, 5:9] = 0
    assert_same(pickle.loads(pickle.dumps(image)).get(), array)


def test_out_may_lie_on_the_other_side(random):
    array = noise(random, (6, 7)) // 2
    there, here = clpix.DeviceImage(array.shape, np.uint8), np.empty_like(array)
    clpix.add(array, 1, out=there)
    assert clpix.add(there, 1, out=here) is here
    assert_same(here, array + 2)


def test_queues_on_one_device_share_images(random):
    array = noise(random, (300, 300)) // 2
    other = clpix.Queue(clpix.devices().index(clpix.default_queue().device))
    result = clpix.add(clpix.add(clpix.to_device(array), 1), 1, queue=other)
    assert result.queue is other
    assert_same(result.get(), array + 2)


def test_what_a_device_cannot_do_is_refused(queue):
    array = np.ones((6, 8), np.uint8)
    image, foreign = clpix.to_device(array), cl.array.to_device(queue, array)
    for call, error, cause in [
        (lambda: image[::2], ValueError, "step of 1"),
        (lambda: image[6], IndexError, "range"),
        (lambda: image.set(array * 1.5), TypeError, "float64"),
        (lambda: image.set(array.T), ValueError, "shape"),
        (lambda: clpix.add(image, array * 1.5), TypeError, "on the device"),
        (lambda: clpix.add(image, foreign), ValueError, "context"),
        (lambda: clpix.minmax(foreign.T), ValueError, "gaps"),
        (lambda: clpix.minmax(foreign.with_queue(None)), ValueError, "no queue"),
        (lambda: clpix.minmax(cl.array.empty(queue, (2, 2), int)), TypeError, "int64"),
        (lambda: clpix.DeviceImage((2**20, 2**20), "u1"), MemoryError, "bytes"),
        (lambda: pickle.dumps(image.queue), TypeError, "one process"),
    ]:
        with pytest.raises(error, match=cause):
            call()


def test_pyopencl_memory_is_used_where_it_lies_and_in_order(queue):
    array = cl.array.to_device(queue, np.zeros((8, 8), np.uint8))
    clpix.add(array, 0, out=array).finish()
    writer, gate = cl.CommandQueue(queue.context), cl.UserEvent(queue.context)
    sevens = np.full((8, 8), 7, np.uint8)
    array.add_event(
        cl.enqueue_copy(writer, array.data, sevens, wait_for=[gate], is_blocking=False)
    )
    writer.flush()
    assert clpix.add(array, 1, out=array) is array
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert_same(array.with_queue(writer).get(), sevens + 1)


def test_a_pyopencl_queue_as_the_default(queue):
    before = clpix.default_queue()
    clpix.set_default_queue(queue)
    try:
        ones = np.ones((3, 3), np.uint8)
        total = clpix.add(cl.array.to_device(queue, ones), clpix.to_device(ones))
    finally:
        clpix.set_default_queue(before)
    assert_same(total.get(), ones * 2)


def test_pyopencl_programs_go_through_the_cache(queue, tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE (40 + EXTRA)\n")
    source = '#include "value.h"\nkernel void fill(global int* out) { *out = VALUE; }'
    statistics = clpix.Queue(queue).cache_statistics
    compiled, loaded = statistics()
    driver_cached = statistics().driver_cached
    for _ in range(2):
        program = clpix.build_program(
            queue.context, source, ["-DEXTRA=2"], include_directories=[tmp_path]
        )
        out = cl.array.empty(queue, 1, np.int32)
        program.fill(queue, (1,), None, out.data)
        assert out.get() == 42
    after = statistics()
    assert after.compiled <= compiled + 1
    assert after.loaded + after.driver_cached > loaded + driver_cached
    with pytest.raises(RuntimeError, match="undeclared_thing"):
        clpix.build_program(queue.context, "kernel void k() { undeclared_thing++; }")


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_stays_on_its_queue(duplicate):
    theirs = cl.CommandQueue(cl.create_some_context(interactive=False))
    image = clpix.to_device(np.ones((3, 4), np.uint8), queue=theirs)
    twin = duplicate(image)
    clpix.add(twin, image, out=twin)
    assert twin.queue is image.queue
    assert (twin.get().max(), image.get().max()) == (2, 1)


def test_a_program_may_include_pyopencls_headers():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    source = """#include <pyopencl-complex.h>
        kernel void square(global cfloat_t* z) { *z = cfloat_mul(*z, *z); }"""
    number = cl.array.to_device(queue, np.complex64([1 + 2j]))
    clpix.build_program(context, source).square(queue, (1,), None, number.data)
    assert number.get()[0] == -3 + 4j

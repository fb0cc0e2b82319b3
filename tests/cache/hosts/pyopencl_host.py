"""A PyOpenCL program that knows nothing of clpix. It prints the squares of 0 to 15."""

import numpy as np
import pyopencl as cl

SOURCE = """
#include <pyopencl-complex.h>
kernel void square(global float* x) {
  cfloat_t z = cfloat_new(0, x[get_global_id(0)]);
  x[get_global_id(0)] = -cfloat_mul(z, z).real;
}
"""

platform = next(each for each in cl.get_platforms() if each.get_devices())
context = cl.Context(platform.get_devices()[:1])
queue = cl.CommandQueue(context)
numbers = np.arange(16, dtype=np.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
cl.Program(context, SOURCE).build().square(queue, numbers.shape, None, buffer)
cl.enqueue_copy(queue, numbers, buffer)
print(*numbers, sep="\n")

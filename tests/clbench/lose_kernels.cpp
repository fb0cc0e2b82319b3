// A faulty driver, for LD_PRELOAD: every kernel launch reports success and does nothing.
#include "clpix/base.h"

extern "C" CLPIX_API cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel, cl_uint,
                                                   const size_t*, const size_t*, const size_t*,
                                                   cl_uint count, const cl_event* wait,
                                                   cl_event* event) {
  return clEnqueueMarkerWithWaitList(queue, count, wait, event);
}

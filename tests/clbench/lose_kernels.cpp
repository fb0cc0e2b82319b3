// A faulty driver, for LD_PRELOAD: every kernel launch reports success and does nothing. If
// LOSE_ONLY names a kernel, only its launches are lost, and only in groups of one work-item.
#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "clpix/base.h"

extern "C" CLPIX_API cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                                                   cl_uint axes, const size_t* offset,
                                                   const size_t* items, const size_t* group,
                                                   cl_uint count, const cl_event* wait,
                                                   cl_event* event) {
  std::array<char, 256> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  const char* only = std::getenv("LOSE_ONLY");
  if (only == nullptr || (std::strcmp(only, name.data()) == 0 && group[0] == 1))
    return clEnqueueMarkerWithWaitList(queue, count, wait, event);
  const auto real = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(
      dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel"));
  return real(queue, kernel, axes, offset, items, group, count, wait, event);
}

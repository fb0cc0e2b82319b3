#include "call_counts.hpp"

#include <dlfcn.h>

#include <atomic>

namespace {

std::atomic<long> buffers, kernels, builds;
clpix::test::CallWatcher* watcher = nullptr;

template <class Function>
Function* next(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

clpix::test::CallCounts clpix::test::call_counts() {
  return {buffers, kernels, builds};
}

void clpix::test::watch_calls(CallWatcher* next_watcher) {
  watcher = next_watcher;
}

extern "C" {

CLPIX_API cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                        const size_t* offset, const size_t* size,
                                        const size_t* group, cl_uint waits, const cl_event* wait,
                                        cl_event* event) {
  if (watcher != nullptr) watcher->launching(kernel);
  static auto* const launch = next(clEnqueueNDRangeKernel, __func__);
  return launch(queue, kernel, axes, offset, size, group, waits, wait, event);
}

CLPIX_API cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                                cl_int* status) {
  ++buffers;
  return next(clCreateBuffer, __func__)(context, flags, size, host, status);
}

CLPIX_API cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  ++kernels;
  if (watcher != nullptr) watcher->creating_kernel_of(program);
  return next(clCreateKernel, __func__)(program, name, status);
}

CLPIX_API cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                                const char* options, void(CL_CALLBACK* notify)(cl_program, void*),
                                void* data) {
  ++builds;
  if (watcher != nullptr) watcher->building(program);
  return next(clBuildProgram, __func__)(program, count, devices, options, notify, data);
}
}

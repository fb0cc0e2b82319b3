#include "call_counts.hpp"

#include <dlfcn.h>

#include <atomic>

#include "clpix/base.hpp"

namespace {

std::atomic<long> buffers, kernels, builds;

template <class Function>
Function* next(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

clpix::test::CallCounts clpix::test::call_counts() {
  return {buffers, kernels, builds};
}

extern "C" {

CLPIX_API cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                                cl_int* status) {
  ++buffers;
  return next(clCreateBuffer, __func__)(context, flags, size, host, status);
}

CLPIX_API cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  ++kernels;
  return next(clCreateKernel, __func__)(program, name, status);
}

CLPIX_API cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                                const char* options, void(CL_CALLBACK* notify)(cl_program, void*),
                                void* data) {
  ++builds;
  return next(clBuildProgram, __func__)(program, count, devices, options, notify, data);
}
}

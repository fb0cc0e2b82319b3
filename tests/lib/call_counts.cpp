#include "call_counts.hpp"

#include <dlfcn.h>

#include <atomic>

namespace {

std::atomic<long> buffers, kernels, builds, launches, reads, uploaded_bytes;
clpix::test::CallWatcher* watcher = nullptr;
std::atomic<long> refusals;
std::atomic<const void*> refused_address;

template <class Function>
Function* next(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

clpix::test::CallCounts clpix::test::call_counts() {
  return {buffers, kernels, builds, launches, reads, uploaded_bytes};
}

void clpix::test::watch_calls(CallWatcher* next_watcher) {
  watcher = next_watcher;
}

clpix::test::RefusedWrap::RefusedWrap(const void* data) {
  refused_address = data;
}

clpix::test::RefusedWrap::~RefusedWrap() {
  refused_address = nullptr;
}

long clpix::test::RefusedWrap::count() {
  return refusals.exchange(0);
}

extern "C" {

CLPIX_API cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                        const size_t* offset, const size_t* size,
                                        const size_t* group, cl_uint waits, const cl_event* wait,
                                        cl_event* event) {
  ++launches;
  if (watcher != nullptr) watcher->launching(kernel);
  static auto* const launch = next(clEnqueueNDRangeKernel, __func__);
  return launch(queue, kernel, axes, offset, size, group, waits, wait, event);
}

CLPIX_API cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void* value) {
  if (watcher != nullptr) watcher->passing(value, bytes);
  static auto* const set = next(clSetKernelArg, __func__);
  return set(kernel, index, bytes, value);
}

CLPIX_API cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                     size_t offset, size_t bytes, void* to, cl_uint waits,
                                     const cl_event* wait, cl_event* event) {
  ++reads;
  static auto* const read = next(clEnqueueReadBuffer, __func__);
  return read(queue, buffer, blocks, offset, bytes, to, waits, wait, event);
}

CLPIX_API cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                      size_t offset, size_t bytes, const void* from, cl_uint waits,
                                      const cl_event* wait, cl_event* event) {
  uploaded_bytes += static_cast<long>(bytes);
  static auto* const write = next(clEnqueueWriteBuffer, __func__);
  return write(queue, buffer, blocks, offset, bytes, from, waits, wait, event);
}

CLPIX_API cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                                cl_int* status) {
  ++buffers;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0 && host == refused_address) {
    ++refusals;
    if (status != nullptr) *status = CL_INVALID_HOST_PTR;
    return nullptr;
  }
  return next(clCreateBuffer, __func__)(context, flags, size, host, status);
}

CLPIX_API cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  ++kernels;
  if (watcher != nullptr) watcher->creating_kernel_of(program);
  return next(clCreateKernel, __func__)(program, name, status);
}

CLPIX_API cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id* devices,
                                   const char* options, cl_uint input_count,
                                   const cl_program* inputs,
                                   void(CL_CALLBACK* notify)(cl_program, void*), void* data,
                                   cl_int* status) {
  ++builds;
  cl_program program = next(clLinkProgram, __func__)(context, count, devices, options, input_count,
                                                     inputs, notify, data, status);
  if (watcher != nullptr) watcher->building(program);
  return program;
}

CLPIX_API cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                                const char* options, void(CL_CALLBACK* notify)(cl_program, void*),
                                void* data) {
  ++builds;
  if (watcher != nullptr) watcher->building(program);
  return next(clBuildProgram, __func__)(program, count, devices, options, notify, data);
}
}

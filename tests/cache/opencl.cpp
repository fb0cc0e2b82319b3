#include "opencl.hpp"

#include <array>

namespace clpix::test {

const char* const kernel_text = R"(
kernel __attribute__((reqd_work_group_size(16, 1, 1))) void reverse(global int* out) {
  local int indices[16];
  indices[get_local_id(0)] = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = indices[15 - get_local_id(0)] + VALUE;
})";

std::vector<cl_device_id> test_devices() {
  cl_uint count = 0;
  check(clGetPlatformIDs(0, nullptr, &count), "listing platforms");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");
  for (const cl_device_type type :
       {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
    for (cl_platform_id platform : platforms) {
      if (clGetDeviceIDs(platform, type, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
      std::vector<cl_device_id> devices(count);
      check(clGetDeviceIDs(platform, type, count, devices.data(), nullptr), "listing devices");
      return devices;
    }
  }
  throw Error{ErrorKind::no_device, "there is no OpenCL device"};
}

std::string platform_name(cl_device_id device) {
  cl_platform_id platform = nullptr;
  check(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr),
        "clGetDeviceInfo");
  std::array<char, 256> name{};
  check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr),
        "clGetPlatformInfo");
  return name.data();
}

OwnedContext make_context(const std::vector<cl_device_id>& devices) {
  cl_int status = CL_SUCCESS;
  cl_context context =
      clCreateContext(nullptr, devices.size(), devices.data(), nullptr, nullptr, &status);
  check(status, "clCreateContext");
  return {context, clReleaseContext};
}

OwnedKernel make_kernel(cl_program program) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(program, "reverse", &status);
  check(status, "clCreateKernel");
  return {kernel, clReleaseKernel};
}

int value_in(cl_kernel kernel, cl_device_id device, std::size_t items) {
  constexpr std::size_t group = 16;
  cl_context context = nullptr;
  check(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, nullptr),
        "clGetKernelInfo");
  std::vector<int> out(items);
  const std::size_t bytes = items * sizeof(int);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, nullptr, nullptr);
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "clSetKernelArg");
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &group, 0, nullptr, nullptr),
        "running the kernel");
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, out.data(), 0, nullptr, nullptr),
        "reading the result");
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  const int value = out[group - 1];
  for (std::size_t i = 0; i < items; ++i) {
    if (out[i] != static_cast<int>(i ^ (group - 1)) + value) throw std::logic_error{"wrong output"};
  }
  return value;
}

}  // namespace clpix::test

// Uses the cache alone: builds a program twice in the folder given, and prints what that took.
#include <clpix/cache.hpp>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  cl_uint count = 0;
  clpix::check(clGetPlatformIDs(0, nullptr, &count), "counting platforms");
  std::vector<cl_platform_id> platforms(count);
  clpix::check(clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");
  cl_device_id device = nullptr;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS) break;
  }
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  clpix::check(status, "creating a context");

  clpix::CacheOptions options;
  options.directory = argv[1];
  const clpix::ProgramCache cache{options};
  const clpix::ProgramSource source{"one", "kernel void one(global int* x) { *x = 1; }", "", {}};
  for (int i = 0; i < 2; ++i) clReleaseProgram(cache.build(context, source));
  std::cout << cache.statistics().compiled << " compiled, " << cache.statistics().loaded
            << " loaded\n";
  clReleaseContext(context);
}

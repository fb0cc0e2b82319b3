// Preloaded, it makes every build print on stdout and stderr, as some drivers' compilers do.
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdio>
#include <initializer_list>

extern "C" __attribute__((visibility("default"))) cl_int clBuildProgram(
    cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
    void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  for (std::FILE* stream : {stdout, stderr}) std::fputs("1 warning generated.\n", stream);
  const auto build =
      reinterpret_cast<decltype(&clBuildProgram)>(dlsym(RTLD_NEXT, "clBuildProgram"));
  return build(program, count, devices, options, notify, data);
}

// Starts, uses, ends and unloads the layer twice, as Khronos's loader does from 2026 on.
#include <dlfcn.h>

#include <iostream>

#include "dispatch.hpp"

#include "../opencl.hpp"

namespace {

using namespace clpix;

template <class Function>
Function* function_in(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) throw std::runtime_error{std::string{"there is no "} + name};
  return reinterpret_cast<Function*>(address);
}

int value_through(const char* file, cl_context context, cl_device_id device) {
  void* library = dlopen(file, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error{dlerror()};
  const auto start =
      function_in<cl_int(cl_uint, const cl_icd_dispatch*, cl_uint*, const cl_icd_dispatch**,
                         const cl_ulong*)>(library, "clInitLayerWithProperties");
  // Every handle begins with its driver's table.
  const cl_icd_dispatch* driver = *reinterpret_cast<cl_icd_dispatch**>(device);
  constexpr cl_uint needed = offsetof(cl_icd_dispatch, clCloneKernel) / sizeof(void*) + 1;
  cl_uint entries = 0;
  const cl_icd_dispatch* layer = nullptr;
  const cl_ulong unknown[] = {1, 1, 0};
  if (start(needed, driver, &entries, &layer, unknown) != CL_INVALID_PROPERTY) {
    throw std::runtime_error{"an unknown property was accepted"};
  }
  check(start(needed, driver, &entries, &layer, nullptr), "starting the layer");

  const char* text = test::kernel_text;
  cl_program program = layer->clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  check(layer->clBuildProgram(program, 0, nullptr, "-DVALUE=3", nullptr, nullptr), "building");
  cl_kernel kernel = layer->clCreateKernel(program, "reverse", nullptr);
  const int value = test::value_in(kernel, device);
  layer->clReleaseKernel(kernel);
  layer->clReleaseProgram(program);

  check(function_in<cl_int()>(library, "clDeinitLayer")(), "ending the layer");
  dlclose(library);
  if (dlopen(file, RTLD_NOW | RTLD_NOLOAD) != nullptr) throw std::runtime_error{"it stays loaded"};
  return value;
}

}  // namespace

int main(int, char** argv) try {
  cl_device_id device = test::test_devices().at(0);
  const test::OwnedContext context = test::make_context({device});
  for (int i = 0; i < 2; ++i) std::cout << value_through(argv[1], context.get(), device) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// A real device and a small kernel to run on it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "clpix/error.hpp"

namespace clpix::test {

using OwnedContext = std::shared_ptr<std::remove_pointer_t<cl_context>>;
using OwnedProgram = std::shared_ptr<std::remove_pointer_t<cl_program>>;
using OwnedKernel = std::shared_ptr<std::remove_pointer_t<cl_kernel>>;

/// The devices of the first platform that has a GPU, else of the first that has any device.
/// Throws if there is none. The cache stands alone, so its tests do without the image library.
std::vector<cl_device_id> test_devices();
std::string platform_name(cl_device_id device);
OwnedContext make_context(const std::vector<cl_device_id>& devices);
OwnedKernel make_kernel(cl_program program);

/// Has each work-group reverse its indices through local memory, and adds the macro VALUE.
extern const char* const kernel_text;
/// Runs that kernel and returns the VALUE that it was built with. Throws if any output is wrong.
int value_in(cl_kernel kernel, cl_device_id device, std::size_t items = 256);

}  // namespace clpix::test

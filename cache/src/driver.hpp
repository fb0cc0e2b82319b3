// The OpenCL calls that the cache makes. They go through a table, because the loader layer has to
// call whatever comes after it in the chain and not the loader's own entry points.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "clpix/error.hpp"
#include "plumbing/query.hpp"

namespace clpix::cache {

using detail::on_device;
using detail::query;
using detail::query_list;
using detail::query_text;

using Devices = std::vector<cl_device_id>;
using Program = std::unique_ptr<std::remove_pointer_t<cl_program>, decltype(&clReleaseProgram)>;

/// What a kernel asks of whoever launches it.
struct KernelShape {
  std::string name;
  cl_uint arguments = 0;
  std::array<std::size_t, 3> required_group{};  ///< Zeros if any size will do.
  cl_ulong local_bytes = 0;

  bool operator==(const KernelShape& other) const {
    return name == other.name && arguments == other.arguments &&
           required_group == other.required_group && local_bytes == other.local_bytes;
  }
};

struct Driver {
  decltype(&clGetPlatformInfo) platform_info;
  decltype(&clGetDeviceInfo) device_info;
  decltype(&clGetContextInfo) context_info;
  decltype(&clGetProgramInfo) program_info;
  decltype(&clGetProgramBuildInfo) build_info;
  decltype(&clCreateProgramWithSource) create_with_source;
  decltype(&clCreateProgramWithBinary) create_with_binary;
  decltype(&clBuildProgram) build_program;
  decltype(&clLinkProgram) link_program;
  decltype(&clReleaseProgram) release_program;
  decltype(&clCreateKernel) create_kernel;
  decltype(&clGetKernelInfo) kernel_info;
  decltype(&clGetKernelWorkGroupInfo) group_info;
  decltype(&clReleaseKernel) release_kernel;

  Program own(cl_program program) const { return {program, release_program}; }
  std::string device_text(cl_device_id device, cl_device_info name) const;
  std::string platform_text(cl_device_id device, cl_platform_info name) const;
  Devices devices_of(cl_context context) const;

  /// Returns the driver's status.
  cl_int build(cl_program program, const Devices& devices, const char* options) const;
  /// Builds from a text. A failure throws with the compiler's log.
  Program compile(cl_context context, const Devices& devices, const std::string& name,
                  const std::string& text, const std::string& options) const;
  /// Builds from one binary for each device. Throws if the driver refuses any.
  Program load(cl_context context, const Devices& devices,
               const std::vector<std::string_view>& binaries, const std::string& options) const;
  /// The same from the binaries of a compiled object.
  Program link(cl_context context, const Devices& devices,
               const std::vector<std::string_view>& objects) const;
  /// Throws if the driver gives none.
  std::string binary(cl_program program, const Devices& built_for, cl_device_id device) const;
  /// Separated by semicolons.
  std::string kernel_names(cl_program program) const;
  /// In the order of their names.
  std::vector<KernelShape> kernels(cl_program program, cl_device_id device) const;
};

/// The entry points of the OpenCL loader. The layer has no such function.
Driver loader();

}  // namespace clpix::cache

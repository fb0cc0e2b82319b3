// The functions by which an OpenCL loader starts and ends a layer.
#include "layer.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace clpix::layer {
namespace {

constexpr cl_uint table_entries = sizeof(cl_icd_dispatch) / sizeof(void*);
constexpr cl_layer_info layer_name = 0x4241;  // Older headers lack CL_LAYER_NAME.

Layer* instance = nullptr;

cache::Driver driver_for(const cl_icd_dispatch& next) {
  return {
      next.clGetPlatformInfo,         next.clGetDeviceInfo,       next.clGetContextInfo,
      next.clGetProgramInfo,          next.clGetProgramBuildInfo, next.clCreateProgramWithSource,
      next.clCreateProgramWithBinary, next.clBuildProgram,        next.clLinkProgram,
      next.clReleaseProgram,          next.clCreateKernel,        next.clGetKernelInfo,
      next.clGetKernelWorkGroupInfo,  next.clReleaseKernel};
}

CacheOptions cache_options() {
  CacheOptions options;
  const std::string setting = cache::os::environment("CLPIX_LAYER_LOG");
  if (setting.empty() || setting == "0") return options;
  options.log = [](LogLevel, const std::string& message) {
    std::fprintf(stderr, "clpix layer: %s\n", message.c_str());
  };
  return options;
}

cl_int start(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries,
             const cl_icd_dispatch** own) {
  constexpr cl_uint entries_needed = offsetof(cl_icd_dispatch, clCloneKernel) / sizeof(void*) + 1;
  if (target == nullptr || own_entries == nullptr || own == nullptr || entries < entries_needed) {
    return CL_INVALID_VALUE;
  }
  if (instance != nullptr) return CL_INVALID_OPERATION;  // Named twice, it would call itself.
  return guarded([&] {
    *own_entries = std::min(entries, table_entries);
    cl_icd_dispatch next{};
    std::memcpy(&next, target, *own_entries * sizeof(void*));
    instance = new Layer{next, next, {driver_for(next), cache_options()}, {}};
    take_over_builds(instance->own);
    take_over_handles(instance->own);
    *own = &instance->own;
    return CL_SUCCESS;
  });
}

}  // namespace

Layer& layer() {
  return *instance;
}

}  // namespace clpix::layer

using namespace clpix::layer;

CLPIX_API cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t room, void* value,
                                            size_t* size) {
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  constexpr std::string_view title = "clpix program cache";
  if (name == CL_LAYER_API_VERSION) return answer(&version, sizeof version, room, value, size);
  if (name == layer_name) return answer(title.data(), title.size() + 1, room, value, size);
  return CL_INVALID_VALUE;
}

CLPIX_API cl_int CL_API_CALL clInitLayer(cl_uint entries, const cl_icd_dispatch* target,
                                         cl_uint* own_entries, const cl_icd_dispatch** own) {
  return start(entries, target, own_entries, own);
}

// From 2026 on, Khronos's loader skips a layer that lacks this. Older headers do not declare it.
extern "C" CLPIX_API cl_int CL_API_CALL clInitLayerWithProperties(cl_uint entries,
                                                                  const cl_icd_dispatch* target,
                                                                  cl_uint* own_entries,
                                                                  const cl_icd_dispatch** own,
                                                                  const cl_ulong* properties) {
  if (properties != nullptr && *properties != 0) return CL_INVALID_PROPERTY;
  return start(entries, target, own_entries, own);
}

// This calls no driver, since at exit one may have ended already. A stand-in is left only where the
// application has left its own program.
extern "C" CLPIX_API cl_int CL_API_CALL clDeinitLayer() {
  delete std::exchange(instance, nullptr);
  return CL_SUCCESS;
}

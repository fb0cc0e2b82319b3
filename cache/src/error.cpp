#include "clpix/error.hpp"

#include <array>

namespace clpix {
namespace {

// Spelled out because headers for OpenCL 1.2 lack the later ones. Statuses count down from -1.
constexpr std::array runtime_statuses{"CL_DEVICE_NOT_FOUND",
                                      "CL_DEVICE_NOT_AVAILABLE",
                                      "CL_COMPILER_NOT_AVAILABLE",
                                      "CL_MEM_OBJECT_ALLOCATION_FAILURE",
                                      "CL_OUT_OF_RESOURCES",
                                      "CL_OUT_OF_HOST_MEMORY",
                                      "CL_PROFILING_INFO_NOT_AVAILABLE",
                                      "CL_MEM_COPY_OVERLAP",
                                      "CL_IMAGE_FORMAT_MISMATCH",
                                      "CL_IMAGE_FORMAT_NOT_SUPPORTED",
                                      "CL_BUILD_PROGRAM_FAILURE",
                                      "CL_MAP_FAILURE",
                                      "CL_MISALIGNED_SUB_BUFFER_OFFSET",
                                      "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
                                      "CL_COMPILE_PROGRAM_FAILURE",
                                      "CL_LINKER_NOT_AVAILABLE",
                                      "CL_LINK_PROGRAM_FAILURE",
                                      "CL_DEVICE_PARTITION_FAILED",
                                      "CL_KERNEL_ARG_INFO_NOT_AVAILABLE"};

// These count down from CL_INVALID_VALUE.
constexpr std::array argument_statuses{"CL_INVALID_VALUE",
                                       "CL_INVALID_DEVICE_TYPE",
                                       "CL_INVALID_PLATFORM",
                                       "CL_INVALID_DEVICE",
                                       "CL_INVALID_CONTEXT",
                                       "CL_INVALID_QUEUE_PROPERTIES",
                                       "CL_INVALID_COMMAND_QUEUE",
                                       "CL_INVALID_HOST_PTR",
                                       "CL_INVALID_MEM_OBJECT",
                                       "CL_INVALID_IMAGE_FORMAT_DESCRIPTOR",
                                       "CL_INVALID_IMAGE_SIZE",
                                       "CL_INVALID_SAMPLER",
                                       "CL_INVALID_BINARY",
                                       "CL_INVALID_BUILD_OPTIONS",
                                       "CL_INVALID_PROGRAM",
                                       "CL_INVALID_PROGRAM_EXECUTABLE",
                                       "CL_INVALID_KERNEL_NAME",
                                       "CL_INVALID_KERNEL_DEFINITION",
                                       "CL_INVALID_KERNEL",
                                       "CL_INVALID_ARG_INDEX",
                                       "CL_INVALID_ARG_VALUE",
                                       "CL_INVALID_ARG_SIZE",
                                       "CL_INVALID_KERNEL_ARGS",
                                       "CL_INVALID_WORK_DIMENSION",
                                       "CL_INVALID_WORK_GROUP_SIZE",
                                       "CL_INVALID_WORK_ITEM_SIZE",
                                       "CL_INVALID_GLOBAL_OFFSET",
                                       "CL_INVALID_EVENT_WAIT_LIST",
                                       "CL_INVALID_EVENT",
                                       "CL_INVALID_OPERATION",
                                       "CL_INVALID_GL_OBJECT",
                                       "CL_INVALID_BUFFER_SIZE",
                                       "CL_INVALID_MIP_LEVEL",
                                       "CL_INVALID_GLOBAL_WORK_SIZE",
                                       "CL_INVALID_PROPERTY",
                                       "CL_INVALID_IMAGE_DESCRIPTOR",
                                       "CL_INVALID_COMPILER_OPTIONS",
                                       "CL_INVALID_LINKER_OPTIONS",
                                       "CL_INVALID_DEVICE_PARTITION_COUNT",
                                       "CL_INVALID_PIPE_SIZE",
                                       "CL_INVALID_DEVICE_QUEUE",
                                       "CL_INVALID_SPEC_ID",
                                       "CL_MAX_SIZE_RESTRICTION_EXCEEDED"};

constexpr cl_int platform_not_found = -1001;

template <std::size_t N>
const char* name_in(const std::array<const char*, N>& names, cl_int first, cl_int status) {
  const bool listed = status <= first && status > first - static_cast<cl_int>(N);
  return listed ? names[first - status] : nullptr;
}

std::string status_name(cl_int status) {
  if (const char* name = name_in(runtime_statuses, CL_DEVICE_NOT_FOUND, status)) return name;
  if (const char* name = name_in(argument_statuses, CL_INVALID_VALUE, status)) return name;
  if (status == platform_not_found) return "CL_PLATFORM_NOT_FOUND_KHR";
  return "OpenCL status " + std::to_string(status);
}

ErrorKind kind_of(cl_int status) {
  switch (status) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_RESOURCES:
    case CL_OUT_OF_HOST_MEMORY: return ErrorKind::out_of_memory;
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_INVALID_BUILD_OPTIONS: return ErrorKind::build_failed;
    default: return ErrorKind::opencl;
  }
}

}  // namespace

void check(cl_int status, const char* action) {
  if (status == CL_SUCCESS) return;
  throw Error{kind_of(status), std::string{action} + " failed: " + status_name(status), status};
}

}  // namespace clpix

// The loader's table of functions. Include this first: the layer serves applications of every
// OpenCL version, so it needs the newest declarations.
#pragma once

#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <cstring>

namespace clpix::layer {

/// Answers a clGet…Info query with these bytes.
inline cl_int answer(const void* data, std::size_t bytes, std::size_t room, void* value,
                     std::size_t* size) {
  if (value != nullptr && room < bytes) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, data, bytes);
  if (size != nullptr) *size = bytes;
  return CL_SUCCESS;
}

}  // namespace clpix::layer

// A driver with one graphics card that stops at OpenCL 1.1. With FAKE_CARD_IS_MUTE set, the card
// answers no question.
#include <CL/cl_icd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "clpix/base.hpp"

namespace {

cl_icd_dispatch table;

/// The loader finds a driver's functions through the start of each object.
struct Object {
  cl_icd_dispatch* functions = &table;
} platform, card;

struct Reply {
  std::size_t room;
  void* value;
  std::size_t* size;

  cl_int bytes(const void* data, std::size_t count) const {
    if (size != nullptr) *size = count;
    if (value != nullptr) std::memcpy(value, data, std::min(count, room));
    return CL_SUCCESS;
  }
  cl_int text(const char* words) const { return bytes(words, std::strlen(words) + 1); }
  cl_int number(cl_ulong figure) const { return bytes(&figure, sizeof figure); }
};

template <class Handle>
cl_int list_one(Object& object, Handle* handles, cl_uint* count) {
  if (count != nullptr) *count = 1;
  if (handles != nullptr) *handles = reinterpret_cast<Handle>(&object);
  return CL_SUCCESS;
}

cl_int platform_info(cl_platform_id, cl_uint name, size_t room, void* value, size_t* size) {
  return Reply{room, value, size}.text(name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Antique");
}

cl_int list_devices(cl_platform_id, cl_device_type type, cl_uint, cl_device_id* devices,
                    cl_uint* count) {
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? list_one(card, devices, count) : CL_DEVICE_NOT_FOUND;
}

cl_int device_info(cl_device_id, cl_uint name, size_t room, void* value, size_t* size) {
  if (std::getenv("FAKE_CARD_IS_MUTE") != nullptr) return CL_OUT_OF_RESOURCES;
  const Reply reply{room, value, size};
  switch (name) {
    case CL_DEVICE_NAME: return reply.text("Old Card");
    case CL_DEVICE_VERSION: return reply.text("OpenCL 1.1");
    case CL_DEVICE_TYPE: return reply.number(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_PLATFORM: return reply.number(reinterpret_cast<std::uintptr_t>(&platform));
    default: return reply.number(0);
  }
}

cl_int list_platforms(cl_uint, cl_platform_id* platforms, cl_uint* count) {
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceIDs = list_devices;
  table.clGetDeviceInfo = device_info;
  return list_one(platform, platforms, count);
}

}  // namespace

extern "C" CLPIX_API void* clGetExtensionFunctionAddress(const char* name) {
  const std::string_view wanted = name;
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(platform_info);
  return wanted == "clIcdGetPlatformIDsKHR" ? reinterpret_cast<void*>(list_platforms) : nullptr;
}

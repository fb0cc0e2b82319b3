// A driver with one graphics card that stops at OpenCL 1.1. FAKE_CARD_MODEL chooses another from
// the list below. With FAKE_CARD_IS_MUTE set, the card answers no question.
#include <CL/cl_icd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "clpix/base.h"

namespace {

cl_icd_dispatch table;

/// The loader finds a driver's functions through the start of each object.
struct Object {
  cl_icd_dispatch* functions = &table;
} platform, card, processor;

struct Model {
  std::string_view label;
  const char* name;
  const char* vendor = "";
  const char* version = "OpenCL 1.2";
  const char* profile = "FULL_PROFILE";
  const char* extensions = "";
  const char* board = nullptr;
};

constexpr Model amd_processor{"", "AMD Ryzen 7", "AuthenticAMD"};
constexpr Model models[] = {
    {"", "Old Card", "", "OpenCL 1.1"},
    {"clover", "AMD FirePro W9100 (hawaii)", "AMD", "OpenCL 1.1"},
    {"rocm", "gfx701", "Advanced Micro Devices, Inc.", "OpenCL 1.2", "FULL_PROFILE",
     "cl_amd_device_attribute_query", "FirePro W9100"},
    {"embedded", "Small Card", "", "OpenCL 1.2", "EMBEDDED_PROFILE"},
    {"embedded64", "Small Card", "", "OpenCL 1.2", "EMBEDDED_PROFILE", "cles_khr_int64"}};

const Model& card_model() {
  const char* label = std::getenv("FAKE_CARD_MODEL");
  return *std::find_if(std::begin(models), std::end(models), [&](const Model& model) {
    return model.label == (label != nullptr ? label : "");
  });
}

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

/// An AMD card comes after an AMD processor.
cl_int list_devices(cl_platform_id, cl_device_type type, cl_uint room, cl_device_id* devices,
                    cl_uint* count) {
  if ((type & CL_DEVICE_TYPE_GPU) == 0) return CL_DEVICE_NOT_FOUND;
  if (type != CL_DEVICE_TYPE_ALL || *card_model().vendor == '\0')
    return list_one(card, devices, count);
  list_one(processor, devices, count);
  if (room > 1) devices[1] = reinterpret_cast<cl_device_id>(&card);
  if (count != nullptr) *count = 2;
  return CL_SUCCESS;
}

cl_int device_info(cl_device_id device, cl_uint name, size_t room, void* value, size_t* size) {
  if (std::getenv("FAKE_CARD_IS_MUTE") != nullptr) return CL_OUT_OF_RESOURCES;
  constexpr cl_uint board_name_amd = 0x4038;
  const Reply reply{room, value, size};
  const bool is_card = device == reinterpret_cast<cl_device_id>(&card);
  const Model& model = is_card ? card_model() : amd_processor;
  switch (name) {
    case CL_DEVICE_NAME: return reply.text(model.name);
    case CL_DEVICE_VENDOR: return reply.text(model.vendor);
    case CL_DEVICE_VERSION: return reply.text(model.version);
    case CL_DEVICE_PROFILE: return reply.text(model.profile);
    case CL_DEVICE_EXTENSIONS: return reply.text(model.extensions);
    case board_name_amd: return model.board != nullptr ? reply.text(model.board) : CL_INVALID_VALUE;
    case CL_DEVICE_TYPE: return reply.number(is_card ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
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

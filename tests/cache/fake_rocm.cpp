// AMD's ROCm runtime with no compiler behind it. Its answers follow ROCm/clr 6.4:
// rocclr/device/rocm/rocdevice.cpp, rocsettings.cpp and opencl/amdocl/cl_device.cpp.
//
//   FAKE_ROCM_CARD     the name of a card that is present, which replaces its offline device
//   FAKE_ROCM_RELEASE  the runtime's build number, in the place of 3649.0
//   FAKE_ROCM_REFUSES  if set, the card refuses what an offline device made
#include <CL/cl_icd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <list>
#include <string>
#include <vector>

#include "clpix/base.h"

namespace {

cl_icd_dispatch table;

/// The loader finds a driver's functions through the start of each object.
struct Object {
  cl_icd_dispatch* functions = &table;
} platform;

struct Device : Object {
  std::string name;
  bool is_offline = true;
};

struct Context : Object {
  std::vector<Device*> devices;
  int references = 1;
};

struct Program : Object {
  Device* device = nullptr;
  std::string binary;
};

std::string variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::list<Device>& all_devices() {
  static std::list<Device> devices = [] {
    std::list<Device> list;
    const std::string card = variable("FAKE_ROCM_CARD");
    if (!card.empty()) list.push_back({{}, card, false});
    for (const char* name : {"gfx900", "gfx900:xnack-", "gfx900:xnack+", "gfx90c", "gfx90c:xnack-",
                             "gfx90c:xnack+", "gfx9-generic", "gfx1030", "gfx1100"}) {
      if (name != card) list.push_back({{}, name, true});
    }
    return list;
  }();
  return devices;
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
  cl_int text(const std::string& words) const { return bytes(words.c_str(), words.size() + 1); }
  cl_int number(cl_ulong figure) const { return bytes(&figure, sizeof figure); }
  cl_int handle(const void* object) const { return bytes(&object, sizeof object); }
};

std::string release() {
  return variable("FAKE_ROCM_RELEASE", "3649.0");
}

cl_int platform_info(cl_platform_id, cl_uint name, size_t room, void* value, size_t* size) {
  const Reply reply{room, value, size};
  switch (name) {
    case CL_PLATFORM_NAME: return reply.text("AMD Accelerated Parallel Processing");
    case CL_PLATFORM_VERSION: return reply.text("OpenCL 2.1 AMD-APP (" + release() + ")");
    case CL_PLATFORM_EXTENSIONS: return reply.text("cl_khr_icd cl_amd_event_callback ");
    default: return reply.text("AMD");
  }
}

cl_int list_devices(cl_platform_id, cl_device_type type, cl_uint, cl_device_id* devices,
                    cl_uint* count) {
  Device& first = all_devices().front();
  if (first.is_offline || (type & CL_DEVICE_TYPE_GPU) == 0) return CL_DEVICE_NOT_FOUND;
  if (count != nullptr) *count = 1;
  if (devices != nullptr) *devices = reinterpret_cast<cl_device_id>(&first);
  return CL_SUCCESS;
}

cl_int device_info(cl_device_id id, cl_uint name, size_t room, void* value, size_t* size) {
  const Device& device = *reinterpret_cast<Device*>(id);
  const Reply reply{room, value, size};
  const auto of_card = [&](cl_ulong figure) {
    return reply.number(device.is_offline ? 0 : figure);
  };
  switch (name) {
    case CL_DEVICE_PLATFORM: return reply.handle(&platform);
    case CL_DEVICE_TYPE: return reply.number(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME: return reply.text(device.name);
    case CL_DEVICE_VENDOR: return reply.text("Advanced Micro Devices, Inc.");
    case CL_DEVICE_VERSION: return reply.text(device.is_offline ? "OpenCL 2.1 " : "OpenCL 2.0 ");
    case CL_DRIVER_VERSION:
      return reply.text(release() + (device.is_offline ? " (HSA,LC) [Offline]" : " (HSA1.1,LC)"));
    case CL_DEVICE_PROFILE:
      if (device.is_offline) std::abort();  // The real one reads a null pointer.
      return reply.text("FULL_PROFILE");
    case CL_DEVICE_EXTENSIONS:
      return reply.text(
          "cl_khr_fp64 cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
          "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
          "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_3d_image_writes "
          "cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_gl_sharing "
          "cl_amd_device_attribute_query cl_amd_media_ops cl_amd_media_ops2 "
          "cl_khr_image2d_from_buffer cl_khr_subgroups cl_khr_depth_images "
          "cl_amd_copy_buffer_p2p cl_amd_assembly_program ");
    case CL_DEVICE_ADDRESS_BITS: return of_card(64);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return of_card(40);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return of_card(256);
    case CL_DEVICE_LOCAL_MEM_SIZE: return of_card(65536);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return of_card(cl_ulong{8} << 30);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return of_card(device.name.rfind("gfx90c", 0) == 0 ? 1 : 0);
    default: return reply.number(0);
  }
}

template <class Handle, class T>
Handle created(T object, cl_int* status) {
  if (status != nullptr) *status = CL_SUCCESS;
  return reinterpret_cast<Handle>(new T(std::move(object)));
}

void fill_context_functions() {
  table.clCreateContext = [](auto, cl_uint, const cl_device_id* ids, auto, void*, cl_int* status) {
    return created<cl_context>(Context{{}, {reinterpret_cast<Device*>(ids[0])}}, status);
  };
  table.clCreateContextFromType = [](const cl_context_properties* properties, cl_device_type, auto,
                                     void*, cl_int* status) {
    constexpr cl_context_properties offline_devices = 0x403F;
    Context context;
    for (Device& device : all_devices()) {
      if (!device.is_offline || properties[2] == offline_devices)
        context.devices.push_back(&device);
    }
    return created<cl_context>(context, status);
  };
  table.clGetContextInfo = [](cl_context context, cl_uint, size_t room, void* value, size_t* size) {
    const std::vector<Device*>& devices = reinterpret_cast<Context*>(context)->devices;
    return Reply{room, value, size}.bytes(devices.data(), devices.size() * sizeof(void*));
  };
  table.clRetainContext = [](cl_context context) {
    ++reinterpret_cast<Context*>(context)->references;
    return CL_SUCCESS;
  };
  table.clReleaseContext = [](cl_context handle) {
    if (auto* context = reinterpret_cast<Context*>(handle); --context->references == 0)
      delete context;
    return CL_SUCCESS;
  };
}

void fill_program_functions() {
  table.clCreateProgramWithSource = [](cl_context context, cl_uint, auto, auto, cl_int* status) {
    Device* device = reinterpret_cast<Context*>(context)->devices[0];
    return created<cl_program>(Program{{}, device, device->is_offline ? "offline" : "card"},
                               status);
  };
  table.clCreateProgramWithBinary = [](cl_context, cl_uint, const cl_device_id* ids,
                                       const size_t* sizes, const unsigned char** binaries, cl_int*,
                                       cl_int* status) {
    const std::string binary(binaries[0], binaries[0] + sizes[0]);
    return created<cl_program>(Program{{}, reinterpret_cast<Device*>(ids[0]), binary}, status);
  };
  table.clBuildProgram = [](cl_program program, cl_uint, auto, const char*, auto, void*) {
    const bool refused = !variable("FAKE_ROCM_REFUSES").empty() &&
                         reinterpret_cast<Program*>(program)->binary != "card";
    return refused ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
  };
  table.clGetProgramInfo = [](cl_program handle, cl_uint name, size_t room, void* value,
                              size_t* size) {
    const Program& program = *reinterpret_cast<Program*>(handle);
    const Reply reply{room, value, size};
    if (name == CL_PROGRAM_DEVICES) return reply.handle(program.device);
    if (name == CL_PROGRAM_BINARY_SIZES) return reply.number(program.binary.size());
    if (name != CL_PROGRAM_BINARIES) return CL_INVALID_VALUE;
    program.binary.copy(*static_cast<char**>(value), program.binary.size());
    return CL_SUCCESS;
  };
  table.clReleaseProgram = [](cl_program program) {
    delete reinterpret_cast<Program*>(program);
    return CL_SUCCESS;
  };
}

cl_int list_platforms(cl_uint, cl_platform_id* platforms, cl_uint* count) {
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceIDs = list_devices;
  table.clGetDeviceInfo = device_info;
  fill_context_functions();
  fill_program_functions();
  if (count != nullptr) *count = 1;
  if (platforms != nullptr) *platforms = reinterpret_cast<cl_platform_id>(&platform);
  return CL_SUCCESS;
}

}  // namespace

extern "C" CLPIX_API void* clGetExtensionFunctionAddress(const char* name) {
  const std::string wanted = name;
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(platform_info);
  return wanted == "clIcdGetPlatformIDsKHR" ? reinterpret_cast<void*>(list_platforms) : nullptr;
}

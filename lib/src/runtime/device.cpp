#include "clpix/device.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iterator>
#include <tuple>

#include "runtime/basics.hpp"
#include "runtime/describe.hpp"
#include "runtime/quirks.hpp"

namespace clpix {
namespace {

constexpr const char* asking = "asking about a device";
constexpr cl_int platform_not_found = -1001;  // The loader's answer when it has no driver.

template <class Getter, class Handle>
std::string trimmed_text(Getter getter, Handle handle, cl_uint property) {
  std::string text = detail::query_text(getter, handle, property, asking);
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

template <class T>
T property_of(cl_device_id device, cl_uint property) {
  return detail::query<T>(clGetDeviceInfo, device, property, asking);
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// A broken driver or device must not hide the others, so whatever does not answer is left out.
void add_devices(cl_platform_id platform, std::vector<DeviceInfo>& devices) {
  cl_uint count = 0;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return;
  std::vector<cl_device_id> ids(count);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr) != CL_SUCCESS)
    return;
  for (cl_device_id id : ids) {
    try {
      devices.push_back(detail::describe(id));
    } catch (const Error&) {
      continue;
    }
  }
}

bool is_gpu(const DeviceInfo& device) {
  return device.kind == DeviceKind::discrete_gpu || device.kind == DeviceKind::integrated_gpu;
}

bool is_amd_card(const DeviceInfo& device) {
  return is_gpu(device) &&
         (device.vendor.rfind("Advanced Micro Devices", 0) == 0 || device.vendor == "AMD");
}

std::string board_name(const DeviceInfo& device) {
  constexpr cl_device_info board_name_amd = 0x4038;  // From cl_amd_device_attribute_query.
  try {
    return is_amd_card(device) ? trimmed_text(clGetDeviceInfo, device.id, board_name_amd) : "";
  } catch (const Error&) {
    return {};  // Mesa has the product in the device's name.
  }
}

/// The devices whose index, or else any of whose names, fits the selector.
std::vector<DeviceInfo> select(const std::vector<DeviceInfo>& all, const std::string& selector) {
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (selector == std::to_string(i)) return {all[i]};
  }
  // A short number is an index that is too large, where a long one is a model such as 9100.
  if (selector.size() <= 2 && selector.find_first_not_of("0123456789") == std::string::npos) {
    return {};
  }
  const std::string wanted = lower_case(selector);
  std::vector<DeviceInfo> named;
  std::copy_if(all.begin(), all.end(), std::back_inserter(named), [&](const DeviceInfo& device) {
    const std::string names = device.name + '\n' + device.board + '\n' + device.vendor + '\n' +
                              device.platform + (is_amd_card(device) ? "\nAMD" : "");
    return lower_case(names).find(wanted) != std::string::npos;
  });
  // People call any of AMD's cards so, though a FirePro's names need not have the word.
  if (named.empty() && wanted == "radeon") {
    std::copy_if(all.begin(), all.end(), std::back_inserter(named), is_amd_card);
  }
  return named;
}

}  // namespace

DeviceInfo detail::describe(cl_device_id device) {
  DeviceInfo info;
  info.id = device;
  info.name = trimmed_text(clGetDeviceInfo, device, CL_DEVICE_NAME);
  info.vendor = trimmed_text(clGetDeviceInfo, device, CL_DEVICE_VENDOR);
  info.platform = trimmed_text(
      clGetPlatformInfo, property_of<cl_platform_id>(device, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME);
  info.version = trimmed_text(clGetDeviceInfo, device, CL_DEVICE_VERSION);
  info.driver = trimmed_text(clGetDeviceInfo, device, CL_DRIVER_VERSION);
  info.compute_units = property_of<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.max_group_size = property_of<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  info.local_memory = property_of<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  info.global_memory = property_of<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_allocation = property_of<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.shares_host_memory = property_of<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  const auto type = property_of<cl_device_type>(device, CL_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_GPU) != 0) {
    info.kind = info.shares_host_memory ? DeviceKind::integrated_gpu : DeviceKind::discrete_gpu;
  } else if ((type & CL_DEVICE_TYPE_CPU) != 0) {
    info.kind = DeviceKind::cpu;
  }
  if (quirks::is_offline(info)) {
    quirks::complete_offline(info);
    return info;
  }
  info.has_int64 = trimmed_text(clGetDeviceInfo, device, CL_DEVICE_PROFILE) != "EMBEDDED_PROFILE" ||
                   has_extension(device, "cles_khr_int64");
  info.board = board_name(info);
  return info;
}

bool detail::has_extension(cl_device_id device, const std::string& name) {
  const std::string all = " " + trimmed_text(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS) + " ";
  return all.find(" " + name + " ") != std::string::npos;
}

// Mesa's Clover offers AMD cards as OpenCL 1.1, perhaps beside a driver that can run our kernels.
bool is_supported(const DeviceInfo& device) {
  return device.has_int64 && device.version.rfind("OpenCL 1.0", 0) != 0 &&
         device.version.rfind("OpenCL 1.1", 0) != 0;
}

std::vector<DeviceInfo> list_devices() {
  cl_uint count = 0;
  const cl_int status = detail::quirks::count_platforms(count);
  if (status != platform_not_found) check(status, "listing platforms");
  if (count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");
  std::vector<DeviceInfo> devices;
  for (cl_platform_id platform : platforms) {
    const std::size_t before = devices.size();
    add_devices(platform, devices);
    if (devices.size() == before) detail::quirks::expect_no_lost_devices(platform);
  }
  return devices;
}

DeviceInfo choose_device(const std::string& selector) {
  const char* const from_environment = std::getenv("CLPIX_DEVICE");
  const bool use_environment = selector.empty() && from_environment != nullptr;
  const std::string wanted = use_environment ? from_environment : selector;
  const std::vector<DeviceInfo> all = list_devices();
  if (all.empty()) {
    throw Error(ErrorKind::no_device,
                "no OpenCL device was found: install a GPU driver or PoCL; `clpix devices` says "
                "what is missing");
  }
  const std::vector<DeviceInfo> fitting = wanted.empty() ? all : select(all, wanted);
  if (fitting.empty()) {
    std::string message = "no OpenCL device matches \"" + wanted + "\"" +
                          (use_environment ? " (from CLPIX_DEVICE)" : "") + "; the devices are";
    for (std::size_t i = 0; i < all.size(); ++i) {
      message += (i == 0 ? " [" : ", [") + std::to_string(i) + "] " + all[i].name;
      if (!all[i].board.empty()) message += " (" + all[i].board + ")";
    }
    throw Error(ErrorKind::no_device, message);
  }
  const auto rank = [&](const DeviceInfo& device) {
    return std::tuple(!wanted.empty() && !is_gpu(device), !is_supported(device), device.kind);
  };
  return *std::min_element(fitting.begin(), fitting.end(),
                           [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
}

}  // namespace clpix

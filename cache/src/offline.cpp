#include "offline.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

namespace clpix::cache {
namespace {

constexpr std::string_view amd_platform = "AMD Accelerated Parallel Processing";
constexpr std::string_view intel_platform = "Intel(R) OpenCL";  // Releases differ in what follows.
constexpr std::string_view offline_mark = " [Offline]";

bool has_offline_mark(const std::string& version) {
  return version.find(offline_mark) != std::string::npos;
}

void set_field(Key& key, std::string_view label, std::string_view value) {
  for (Field& field : key) {
    if (field.label == label) field.value = value;
  }
}

void drop_field(Key& key, std::string_view label) {
  const auto is_it = [&](const Field& field) { return field.label == label; };
  key.erase(std::remove_if(key.begin(), key.end(), is_it), key.end());
}

/// Such as "0x9a49". Empty for Intel's CPU runtime, which has none.
std::string intel_pci_id(const Driver& driver, cl_device_id device) {
  constexpr cl_device_info device_id_intel = 0x4251;
  if ((query<cl_device_type>(driver.device_info, device, CL_DEVICE_TYPE, "querying the device") &
       CL_DEVICE_TYPE_GPU) == 0)
    return {};
  cl_uint id = 0;
  if (driver.device_info(device, device_id_intel, sizeof id, &id, nullptr) != CL_SUCCESS) return {};
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), "0x%04x", id);
  return text.data();
}

}  // namespace

bool is_offline(const Key& key) {
  return has_offline_mark(value_of(key, "driver"));
}

std::optional<Key> offline_key(const Driver& driver, cl_device_id device, Key key) {
  const std::string platform = value_of(key, "platform");
  std::string version = value_of(key, "driver");
  if (platform == amd_platform) {
    // A card has "3649.0 (HSA1.1,LC)" for "3649.0 (HSA,LC) [Offline]". AMD's other drivers lack
    // "HSA".
    constexpr std::string_view hsa = "(HSA";
    const std::size_t start = version.find(hsa), comma = version.find(',', start);
    if (comma == std::string::npos) return std::nullopt;
    version.erase(start + hsa.size(), comma - start - hsa.size());
  } else if (platform.rfind(intel_platform, 0) == 0) {
    const std::string id = intel_pci_id(driver, device);
    if (id.empty()) return std::nullopt;
    set_field(key, "platform", intel_platform);
    set_field(key, "device", id);
    drop_field(key, "platform version");
    drop_field(key, "extensions");  // They follow from the device and the release.
  } else {
    return std::nullopt;
  }
  if (!has_offline_mark(version)) version += offline_mark;
  set_field(key, "driver", version);
  drop_field(key, "device version");
  drop_field(key, "address bits");
  return key;
}

bool differ_in_features(const std::string& name, const std::string& other) {
  return name != other && name.substr(0, name.find(':')) == other.substr(0, other.find(':'));
}

std::string offline_preamble(const Driver& driver, cl_device_id device) {
  if (!has_offline_mark(driver.device_text(device, CL_DRIVER_VERSION)) ||
      driver.platform_text(device, CL_PLATFORM_NAME) != amd_platform)
    return {};
  return "#pragma GCC poison __IMAGE_SUPPORT__ __OPENCL_VERSION__ "
         "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE\n"
         "#line 1\n";
}

}  // namespace clpix::cache

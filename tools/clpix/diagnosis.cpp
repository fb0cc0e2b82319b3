#include "diagnosis.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "common/values.hpp"
#include "os/os.hpp"
#include "plumbing/query.hpp"

namespace clpix::tools {
namespace {

namespace fs = std::filesystem;
using Problems = std::vector<std::string>;

constexpr const char* nvidia_driver = "libnvidia-opencl.so.1";

struct Vendor {
  const char* pci_id;
  const char* name;
  const char* other_name;
  const char* advice;
};
constexpr Vendor vendors[] = {
    {"0x10de", "NVIDIA", "NVIDIA",
     "install NVIDIA's driver (on Debian, nvidia-opencl-icd) and check that nvidia-smi runs"},
    {"0x1002", "AMD", "Advanced Micro Devices",
     "install mesa-opencl-icd 23.1 or later (Debian 13 has it), set RUSTICL_ENABLE=radeonsi to use "
     "its driver rusticl, and join the group 'render'"},
    {"0x8086", "Intel", "Intel", "install intel-opencl-icd and join the group 'render'"},
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool mentions(const std::string& text, const std::string& word) {
  return plain_spelling(text).find(plain_spelling(word)) != std::string::npos;
}

std::string first_line(const fs::path& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return line;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> files(fs::directory_iterator(folder, absent), fs::directory_iterator{});
  std::sort(files.begin(), files.end());
  return files;
}

/// What keeps a driver from offering a platform, as the end of a sentence, or an empty string.
std::string driver_fault(const std::string& library) {
  std::string error;
  void* const handle = load_library(library, error);
  if (handle == nullptr) return "fails to load: " + error;
  using Find = void*(CL_API_CALL*)(const char*);
  const auto find = reinterpret_cast<Find>(find_symbol(handle, "clGetExtensionFunctionAddress"));
  void* const list = find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr;
  cl_uint count = 0;
  if (list != nullptr) reinterpret_cast<decltype(&clGetPlatformIDs)>(list)(0, nullptr, &count);
  if (count > 0) return {};
  return "offers no platform: its hardware or kernel module is absent, or of another version";
}

/// On Linux each .icd file in one folder names a driver.
void check_loader(const std::vector<DeviceInfo>& devices, Problems& problems) {
  std::string folder = variable("OCL_ICD_VENDORS");
  if (folder.empty()) folder = variable("OPENCL_VENDOR_PATH");
  if (folder.empty()) folder = "/etc/OpenCL/vendors";
  bool has_entry = false;
  bool knows_nvidia = std::any_of(devices.begin(), devices.end(), [](const DeviceInfo& device) {
    return mentions(device.platform, "nvidia");
  });
  for (const fs::path& file : files_in(folder)) {
    if (file.extension() != ".icd") continue;
    const std::string library = first_line(file);
    has_entry = true;
    knows_nvidia = knows_nvidia || mentions(library, "nvidia");
    const std::string driver = "the driver '" + library + "', named in " + file.string() + ", ";
    if (const std::string fault = driver_fault(library); !fault.empty())
      problems.push_back(driver + fault);
  }
  if (!has_entry && devices.empty()) {
    problems.push_back("the OpenCL loader has no entry (.icd file) in " + folder +
                       "; install a driver, such as pocl-opencl-icd for the CPU");
  }
  // Containers are often given the library without its entry.
  if (!knows_nvidia && driver_fault(nvidia_driver).empty()) {
    problems.push_back("NVIDIA's driver is installed but has no loader entry; write the line " +
                       std::string(nvidia_driver) + " into a file nvidia.icd in " + folder);
  }
}

/// PoCL makes this folder as it starts, and offers no device if it cannot.
fs::path pocl_folder() {
  if (const std::string named = variable("POCL_CACHE_DIR"); !named.empty()) return named;
  const fs::path home = variable("HOME");
  fs::path base = variable("XDG_CACHE_HOME");
  if (base.empty()) base = home.empty() ? "/tmp" : home / ".cache";
  return base / "pocl" / (variable("POCL_KERNEL_CACHE") == "0" ? "uncached" : "kcache");
}

std::string why_no_device(const std::string& platform) {
  std::error_code absent;
  if (loader_reads_entry_files && platform == "Portable Computing Language" &&
      !fs::is_directory(pocl_folder(), absent)) {
    return "it cannot create " + pocl_folder().string() +
           "; set POCL_CACHE_DIR or HOME to a folder that this user can write to";
  }
  if (platform == "rusticl") {
    return "it offers only the drivers that RUSTICL_ENABLE names, such as iris or, from Mesa 23.1, "
           "radeonsi";
  }
  return "its hardware is absent, does not answer, or may not be used by this user";
}

void check_platforms(const std::vector<DeviceInfo>& devices, Problems& problems) {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return;
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "listing the platforms");
  for (cl_platform_id platform : platforms) {
    try {
      const std::string name = detail::query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME,
                                                  "asking about a platform");
      const auto is_its = [&](const DeviceInfo& device) {
        return plain_spelling(device.platform) == plain_spelling(name);
      };
      if (std::none_of(devices.begin(), devices.end(), is_its))
        problems.push_back("the platform '" + name + "' has no device: " + why_no_device(name));
    } catch (const Error& error) {
      problems.emplace_back(error.what());  // A broken driver must not hide the others.
    }
  }
}

void check_versions(const std::vector<DeviceInfo>& devices, Problems& problems) {
  for (const DeviceInfo& device : devices) {
    if (is_supported(device)) continue;
    problems.push_back("the platform '" + device.platform + "' offers " + device.name +
                       (device.has_int64 ? " only as " + device.version +
                                               "; clpix needs a driver with OpenCL 1.2 for it"
                                         : " without 64-bit integers, which clpix needs"));
  }
}

void check_graphics_cards(const std::vector<DeviceInfo>& devices, Problems& problems) {
  const std::vector<fs::path> slots = files_in("/sys/bus/pci/devices");
  for (const Vendor& vendor : vendors) {
    const auto is_card = [&vendor](const fs::path& slot) {
      return first_line(slot / "class").rfind("0x03", 0) == 0 &&
             first_line(slot / "vendor") == vendor.pci_id;
    };
    // A container may show the card only through a driver that is too old.
    bool present = std::any_of(slots.begin(), slots.end(), is_card);
    bool offered = false;
    for (const DeviceInfo& device : devices) {
      if (device.kind == DeviceKind::cpu) continue;
      if (!mentions(device.vendor, vendor.name) && !mentions(device.vendor, vendor.other_name))
        continue;
      present = true;
      offered = offered || is_supported(device) || !device.has_int64;
    }
    if (!present || offered) continue;
    problems.push_back(std::string("this machine has an ") + vendor.name +
                       " GPU that no OpenCL 1.2 driver offers; " + vendor.advice);
  }
}

}  // namespace

std::vector<std::string> diagnose(const std::vector<DeviceInfo>& devices) {
  Problems problems;
  if (loader_reads_entry_files) check_loader(devices, problems);
  check_platforms(devices, problems);
  check_versions(devices, problems);
  check_graphics_cards(devices, problems);
  if (devices.empty() && problems.empty())
    problems.emplace_back("the OpenCL loader found no driver; install your GPU maker's");
  return problems;
}

}  // namespace clpix::tools

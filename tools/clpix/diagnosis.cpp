#include "diagnosis.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "common/values.hpp"
#include "os/os.hpp"

namespace clpix::tools {
namespace {

namespace fs = std::filesystem;
using Problems = std::vector<std::string>;

constexpr const char* nvidia_driver = "libnvidia-opencl.so.1";
constexpr const char* file_names_variable = "OCL_ICD_FILENAMES";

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
     "its "
     "driver rusticl, and join the group 'render'"},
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

/// A driver library that the loader was told of.
struct Entry {
  std::string origin;
  std::string library;
};

/// What the ICD loaders read on Linux. `place` becomes the place that was searched.
std::vector<Entry> loader_entries(std::string& place) {
  std::string folder = variable("OPENCL_VENDOR_PATH");
  if (folder.empty()) folder = "/etc/OpenCL/vendors";
  const std::string chosen = variable("OCL_ICD_VENDORS");
  place = chosen.empty() ? folder : chosen + " (from OCL_ICD_VENDORS)";

  std::vector<Entry> entries;
  std::error_code absent;
  if (chosen.empty() || fs::is_directory(chosen, absent)) {
    for (const fs::path& file : files_in(chosen.empty() ? folder : chosen)) {
      if (file.extension() == ".icd") entries.push_back({file.string(), first_line(file)});
    }
  } else if (fs::path(chosen).extension() == ".icd") {
    const fs::path file = fs::exists(chosen, absent) ? fs::path(chosen) : fs::path(folder) / chosen;
    if (fs::exists(file, absent)) entries.push_back({file.string(), first_line(file)});
  } else if (mentions(chosen, ".so")) {
    entries.push_back({"OCL_ICD_VENDORS", chosen});
  }
  std::istringstream names(variable(file_names_variable));
  for (std::string name; std::getline(names, name, ':');)
    entries.push_back({file_names_variable, name});
  return entries;
}

std::vector<cl_platform_id> loader_platforms() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "listing the platforms");
  return platforms;
}

struct Driver {
  std::string fault;  ///< The end of a sentence. If it is empty, there is a platform.
  cl_platform_id platform = nullptr;
};

Driver try_driver(const std::string& library) {
  std::string error;
  void* const handle = load_library(library, error);
  if (handle == nullptr) return {"fails to load: " + error};
  using Find = void*(CL_API_CALL*)(const char*);
  const auto find = reinterpret_cast<Find>(find_symbol(handle, "clGetExtensionFunctionAddress"));
  void* const list = find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr;
  if (list == nullptr) return {"loads, but is not an OpenCL driver"};
  cl_platform_id platform = nullptr;
  cl_uint count = 0;
  reinterpret_cast<decltype(&clGetPlatformIDs)>(list)(1, &platform, &count);
  if (count > 0 && platform != nullptr) return {{}, platform};
  return {
      "loads, but offers no platform: its hardware or kernel module is absent, or of another "
      "version"};
}

/// What keeps an entry's driver from the list, as the end of a sentence, or an empty string.
std::string entry_fault(const Entry& entry) {
  const Driver driver = try_driver(entry.library);
  if (!driver.fault.empty() || entry.origin != file_names_variable) return driver.fault;
  const std::vector<cl_platform_id> listed = loader_platforms();
  if (std::find(listed.begin(), listed.end(), driver.platform) != listed.end()) return {};
  return "works, but this loader ignores that variable; name the driver in an .icd file";
}

void check_loader(Problems& problems) {
  std::string place;
  const std::vector<Entry> entries = loader_entries(place);
  if (entries.empty()) {
    problems.push_back("the OpenCL loader has no entry (.icd file) in " + place +
                       "; install a driver, such as pocl-opencl-icd for the CPU");
  }
  bool names_nvidia = false;
  for (const Entry& entry : entries) {
    names_nvidia = names_nvidia || mentions(entry.library, "nvidia");
    if (entry.library.empty()) {
      problems.push_back("the loader entry " + entry.origin + " is empty or cannot be read");
    } else if (entry.library.back() == '\r' || entry.library.back() == ' ') {
      problems.push_back("the driver named in " + entry.origin +
                         " fails to load: a space or a Windows line end follows its name");
    } else if (const std::string fault = entry_fault(entry); !fault.empty()) {
      problems.push_back("the driver " + entry.library + ", named in " + entry.origin + ", " +
                         fault);
    }
  }
  // Containers are often given the library without its entry.
  if (!names_nvidia && try_driver(nvidia_driver).fault.empty()) {
    problems.push_back("NVIDIA's driver is installed but has no loader entry; write the line " +
                       std::string(nvidia_driver) + " into a file nvidia.icd in " + place);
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

bool lacks_its_folder(const std::string& platform) {
  std::error_code absent;
  return loader_reads_entry_files && platform == "Portable Computing Language" &&
         !fs::is_directory(pocl_folder(), absent);
}

void check_platforms(const std::vector<DeviceInfo>& devices, Problems& problems) {
  for (cl_platform_id platform : loader_platforms()) {
    cl_uint count = 0;
    const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    std::vector<cl_device_id> ids(status == CL_SUCCESS ? count : 0);
    if (!ids.empty()) clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
    const auto is_listed = [&](cl_device_id id) {
      return std::any_of(devices.begin(), devices.end(),
                         [id](const DeviceInfo& device) { return device.id == id; });
    };
    if (!ids.empty() && std::all_of(ids.begin(), ids.end(), is_listed)) continue;
    std::array<char, 256> name{};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
    std::string fault = "has no device: its hardware is absent or may not be used by this user";
    if (!ids.empty()) {
      fault = "has a device that is left out, because asking about it fails";
    } else if (lacks_its_folder(name.data())) {
      fault = "has no device: it cannot create " + pocl_folder().string() +
              "; set POCL_CACHE_DIR or HOME to a folder that this user can write to";
    } else if (status != CL_SUCCESS && status != CL_DEVICE_NOT_FOUND) {
      fault = "has no device: asking it fails with status " + std::to_string(status);
    } else if (mentions(name.data(), "rusticl")) {
      fault =
          "has no device: it offers only the drivers that RUSTICL_ENABLE names, such as iris or, "
          "from Mesa 23.1, radeonsi";
    }
    problems.push_back("the platform '" + std::string(name.data()) + "' " + fault);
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
  if (loader_reads_entry_files) check_loader(problems);
  check_platforms(devices, problems);
  check_versions(devices, problems);
  check_graphics_cards(devices, problems);
  if (devices.empty() && problems.empty())
    problems.emplace_back("the OpenCL loader found no driver; install your GPU maker's");
  return problems;
}

}  // namespace clpix::tools

#include "offline.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>
#include <sstream>

#include "common/values.hpp"
#include "ocloc.hpp"
#include "plumbing/query.hpp"

namespace clpix::tools {
namespace {

using Context = std::shared_ptr<_cl_context>;
using Words = std::vector<std::string>;

constexpr const char* asking = "asking about AMD's offline devices";

struct Target {
  cl_device_id id;
  std::string name;
};

/// The chip, and then its features.
Words parts_of(const std::string& name) {
  Words parts;
  std::istringstream stream(name);
  for (std::string part; std::getline(stream, part, ':');) parts.push_back(part);
  if (parts.empty()) parts.emplace_back();
  return parts;
}

void add_targets(cl_platform_id platform, std::vector<Target>& targets) {
  constexpr cl_context_properties offline_devices = 0x403F;  // From cl_amd_offline_devices.
  const std::array<cl_context_properties, 5> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), offline_devices, 1,
      0};
  cl_int status = CL_SUCCESS;
  cl_context all =
      clCreateContextFromType(properties.data(), CL_DEVICE_TYPE_GPU, nullptr, nullptr, &status);
  if (status == CL_DEVICE_NOT_FOUND) return;  // The runtime lacks its compiler.
  check(status, asking);
  const Context context(all, clReleaseContext);
  for (cl_device_id id :
       detail::query_list<cl_device_id>(clGetContextInfo, all, CL_CONTEXT_DEVICES, asking)) {
    const auto text = [&](cl_device_info what) {
      return detail::query_text(clGetDeviceInfo, id, what, asking);
    };
    // AMD's other drivers do not say what their entries would fit, and no card has a generic name.
    if (text(CL_DRIVER_VERSION).find("(HSA") != std::string::npos &&
        text(CL_DEVICE_NAME).find("generic") == std::string::npos) {
      targets.push_back({id, text(CL_DEVICE_NAME)});
    }
  }
}

/// A card that is present takes the place of its offline device.
std::vector<Target> list_targets() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) count = 0;
  std::vector<cl_platform_id> platforms(count);
  if (count != 0) check(clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");
  std::vector<Target> targets;
  for (cl_platform_id platform : platforms) {
    std::array<char, 256> name{};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
    if (std::string(name.data()) == "AMD Accelerated Parallel Processing")
      add_targets(platform, targets);
  }
  if (!targets.empty()) return targets;
  throw Error(ErrorKind::no_device,
              "--for needs AMD's ROCm OpenCL runtime, in the release that the cards have. It needs "
              "no card. Install AMD's rocm-opencl-runtime, or on Debian 13 rocm-opencl-icd and "
              "libclang-common-17-dev.");
}

void add_once(Words& words, const std::string& word) {
  if (std::count(words.begin(), words.end(), word) == 0) words.push_back(word);
}

void add_amd_names(const std::string& text, Words& names) {
  const std::vector<Target> targets = list_targets();
  const Words wanted = parts_of(text);
  Words known, of_chip;
  for (const Target& target : targets) {
    const Words parts = parts_of(target.name);
    add_once(known, parts[0]);
    if (parts[0] != wanted[0]) continue;
    const std::size_t most = of_chip.empty() ? 0 : parts_of(of_chip[0]).size();
    if (parts.size() > most) of_chip.clear();
    if (parts.size() >= most) of_chip.push_back(target.name);
  }
  if (of_chip.empty())
    throw UsageError("--for: this runtime has no chip '" + wanted[0] + "'. It has " + join(known) +
                     ".");
  bool found = false;
  for (const std::string& name : of_chip) {
    const Words parts = parts_of(name);
    const auto has = [&](const std::string& part) {
      return std::count(parts.begin(), parts.end(), part) != 0;
    };
    if (!std::all_of(wanted.begin(), wanted.end(), has)) continue;
    add_once(names, name);
    found = true;
  }
  if (!found)
    throw UsageError("--for: no card is '" + text + "'. That chip comes as " + join(of_chip) + ".");
}

bool is_pci_id(const std::string& text) {
  return text.size() == 6 && text.rfind("0x", 0) == 0 &&
         text.find_first_not_of("0123456789abcdef", 2) == std::string::npos;
}

}  // namespace

Words card_names(const Words& chips) {
  Words names;
  for (std::string text : chips) {
    for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (is_pci_id(text)) {
      RuntimeOptions uncached;
      uncached.cache.enabled = false;
      add_once(names, ocloc_runtime(text, uncached).device().name);
    } else if (text.rfind("gfx", 0) == 0) {
      add_amd_names(text, names);
    } else {
      throw UsageError("--for: '" + text +
                       "' is neither one of AMD's chips, such as gfx1030, nor the PCI device of an "
                       "Intel GPU, such as 0x9a49");
    }
  }
  return names;
}

Runtime runtime_for_card(const std::string& name, const RuntimeOptions& options) {
  if (is_pci_id(name)) return ocloc_runtime(name, options);
  for (const Target& target : list_targets()) {
    if (target.name != name) continue;
    // A program of the context of all targets would have a binary for each.
    cl_int status = CL_SUCCESS;
    cl_context own = clCreateContext(nullptr, 1, &target.id, nullptr, nullptr, &status);
    check(status, ("creating a context for " + name).c_str());
    return {Context(own, clReleaseContext).get(), target.id, options};
  }
  throw Error(ErrorKind::no_device, "a worker process found no " + name);
}

}  // namespace clpix::tools

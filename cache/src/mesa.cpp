#include "mesa.hpp"

#include <cstdint>
#include <cstring>
#include <sstream>

namespace clpix::cache {

std::string without_linux_version(const std::string& device) {
  const std::size_t at = device.find(", DRM ");
  if (at == std::string::npos || device.rfind(" (", at) == std::string::npos) return device;
  return device.substr(0, at) + ")";
}

std::string card_name(const std::string& device) {
  const std::string name = without_linux_version(device);
  if (name == device) return device;
  const std::size_t open = name.rfind(" (") + 2;
  std::istringstream details{name.substr(open, name.size() - 1 - open)};
  std::string chip;
  for (std::string detail; std::getline(details >> std::ws, detail, ',');) {
    if (detail != "radeonsi" && detail != "ACO" && detail.rfind("LLVM ", 0) != 0) chip += detail;
  }
  return name.substr(0, open) + chip + ")";
}

void set_device_name(std::string& binary, const std::string& device) {
  // The name and then SPIR-V follow. A big-endian host sees another version here.
  struct Header {
    char magic[8];
    std::uint32_t version, name_bytes, spirv_bytes, binary_type;
  } header{};
  if (binary.size() < sizeof header) return;
  std::memcpy(&header, binary.data(), sizeof header);
  if (std::memcmp(header.magic, "rusticl", sizeof header.magic) != 0 || header.version != 1) return;
  if (std::uint64_t{header.name_bytes} + header.spirv_bytes != binary.size() - sizeof header)
    return;
  binary.replace(sizeof header, header.name_bytes, device);
  header.name_bytes = static_cast<std::uint32_t>(device.size());
  std::memcpy(binary.data(), &header, sizeof header);
}

}  // namespace clpix::cache

// Mesa's names and binaries. Its AMD driver names a card with the software around it:
//   AMD FirePro W9100 (radeonsi, hawaii, ACO, DRM 3.49, 6.1.0-18-amd64)
// Each function leaves other drivers' names and binaries as they are.
#pragma once

#include <string>
#include <string_view>

namespace clpix::cache {

constexpr std::string_view rusticl_platform = "rusticl";

/// `AMD FirePro W9100 (radeonsi, hawaii, ACO)`
std::string without_linux_version(const std::string& device);
/// `AMD FirePro W9100 (hawaii)`
std::string card_name(const std::string& device);

/// rusticl refuses a binary unless it holds the device's name to the letter.
void set_device_name(std::string& binary, const std::string& device);

}  // namespace clpix::cache

// Why a device is missing from the list.
#pragma once

#include <string>
#include <vector>

#include "clpix/device.hpp"

namespace clpix::tools {

/// Follows the path from the loader's entries through drivers and platforms to devices, and
/// returns a sentence for each place where it ends early.
std::vector<std::string> diagnose(const std::vector<DeviceInfo>& devices);

}  // namespace clpix::tools

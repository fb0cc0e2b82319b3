#pragma once

#include "clpix/device.hpp"

namespace clpix::detail {

DeviceInfo describe(cl_device_id device);
bool has_extension(cl_device_id device, const std::string& name);

}  // namespace clpix::detail

#pragma once

#include "clpix/device.hpp"

namespace clpix::detail {

DeviceInfo describe(cl_device_id device);

}

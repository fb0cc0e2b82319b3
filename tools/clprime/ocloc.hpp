// Intel's offline compiler, as an OpenCL device that can only build programs. The runtime and the
// cache then treat it as they do AMD's offline devices.
#pragma once

#include <string>

#include "clpix/runtime.hpp"

namespace clpix::tools {

/// `pci_id` is such as "0x9a49". The device lasts as long as the process. Throws if the compiler is
/// not installed, or does not know that GPU.
Runtime ocloc_runtime(const std::string& pci_id, const RuntimeOptions& options);

}  // namespace clpix::tools

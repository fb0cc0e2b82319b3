// NVIDIA's PTX compiler, found at run time. Building clpix needs nothing of CUDA.
#pragma once

#include <string>

namespace clpix::cache {

/// A cubin for an architecture such as "sm_90". Throws an Error, saying why, if none can be made.
std::string assemble_ptx(const std::string& ptx, const std::string& architecture);

}  // namespace clpix::cache

// PoCL's binaries. Each holds a folder for every kernel, with a library for every kind of launch.
#pragma once

#include <string>

namespace clpix::cache {

/// PoCL compiles a kernel once for grids of any size and once for small ones, but in one process it
/// can be made to compile only one of the two. This files the first under the second's name too.
/// Returns false, and changes nothing, if the binary is not laid out as expected.
bool serve_small_grids(std::string& binary, const std::string& kernel);

/// Renames the folder that PoCL unpacks the binary into. Other drivers' binaries stay as they are.
void set_unpacking_folder(std::string& binary, const std::string& name);

}  // namespace clpix::cache

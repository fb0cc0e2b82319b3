// The library's few operating-system calls.
#pragma once

#include <filesystem>

namespace clpix::detail {

int process_id();

/// Empty if the variable is unset, or if the process runs with privileges that its caller lacks.
std::filesystem::path path_from_environment(const char* name);

}  // namespace clpix::detail

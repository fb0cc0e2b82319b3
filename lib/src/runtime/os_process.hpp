// The library's few operating-system calls.
#pragma once

#include <filesystem>

namespace clpix::detail {

int process_id();

/// Whether this process is a fork that has started no program since. Only Linux tells.
bool is_forked_process();

/// Empty if the variable is unset, or if the process runs with privileges that its caller lacks.
std::filesystem::path path_from_environment(const char* name);

}  // namespace clpix::detail

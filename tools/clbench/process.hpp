// clbench's own operating-system calls.
#pragma once

#include <string>
#include <vector>

namespace clpix::bench {

/// Runs a program, which the first argument names, and returns whether it succeeded.
bool run_process(std::vector<std::string> arguments);

void set_environment(const char* name, const std::string& value);

}  // namespace clpix::bench

// What every tool shares: its exit statuses and its common options.
#pragma once

#include <string>

#include "clpix/runtime.hpp"
#include "common/values.hpp"

namespace CLI {
class App;  // Slow to compile, so only the files that define options include command_line.hpp.
}

namespace clpix::tools {

constexpr int exit_success = 0;
constexpr int exit_failure = 1;
constexpr int exit_wrong_call = 2;

/// The options that every tool and subcommand takes.
struct CommonOptions {
  std::string device;
  std::string cache_directory;
  std::string trace;
  bool json = false;
  bool verbose = false;

  /// These send the library's warnings to stderr, and with --verbose its other messages too.
  CacheOptions cache_options() const;
  RuntimeOptions runtime_options() const;
};

}  // namespace clpix::tools

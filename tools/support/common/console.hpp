// Messages and progress, on stderr, with their control characters spelled out. Everything here may
// be called from several threads.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "os/os.hpp"

namespace clpix::tools {

/// The name that messages start with. It must outlive them.
void set_tool_name(const char* name) noexcept;

void print_note(std::string_view message) noexcept;
void print_warning(std::string_view message) noexcept;
/// `details`, such as a build log, follow on lines of their own.
void print_error(std::string_view message, std::string_view details = {}) noexcept;

/// Keeps progress and messages off the terminal while results go to stdout. Print no message
/// meanwhile.
class ClearConsole {
 public:
  ClearConsole();

 private:
  std::lock_guard<std::mutex> lock_;
};

/// Drops whatever drivers and libraries print. Messages and progress still appear.
class MutedLibraries {
 public:
  MutedLibraries();
  MutedLibraries(const MutedLibraries&) = delete;
  MutedLibraries& operator=(const MutedLibraries&) = delete;
  ~MutedLibraries();

 private:
  std::optional<DivertedOutput> diverted_;
};

/// A line such as "matching [#####     ] 50% 3 s", for as long as this object lives. It appears
/// only on a terminal and only once the work has taken a moment. Keep one at a time.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(std::string label);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  /// The share of the work that is done, 0 to 1. Without it only the time is shown.
  void update(double done);
  void set_label(std::string label);

 private:
  void redraw_until_finished();

  std::string label_;
  std::optional<double> done_;
  bool finished_ = false;
  std::condition_variable wake_;
  std::thread painter_;
};

}  // namespace clpix::tools

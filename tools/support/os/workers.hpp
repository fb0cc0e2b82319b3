// Work spread over processes. Threads would gain little: drivers' compilers take a global lock.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace clpix::tools {

struct Worker {
  /// 0, 1, 2 and so on, each to one worker.
  std::function<std::size_t()> next_ticket;
  /// The message must hold no newline.
  std::function<void(const std::string&)> send;
};

/// Runs `work` in `count` processes, and passes their messages to `receive`, one at a time.
/// Returns how many crashed. The workers are forked, so the caller must have no other thread and
/// must never have used OpenCL. Windows cannot fork: there `work` runs once, in this process.
unsigned run_workers(unsigned count, const std::function<void(const Worker&)>& work,
                     const std::function<void(const std::string&)>& receive);

}  // namespace clpix::tools

// The right to compile one program. It only saves work: entries are safe without it.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <thread>

#include "os.hpp"

namespace clpix::cache {

/// While it is held, a thread keeps touching the lock file. Waiters can then tell a long compile,
/// which is worth waiting for, from a stopped process or a lock left on a network disk.
class CompileLock {
 public:
  /// Returns once the lock is held, or `arrived` says that the wait has become pointless.
  /// Throws if the holder has gone silent, `deadline` has passed or the file cannot be locked.
  CompileLock(const os::Path& file, std::chrono::steady_clock::time_point deadline,
              const std::function<bool()>& arrived);
  CompileLock(const CompileLock&) = delete;
  CompileLock& operator=(const CompileLock&) = delete;
  ~CompileLock();

 private:
  std::unique_ptr<os::FileLock> lock_;
  std::promise<void> done_;
  std::thread heartbeat_;
};

}  // namespace clpix::cache

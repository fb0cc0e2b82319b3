#include "lock.hpp"

#include "clpix/error.hpp"

namespace clpix::cache {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto poll_interval = 10ms;
constexpr auto beat_interval = 250ms;
// Longer than the two seconds to which the coarsest file systems round times.
constexpr auto longest_silence = 3s;

}  // namespace

CompileLock::CompileLock(const os::Path& file, Clock::time_point deadline,
                         const std::function<bool()>& arrived) {
  // Only changes of the file's time count, so the clocks of other machines do not matter.
  std::filesystem::file_time_type last_beat;
  Clock::time_point last_heard = Clock::now();
  while (!(lock_ = os::FileLock::try_lock(file))) {
    if (arrived()) return;
    const Clock::time_point now = Clock::now();
    std::error_code gone;
    if (const auto beat = std::filesystem::last_write_time(file, gone); beat != last_beat) {
      last_beat = beat;
      last_heard = now;
    }
    if (now - last_heard > longest_silence) {
      throw Error{ErrorKind::io, "the process that is compiling it has stopped responding"};
    }
    if (now >= deadline) {
      throw Error{ErrorKind::io, "the process that is compiling it is taking too long"};
    }
    std::this_thread::sleep_for(poll_interval);
  }
  heartbeat_ = std::thread{[file, done = done_.get_future()] {
    while (done.wait_for(beat_interval) == std::future_status::timeout) os::touch(file);
  }};
}

CompileLock::~CompileLock() {
  done_.set_value();
  if (heartbeat_.joinable()) heartbeat_.join();
}

}  // namespace clpix::cache

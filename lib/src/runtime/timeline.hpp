// What CLPIX_TRACE records: the host's spans and the devices' commands, on the host's clock.
//
// The variable names one file for the whole process, so this is the one object that runtimes
// share. It exists only if the variable is set. Recording never fails the work that it records.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "clpix/cache.hpp"
#include "clpix/device.hpp"
#include "clpix/event.hpp"

namespace clpix::detail {

class Timeline {
 public:
  /// Null unless tracing is on. The first call reads the variable and creates the file, or throws.
  static Timeline* get();
  /// The host's clock, in nanoseconds.
  static std::int64_t now();

  /// Work of this thread, from `start` until now.
  void span(const char* category, std::string_view name, std::int64_t start) noexcept;
  /// A command whose enqueueing began at `start` and has just ended.
  void command(const char* action, cl_event event, const DeviceInfo& device,
               std::int64_t start) noexcept;
  /// Writes the commands that have ended: up to the first that has not, or else `all` of them.
  void collect(bool all = false) noexcept;
  /// The same options, but what the cache has to say goes on the timeline too.
  CacheOptions listening_to(CacheOptions options);

 private:
  struct Command {
    Event event;
    std::string name;
    cl_device_id device;
    int thread;
    std::int64_t enqueue_start, enqueue_end;
  };
  /// One device's commands, on as many tracks as have ever been busy at once.
  struct Tracks {
    std::string device_name;
    std::int64_t clock_offset = 0;  ///< From the device's clock to the host's.
    struct Lane {
      int track;
      std::int64_t busy_until;
    };
    std::vector<Lane> lanes;
  };

  explicit Timeline(std::filesystem::path file);
  std::string describe(const Command& command);
  void append(const std::string& text);
  void close() noexcept;

  const std::filesystem::path file_;
  const int owner_;  ///< The process that ends the file. Those that it forks only add to it.
  std::mutex mutex_;
  bool closed_ = false;
  std::deque<Command> pending_;
  std::map<cl_device_id, Tracks> devices_;
};

}  // namespace clpix::detail

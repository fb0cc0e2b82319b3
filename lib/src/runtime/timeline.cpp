#include "runtime/timeline.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <optional>

#include "clpix/trace.hpp"
#include "plumbing/text.hpp"
#include "runtime/basics.hpp"
#include "runtime/memory.hpp"
#include "runtime/os_process.hpp"

namespace clpix {
namespace detail {
namespace {

constexpr std::string_view kernel_action = "running the kernel ";

int new_track() {
  static std::atomic<int> count{0};
  return ++count;
}

int thread_track() {
  thread_local const int track = new_track();
  return track;
}

std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char c : replace_unprintable(text, [](char) {
         return "\xEF\xBF\xBD"; /* U+FFFD */
       })) {
    if (c == '"' || c == '\\') json += '\\';
    json += c;
  }
  return json + '"';
}

/// In whole numbers, so that the application's locale plays no part.
std::string microseconds(std::int64_t nanoseconds) {
  nanoseconds = std::max<std::int64_t>(nanoseconds, 0);
  return std::to_string(nanoseconds / 1000) + "." +
         std::to_string(1000 + nanoseconds % 1000).substr(1);
}

std::string trace_event(int track, std::string_view name, const std::string& fields) {
  return ",\n{\"pid\":" + std::to_string(process_id()) + ",\"tid\":" + std::to_string(track) +
         ",\"name\":" + json_string(name) + "," + fields + "}";
}

std::string slice(int track, const char* category, std::string_view name, std::int64_t start,
                  std::int64_t end) {
  return trace_event(track, name,
                     R"("ph":"X","cat":)" + json_string(category) + ",\"ts\":" +
                         microseconds(start) + ",\"dur\":" + microseconds(end - start));
}

std::string track_title(int track, const char* kind, const std::string& title) {
  return trace_event(track, kind, R"("ph":"M","args":{"name":)" + json_string(title) + "}");
}

/// Nothing on a queue without profiling, and for a command that failed.
std::optional<std::int64_t> device_time(const Event& event, cl_profiling_info moment) {
  cl_ulong time = 0;
  if (clGetEventProfilingInfo(event.get(), moment, sizeof time, &time, nullptr) != CL_SUCCESS) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(time);
}

template <class Work>
void ignoring_failure(const Work& work) noexcept {
  try {
    work();
  } catch (const std::exception&) {
    // The timeline lacks an entry.
  }
}

}  // namespace

Timeline* Timeline::get() {
  // Never destroyed, because a runtime may outlive any static object.
  static Timeline* const timeline = []() -> Timeline* {
    const std::filesystem::path file = path_from_environment("CLPIX_TRACE");
    if (file.empty()) return nullptr;
    auto* created = new Timeline(std::filesystem::absolute(file));
    std::atexit([] { get()->close(); });
    return created;
  }();
  return timeline;
}

Timeline::Timeline(std::filesystem::path file) : file_(std::move(file)), owner_(process_id()) {
  std::ofstream stream(file_, std::ios::binary);
  if (stream << '[' << track_title(0, "process_name", "clpix").substr(1) << std::flush) return;
  throw Error(ErrorKind::io, "cannot write the trace '" + file_.u8string() +
                                 "': " + std::generic_category().message(errno));
}

std::int64_t Timeline::now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Opened for each entry, so that a crash loses nothing, forked processes can add theirs, and no
// descriptor is held that the application may take for a standard one.
void Timeline::append(const std::string& text) {
  if (closed_ || text.empty()) return;
  std::ofstream(file_, std::ios::binary | std::ios::app) << text;
}

void Timeline::close() noexcept {
  if (process_id() != owner_) return;
  ignoring_failure([this] {
    const std::lock_guard lock(mutex_);
    append("\n]\n");
    closed_ = true;
  });
}

void Timeline::span(const char* category, std::string_view name, std::int64_t start) noexcept {
  ignoring_failure([&, end = now()] {
    const std::lock_guard lock(mutex_);
    append(slice(thread_track(), category, name, start, end));
  });
}

CacheOptions Timeline::listening_to(CacheOptions options) {
  options.log = [this, log = std::move(options.log)](LogLevel level, const std::string& message) {
    ignoring_failure([&] {
      const std::lock_guard lock(mutex_);
      append(trace_event(thread_track(), message,
                         R"("ph":"i","s":"t","cat":"message","ts":)" + microseconds(now())));
    });
    if (log) log(level, message);
  };
  return options;
}

void Timeline::command(const char* action, cl_event event, const DeviceInfo& device,
                       std::int64_t start) noexcept {
  ignoring_failure([&, end = now()] {
    if (query<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE, action) ==
        CL_COMMAND_MARKER) {
      return;
    }
    const std::lock_guard lock(mutex_);
    // For a runtime that is never destroyed. Registered after the driver's own handlers, this runs
    // before them.
    if (devices_.empty()) std::atexit([] { get()->collect(true); });
    devices_[device.id].device_name = device.name;
    pending_.push_back({Event(event), action, device.id, thread_track(), start, end});
  });
}

void Timeline::collect(bool all) noexcept {
  ignoring_failure([&] {
    const std::lock_guard lock(mutex_);
    std::string text;
    for (auto command = pending_.begin(); command != pending_.end();) {
      if (has_ended(command->event)) {
        text += describe(*command);
        command = pending_.erase(command);
      } else if (all) {
        ++command;
      } else {
        break;
      }
    }
    append(text);
  });
}

std::string Timeline::describe(const Command& command) {
  std::string_view name = command.name;
  if (name.substr(0, kernel_action.size()) == kernel_action)
    name.remove_prefix(kernel_action.size());
  const auto type =
      query<cl_command_type>(clGetEventInfo, command.event.get(), CL_EVENT_COMMAND_TYPE, "tracing");
  const char* category = type == CL_COMMAND_NDRANGE_KERNEL ? "kernel" : "transfer";

  const auto queued = device_time(command.event, CL_PROFILING_COMMAND_QUEUED);
  const auto started = device_time(command.event, CL_PROFILING_COMMAND_START);
  const auto ended = device_time(command.event, CL_PROFILING_COMMAND_END);
  if (!queued || !started || !ended) {
    return slice(command.thread, category, std::string(name) + " (enqueued; not timed)",
                 command.enqueue_start, command.enqueue_end);
  }

  // The device stamps a command while it is being enqueued, which bounds the distance between the
  // clocks. Moving the offset no further than it must follows their drift and adds no jitter.
  Tracks& tracks = devices_[command.device];
  tracks.clock_offset = std::clamp(tracks.clock_offset, command.enqueue_start - *queued,
                                   command.enqueue_end - *queued);
  const std::int64_t start = *started + tracks.clock_offset;
  const std::int64_t end = *ended + tracks.clock_offset;

  std::string text;
  auto lane = std::find_if(tracks.lanes.begin(), tracks.lanes.end(),
                           [&](const Tracks::Lane& other) { return other.busy_until <= start; });
  if (lane == tracks.lanes.end()) {
    lane = tracks.lanes.insert(lane, {new_track(), 0});
    text = track_title(lane->track, "thread_name", "device: " + tracks.device_name);
  }
  lane->busy_until = end;
  return text + slice(lane->track, category, name, start, end);
}

}  // namespace detail

TraceSpan::TraceSpan(std::string_view name, const char* category) : category_(category) {
  if (detail::Timeline::get() == nullptr) return;
  name_ = name;
  start_ = detail::Timeline::now();
}

TraceSpan::~TraceSpan() {
  if (start_ < 0) return;
  detail::ignoring_failure([this] {
    // Viewers show only the name, and a program's does not say what was done to it.
    const std::string_view category = category_;
    if (category == "compile" || category == "cache load")
      name_.insert(0, ": ").insert(0, category);
    detail::Timeline::get()->span(category_, name_, start_);
    detail::Timeline::get()->collect();
  });
}

}  // namespace clpix

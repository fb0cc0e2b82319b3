// Events and wait lists.
#pragma once

#include <utility>
#include <vector>

#include "clpix/error.hpp"

namespace clpix {

/// Owns one reference to a cl_event. An empty Event counts as complete.
class CLPIX_API Event {
 public:
  Event() = default;
  /// Adds a reference of its own; the caller keeps theirs.
  Event(cl_event event);
  /// Takes over the caller's reference.
  static Event adopt(cl_event event) noexcept;

  Event(const Event& other) : Event(other.event_) {}
  Event(Event&& other) noexcept : event_(other.release()) {}
  Event& operator=(Event other) noexcept {
    std::swap(event_, other.event_);
    return *this;
  }
  ~Event();

  cl_event get() const noexcept { return event_; }
  /// Hands the reference to the caller.
  cl_event release() noexcept { return std::exchange(event_, nullptr); }
  /// Blocks until the work is done, and throws if it failed.
  void wait() const;

 private:
  cl_event event_ = nullptr;
};

/// The events that an operation waits for: `{uploaded, raw_cl_event}`.
using WaitList = std::vector<Event>;

}  // namespace clpix

// How a call from Python runs: without the GIL, and open to Ctrl-C.
//
// A kernel cannot be stopped once it is enqueued. So the main thread, which alone hears signals,
// stays only a few launches ahead of the device while it would block anyway, and looks for signals
// between them.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "clpix/clpix.hpp"

namespace clpix::python {

/// For the child of a fork, where the driver's threads are gone and any call into it may hang.
void note_fork();
bool has_forked();

/// Owns what holds OpenCL handles, and leaves it alone after a fork.
template <class T>
class Owned {
 public:
  explicit Owned(T value) : value_(std::make_unique<T>(std::move(value))) {}
  Owned(Owned&&) noexcept = default;
  ~Owned() {
    if (has_forked()) [[maybe_unused]]
      const T* const leaked = value_.release();
  }

  T& operator*() const { return *value_; }
  T* operator->() const { return value_.get(); }

 private:
  std::unique_ptr<T> value_;
};

/// Releases the GIL for as long as it lives.
class Unlocked {
 public:
  Unlocked() = default;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

/// The options of a runtime whose calls go through a Caller.
RuntimeOptions interruptible_options();

enum class Blocks { no, yes };

/// A queue, as Python's threads use it.
class Caller {
 public:
  Caller(const Queue& queue, unsigned long main_thread);

  const Queue& queue() const { return state_->queue; }
  /// `work` touches no Python object. Calls end in their order, on an out-of-order queue too.
  void run(Blocks blocks, const std::function<Event()>& work);
  /// The same for work that returns a value, and so blocks.
  template <class Work>
  auto fetch(const Work& work) {
    std::optional<decltype(work())> value;
    run(Blocks::yes, [&] {
      value.emplace(work());
      return Event{};
    });
    return std::move(*value);
  }

  /// Of the call that is running on this thread, if that is the main one.
  static void checkpoint(cl_event launch);

 private:
  void catch_up();

  struct State {
    Queue queue;
    std::deque<Event> launches;  ///< The main thread's, which may not have ended.
  };
  Owned<State> state_;
  unsigned long main_thread_;
  bool in_order_ = true;
  std::size_t lead_ = 0;  ///< The launches that the main thread may be ahead.
  std::chrono::steady_clock::time_point last_look_;
};

}  // namespace clpix::python

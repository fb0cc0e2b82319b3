// The runtime (programs and scratch memory for one device) and its queues.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "clpix/cache.hpp"
#include "clpix/device.hpp"
#include "clpix/event.hpp"

namespace clpix {
namespace detail {
class RuntimeState;
struct QueueState;
struct Access;
}  // namespace detail

/// Launch settings by name. They change speed, never results.
using Tuning = std::map<std::string, int>;

struct RuntimeOptions {
  CacheOptions cache;
  /// Overrides both the built-in settings and those that `clbench --tune` saved.
  Tuning tuning;
  /// Called with the name and the event of each kernel as it is enqueued, for profiling.
  std::function<void(const char* kernel, cl_event)> trace;
  /// Called likewise, but turns no profiling on; and now and then with a call's latest event,
  /// during long work on the host. It may wait for the event, and may throw to cancel the call that
  /// is running on its thread, whose output is then undefined.
  std::function<void(cl_event)> checkpoint = {};
};

/// One of the programs that the library can ask for on a device.
struct ProgramVariant {
  std::string operation;  ///< gray, add, minmax, lbp, convert, match or locate.
  ProgramSource source;
};

/// A tuning setting and the values worth trying on a device.
struct TuningChoice {
  std::string name;
  std::string operation;
  int value = 0;  ///< The one in force.
  std::vector<int> candidates;
};

/// Device memory that a Runtime holds between calls as scratch space.
struct ScratchUsage {
  std::size_t bytes = 0;
  std::size_t peak_bytes = 0;
};

/// Copies share their state. Every member may be called from several threads.
class CLPIX_API Runtime {
 public:
  /// On a context of its own, with the device that choose_device() gives.
  explicit Runtime(const std::string& device = {}, const RuntimeOptions& options = {});
  /// Runtime{0} would pass a null string. An index is text too: Runtime{"0"}.
  template <class Number, class = std::enable_if_t<std::is_integral_v<Number>>>
  explicit Runtime(Number, const RuntimeOptions& = {}) = delete;
  /// On the caller's context, to which it holds a reference.
  Runtime(cl_context context, cl_device_id device, const RuntimeOptions& options = {});

  cl_context context() const;
  const DeviceInfo& device() const;
  const ProgramCache& cache() const;

  /// Every program that the default engines can use here, whatever the image size.
  /// Building them through cache() primes it.
  std::vector<ProgramVariant> variants() const;

  std::vector<TuningChoice> tuning() const;
  /// Stores settings in the cache folder, for later runtimes on this model of device.
  void save_tuning(const Tuning& tuning) const;

  ScratchUsage scratch() const;
  /// Frees the scratch and staging memory. Later calls allocate it again.
  void release_scratch() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::RuntimeState> state_;
};

/// A command queue, in order or not, with the runtime that serves it. Copies share their state.
class CLPIX_API Queue {
 public:
  /// Creates a queue.
  explicit Queue(const Runtime& runtime, cl_command_queue_properties properties = 0);
  /// Holds a reference to the caller's queue, which must be on the runtime's context and device.
  Queue(const Runtime& runtime, cl_command_queue queue);

  cl_command_queue get() const;
  const Runtime& runtime() const;
  void finish() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<const detail::QueueState> state_;
};

}  // namespace clpix

// What lies behind Runtime and Queue.
#pragma once

#include <future>
#include <list>
#include <memory>
#include <mutex>

#include "clpix/runtime.hpp"
#include "runtime/memory.hpp"
#include "runtime/programs.hpp"
#include "runtime/timeline.hpp"
#include "runtime/worker.hpp"

namespace clpix::detail {

class RuntimeState {
 public:
  RuntimeState(cl::Context owned_context, DeviceInfo info, const RuntimeOptions& options);
  ~RuntimeState();

  cl::CommandQueue create_queue(cl_command_queue_properties properties = 0) const;
  /// An in-order queue of the runtime's own, for the caller alone until the pointer dies.
  std::shared_ptr<cl::CommandQueue> borrow_queue();
  std::shared_ptr<Worker> borrow_worker();
  std::shared_ptr<PinnedBlock> borrow_pinned(std::size_t bytes);
  /// Null where there is none: see host_visible.hpp.
  std::shared_ptr<PinnedBlock> borrow_host_visible(std::size_t bytes);
  std::unique_ptr<PinnedBlock> pin(std::size_t bytes);
  void release_scratch();

  /// Holds `object` until `event` has ended: for host memory that a command reads.
  void keep_until(const Event& event, std::shared_ptr<const void> object);
  /// Those that have not ended.
  std::size_t background_tasks();
  /// Runs `task`, which must not throw, on a thread that ends before the runtime does.
  void run_in_background(std::function<void()> task);

  /// An object that `make` creates on first use, and that lives as long as the runtime.
  template <class T, class Make>
  T& lazy_resource(const std::string& name, const Make& make) {
    LazyResource& slot = resource_slot(name);
    const std::lock_guard lock(slot.mutex);
    if (!slot.object) slot.object = make();
    return *static_cast<T*>(slot.object.get());
  }

  /// The scratch memory that a call may use unless it is given a budget.
  std::size_t default_budget() const;
  /// What an option's `scratch_budget` means, where 0 asks for the default.
  std::size_t budget_for(std::size_t given) const { return given != 0 ? given : default_budget(); }
  /// The work-groups that keep the whole device busy in a reduction.
  std::size_t reduction_groups() const;

  Timeline* const timeline = Timeline::get();  ///< Null unless CLPIX_TRACE is set.
  const cl::Context context;
  const DeviceInfo device;
  const ProgramCache cache;
  const Settings settings;
  const std::function<void(const char*, cl_event)> trace;
  const std::function<void(cl_event)> checkpoint;
  Programs programs;
  ScratchPool scratch;
  OwnEvents own_events;
  PinnedRanges pinned_images;

 private:
  struct LazyResource {
    std::mutex mutex;
    std::shared_ptr<void> object;
  };
  LazyResource& resource_slot(const std::string& name);
  cl::CommandQueue mapping_queue();

  ObjectPool<cl::CommandQueue> queues_;
  ObjectPool<Worker> workers_;
  ObjectPool<PinnedBlock> staging_;
  ObjectPool<PinnedBlock> host_visible_;
  std::mutex mutex_;
  cl::CommandQueue mapping_queue_;
  std::list<std::pair<Event, std::shared_ptr<const void>>> kept_;
  std::map<std::string, LazyResource> resources_;
  std::list<std::future<void>> tasks_;
};

struct QueueState {
  Runtime runtime;
  cl::CommandQueue handle;
  bool in_order = true;
};

struct Access {
  static RuntimeState& state(const Runtime& runtime) { return *runtime.state_; }
  static const QueueState& state(const Queue& queue) { return *queue.state_; }
  /// A copy that does not keep the runtime alive, for a thread that the runtime joins as it dies.
  static Runtime unowned(Runtime runtime) {
    runtime.state_ = {std::shared_ptr<void>(), runtime.state_.get()};
    return runtime;
  }
};

inline RuntimeState& runtime_of(const Queue& queue) {
  return Access::state(queue.runtime());
}

}  // namespace clpix::detail

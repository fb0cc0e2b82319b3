// The commands of one call, each ordered after the one before, on any kind of queue.
#pragma once

#include <optional>
#include <tuple>
#include <type_traits>
#include <vector>

#include "clpix/trace.hpp"
#include "clpix/view.hpp"
#include "runtime/state.hpp"

namespace clpix::detail {

/// Work-items along up to three axes. The first is rounded up to whole groups.
struct Grid {
  std::size_t x = 1;
  std::size_t y = 1;
  std::size_t z = 1;
};

class Chain {
 public:
  /// On a timeline, its life is that of the public function `call`.
  Chain(const Queue& queue, const WaitList& wait, const char* call = __builtin_FUNCTION());
  /// On one of the runtime's own queues, which are in order.
  Chain(RuntimeState& runtime, cl::CommandQueue queue);
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  /// Returns the scratch memory. An exception first waits here for commands on host memory.
  ~Chain();

  RuntimeState& runtime() const { return runtime_; }
  const Settings& settings() const { return runtime_.settings; }
  cl_command_queue queue() const { return queue_(); }
  bool is_in_order() const { return in_order_; }
  Kernel& kernel(Variant variant, const char* name) const {
    return runtime_.programs.kernel(variant, name);
  }

  /// An ImageView stands for three arguments: its buffer, offset and pitch. A tuple stands for its
  /// members.
  template <class... Arguments>
  void run(Kernel& kernel, Grid grid, const Arguments&... arguments) {
    {
      const std::lock_guard lock(kernel.arguments);
      cl_uint index = 0;
      (bind(kernel, index, arguments), ...);
      launch(kernel, grid);
    }
    if (runtime_.trace) runtime_.trace(kernel.name, last_.get());
    checkpoint();
  }

  /// Lets the caller cancel. Long work on the host calls it now and then.
  void checkpoint() const {
    if (runtime_.checkpoint && last_.get() != nullptr) runtime_.checkpoint(last_.get());
  }

  /// For a call of many short commands. An event takes about a third of a launch's time on NVIDIA's
  /// driver, so from here on launches and fills get none unless their order or a trace needs it.
  /// A marker stands in where the end of such commands must be known.
  void spare_events() {
    spares_events_ = in_order_ && !runtime_.trace && runtime_.timeline == nullptr;
  }

  /// Adds any command. `call` takes OpenCL's last three arguments and returns its status.
  template <class Call>
  void enqueue(const char* action, const Call& call, bool with_event = true) {
    const std::vector<cl_event> after = dependencies();
    cl_event event = nullptr;
    Timeline* const timeline = runtime_.timeline;
    const std::int64_t start = timeline != nullptr ? Timeline::now() : 0;
    check(call(static_cast<cl_uint>(after.size()), after.empty() ? nullptr : after.data(),
               with_event ? &event : nullptr),
          action);
    if (with_event) last_ = Event::adopt(event);
    is_ahead_ = !with_event;
    waiting_.clear();
    if (timeline != nullptr) timeline->command(action, event, runtime_.device, start);
  }

  /// Makes the next command wait for `event` too.
  void after(const Event& event);

  /// Device memory that is this chain's until it dies.
  cl_mem scratch(std::size_t bytes);
  ImageView scratch_image(Size size, Format format);
  /// The blocks that it holds. All but the first `count` can go back early, for a later part of
  /// the call to use.
  std::size_t scratch_count() const { return blocks_.size(); }
  void return_scratch(std::size_t count) noexcept;
  /// Before throwing, when the chain cannot tell which command is the last to use its scratch
  /// memory: releases that memory, so that no other call gets it.
  void abandon_scratch();
  /// Whether an exception that was thrown after this chain began is on its way up.
  bool is_unwinding() const { return std::uncaught_exceptions() > exceptions_; }
  /// The size that the runtime's whole pool should keep to while this chain allocates.
  /// If that is `tight`, the chain takes no block that is larger than it needs.
  void limit_scratch(std::size_t bytes, bool tight) {
    scratch_limit_ = bytes;
    scratch_is_tight_ = tight;
  }
  /// For a thread that works while later calls are enqueued. Those would book its blocks for
  /// commands that wait for it, and it would have to allocate others.
  void keep_scratch_apart() { scratch_is_apart_ = true; }

  /// Says that commands of this chain reach into host memory.
  void note_host_use() { uses_host_memory_ = true; }
  /// Pinned memory that this chain holds until its next wait(), which must come.
  std::shared_ptr<PinnedBlock> pinned(std::size_t bytes);
  /// The same, but kernels can use its buffer, and fetch() reads it with no transfer. Null where
  /// the device has no such memory, or beyond 1 MiB.
  const PinnedBlock* host_visible(std::size_t bytes);
  /// Keeps a buffer over host memory until the next wait().
  cl_mem hold(cl::Buffer buffer);
  /// Plain transfers, which do not block.
  void write(const ConstHostView& from, const ImageView& to);
  void read(const ImageView& from, const HostView& to);
  void copy(const ImageView& from, const ImageView& to);
  /// Repeats a word over the first `bytes`, a multiple of 4.
  void fill(cl_mem buffer, std::size_t bytes, cl_uint pattern);
  void clear(cl_mem buffer, std::size_t bytes) { fill(buffer, bytes, 0); }
  /// Copies `values` to a buffer, or else to scratch memory, and returns that.
  template <class T>
  cl_mem send(std::vector<T> values, cl_mem to = nullptr) {
    const auto kept = std::make_shared<const std::vector<T>>(std::move(values));
    return send_bytes(std::shared_ptr<const void>(kept, kept->data()), kept->size() * sizeof(T),
                      to);
  }
  /// Does not block: the value is there once the chain's last command has ended.
  template <class T>
  std::shared_ptr<const T> receive(cl_mem buffer) {
    auto value = std::make_shared<T>();
    enqueue("reading a result", [&](auto... events) {
      return clEnqueueReadBuffer(queue(), buffer, CL_FALSE, 0, sizeof(T), value.get(), events...);
    });
    keep_for_last_command(value);
    return value;
  }
  /// Blocks.
  template <class T>
  std::vector<T> fetch(cl_mem buffer, std::size_t count) {
    std::vector<T> values(count);
    if (count != 0) fetch_bytes(buffer, values.data(), count * sizeof(T));
    return values;
  }

  /// The event that ends everything so far, the wait list included.
  Event end();
  /// The same as the wait list of a call that this one makes. That call then counts as waiting for
  /// the caller's events only if this chain does.
  WaitList hand_over();
  /// The same as end(), and also after what an in-order queue holds already.
  Event enqueue_marker();
  void wait();
  /// Blocks until all that enqueue_marker() covers has ended, so that the host may touch what it
  /// did.
  void wait_for_queue();

 private:
  template <class T>
  static void bind(Kernel& kernel, cl_uint& index, const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
    bind_bytes(kernel, index++, &value, sizeof(T));  // NOLINT(*-sizeof-*): handles too.
  }
  template <class... T>
  static void bind(Kernel& kernel, cl_uint& index, const std::tuple<T...>& values) {
    std::apply([&](const T&... value) { (bind(kernel, index, value), ...); }, values);
  }
  static void bind(Kernel& kernel, cl_uint& index, const ImageView& view);
  static void bind_bytes(Kernel& kernel, cl_uint index, const void* value, std::size_t bytes);
  void launch(Kernel& kernel, Grid grid);
  /// The first command has one, as it may be the only one.
  bool needs_event() const { return !spares_events_ || last_.get() == nullptr; }
  void add_marker();
  /// Makes `last_` cover every command. If that fails, it waits for the queue instead.
  void catch_up() noexcept;
  void await();
  std::vector<cl_event> dependencies() const;
  cl_mem send_bytes(const std::shared_ptr<const void>& data, std::size_t bytes, cl_mem to);
  void keep_for_last_command(const std::shared_ptr<const void>& data);
  void fetch_bytes(cl_mem buffer, void* to, std::size_t bytes);

  RuntimeState& runtime_;
  std::optional<TraceSpan> span_;
  cl::CommandQueue queue_;
  bool in_order_ = true;
  bool gated_ = false;
  WaitList waiting_;
  WaitList handed_over_;
  Event last_;
  bool spares_events_ = false;
  bool is_ahead_ = false;  // Commands with no event follow `last_`.
  bool uses_host_memory_ = false;
  std::vector<ScratchBlock> blocks_;
  std::vector<std::shared_ptr<PinnedBlock>> pinned_;
  std::vector<cl::Buffer> held_;
  std::size_t scratch_limit_ = runtime_.default_budget();
  bool scratch_is_tight_ = false;
  bool scratch_is_apart_ = false;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace clpix::detail

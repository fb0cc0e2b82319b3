#include "runtime/state.hpp"

#include <algorithm>

#include "runtime/basics.hpp"
#include "runtime/host_visible.hpp"
#include "runtime/quirks.hpp"

namespace clpix::detail {
namespace {

/// Powers of two keep the number of blocks bounded when sizes vary.
std::size_t block_size(std::size_t bytes) {
  return std::size_t{1} << log2_up(std::max(bytes, 4 * kib));
}

}  // namespace

RuntimeState::RuntimeState(cl::Context owned_context, DeviceInfo info,
                           const RuntimeOptions& options)
    : context(std::move(owned_context)),
      device(std::move(info)),
      cache(timeline != nullptr ? timeline->listening_to(options.cache) : options.cache),
      settings(choose_settings(
          device, read_tuning(cache.load_settings(device.id, tuning_name).value_or("")),
          options.tuning)),
      trace(options.trace),
      checkpoint(options.checkpoint),
      programs(context(), device.id, cache, settings),
      scratch(context(), device) {}

RuntimeState::~RuntimeState() {
  tasks_.clear();  // Joins them.
  for (const auto& entry : kept_) quirks::wait_for(entry.first.get());
  if (timeline != nullptr) timeline->collect(true);
}

cl::CommandQueue RuntimeState::create_queue(cl_command_queue_properties properties) const {
  if (quirks::is_offline(device)) {
    throw Error(ErrorKind::unsupported, device.name + " is an offline device, which only compiles");
  }
  if (timeline != nullptr) properties |= CL_QUEUE_PROFILING_ENABLE;
  cl_int status = CL_SUCCESS;
  cl::CommandQueue queue(clCreateCommandQueue(context(), device.id, properties, &status));
  check(status, "creating a command queue");
  return queue;
}

std::shared_ptr<cl::CommandQueue> RuntimeState::borrow_queue() {
  const cl_command_queue_properties properties = trace ? CL_QUEUE_PROFILING_ENABLE : 0;
  return queues_.borrow(
      [](const cl::CommandQueue&) { return true; },
      [&] { return std::make_unique<cl::CommandQueue>(create_queue(properties)); });
}

std::shared_ptr<Worker> RuntimeState::borrow_worker() {
  return workers_.borrow([](const Worker&) { return true; },
                         [] { return std::make_unique<Worker>(); });
}

std::shared_ptr<PinnedBlock> RuntimeState::borrow_pinned(std::size_t bytes) {
  const std::size_t size = block_size(bytes);
  return staging_.borrow([&](const PinnedBlock& block) { return block.bytes() == size; },
                         [&] { return pin(size); });
}

std::shared_ptr<PinnedBlock> RuntimeState::borrow_host_visible(std::size_t bytes) {
  if (bytes > mib || settings.zero_copy != 0) return nullptr;
  const auto& memory = lazy_resource<HostVisibleMemory>("host-visible memory", [&] {
    return std::make_shared<HostVisibleMemory>(context(), device.id, mapping_queue());
  });
  if (!memory.available()) return nullptr;
  const std::size_t size = block_size(bytes);
  return host_visible_.borrow([&](const PinnedBlock& block) { return block.bytes() == size; },
                              [&] { return memory.allocate(size); });
}

std::unique_ptr<PinnedBlock> RuntimeState::pin(std::size_t bytes) {
  cl::Buffer buffer = allocate(context(), device, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
  return std::make_unique<PinnedBlock>(mapping_queue(), std::move(buffer), bytes);
}

cl::CommandQueue RuntimeState::mapping_queue() {
  const std::lock_guard lock(mutex_);
  if (mapping_queue_() == nullptr) mapping_queue_ = create_queue();
  return mapping_queue_;
}

void RuntimeState::release_scratch() {
  scratch.release();
  workers_.clear();
  staging_.clear();
  host_visible_.clear();
}

void RuntimeState::keep_until(const Event& event, std::shared_ptr<const void> object) {
  const std::lock_guard lock(mutex_);
  kept_.emplace_back(event, std::move(object));
  while (!kept_.empty() && has_ended(kept_.front().first)) kept_.pop_front();
}

std::size_t RuntimeState::background_tasks() {
  const std::lock_guard lock(mutex_);
  tasks_.remove_if([](const std::future<void>& earlier) {
    return earlier.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
  });
  return tasks_.size();
}

void RuntimeState::run_in_background(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::async(std::launch::async, std::move(task)));
}

RuntimeState::LazyResource& RuntimeState::resource_slot(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return resources_[name];
}

std::size_t RuntimeState::reduction_groups() const {
  return std::size_t{std::max(device.compute_units, 1U)} *
         static_cast<std::size_t>(settings.reduction_groups);
}

std::size_t RuntimeState::default_budget() const {
  constexpr std::uint64_t most = 2'000'000'000;
  return static_cast<std::size_t>(std::min(device.global_memory / 4, most));
}

}  // namespace clpix::detail

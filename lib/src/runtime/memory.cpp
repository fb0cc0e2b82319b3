#include "runtime/memory.hpp"

#include <algorithm>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// On an out-of-order queue, this many calls get blocks of their own and so can run together.
constexpr int calls_in_flight = 4;

std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace

cl::Buffer allocate(cl_context context, const DeviceInfo& device, std::size_t bytes,
                    cl_mem_flags flags, void* host) {
  if (bytes > device.max_allocation) {
    throw Error(ErrorKind::out_of_memory, "a buffer of " + std::to_string(bytes) +
                                              " bytes exceeds the largest allocation of " +
                                              device.name + ", " +
                                              std::to_string(device.max_allocation) + " bytes");
  }
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(clCreateBuffer(context, flags, bytes, host, &status));
  if (status != CL_SUCCESS) {
    check(status, ("allocating " + std::to_string(bytes) + " bytes").c_str());
  }
  return buffer;
}

bool has_ended(const Event& event) {
  return event.get() == nullptr ||
         query<cl_int>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                       "asking about an event") <= CL_COMPLETE;
}

ScratchBlock ScratchPool::take(std::size_t bytes, const Borrower& borrower) {
  const std::size_t limit = borrower.limit;
  bytes = round_up<std::size_t>(std::max<std::size_t>(bytes, 1), 256);
  const std::lock_guard lock(mutex_);
  auto best = free_.end();
  auto oldest_busy = free_.end();
  int busy = 0;
  for (auto block = free_.begin(); block != free_.end(); ++block) {
    if (block->bytes < bytes || block->bytes > bytes + (borrower.exact ? 0 : bytes / 4)) continue;
    if (block->apart != borrower.apart) continue;
    if (best != free_.end() && best->bytes <= block->bytes) continue;
    const bool ours = block->last_queue() == borrower.queue;
    if (ours && borrower.in_order) {
      best = block;
    } else if (has_ended(block->last_use)) {
      block->last_use = {};
      best = block;
    } else if (ours && (borrower.gated || !block->gated) && ++busy == 1) {
      oldest_busy = block;
    }
  }
  if (best == free_.end() && (busy >= calls_in_flight || usage_.bytes + bytes > limit)) {
    best = oldest_busy;
  }
  if (best != free_.end()) {
    ScratchBlock block = std::move(*best);
    free_.erase(best);
    return block;
  }
  trim(limit - std::min(limit, bytes));
  ScratchBlock block{allocate(context_, device_, bytes), bytes, {}, {}, false, borrower.apart};
  usage_.bytes += bytes;
  usage_.peak_bytes = std::max(usage_.peak_bytes, usage_.bytes);
  return block;
}

void ScratchPool::give_back(ScratchBlock&& block) {
  const std::lock_guard lock(mutex_);
  free_.push_back(std::move(block));
}

void ScratchPool::forget(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  usage_.bytes -= bytes;
}

ScratchUsage ScratchPool::usage() const {
  const std::lock_guard lock(mutex_);
  return usage_;
}

void ScratchPool::release() {
  const std::lock_guard lock(mutex_);
  trim(0);
  usage_.peak_bytes = usage_.bytes;
}

// OpenCL keeps a released buffer alive until the commands that use it have ended.
void ScratchPool::trim(std::size_t limit) {
  for (; usage_.bytes > limit && !free_.empty(); free_.pop_front()) {
    usage_.bytes -= free_.front().bytes;
  }
}

PinnedBlock::PinnedBlock(cl::CommandQueue queue, cl::Buffer buffer, std::size_t bytes)
    : queue_(std::move(queue)), buffer_(std::move(buffer)), bytes_(bytes) {
  cl_int status = CL_SUCCESS;
  data_ = static_cast<char*>(clEnqueueMapBuffer(queue_(), buffer_(), CL_TRUE,
                                                CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr,
                                                nullptr, &status));
  check(status, "mapping pinned memory");
}

PinnedBlock::~PinnedBlock() {
  clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
  clFinish(queue_());
}

void PinnedRanges::add(const PinnedBlock& block) {
  const std::lock_guard lock(mutex_);
  start_by_end_[address_of(block.data()) + block.bytes()] = address_of(block.data());
}

void PinnedRanges::remove(const PinnedBlock& block) {
  const std::lock_guard lock(mutex_);
  start_by_end_.erase(address_of(block.data()) + block.bytes());
}

bool PinnedRanges::contains(const void* address) const {
  const std::lock_guard lock(mutex_);
  const auto range = start_by_end_.upper_bound(address_of(address));
  return range != start_by_end_.end() && range->second <= address_of(address);
}

}  // namespace clpix::detail

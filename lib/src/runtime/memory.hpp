// Device buffers and pinned host memory, and the pools that keep them between calls.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "clpix/runtime.hpp"
#include "runtime/opencl.hpp"

namespace clpix::detail {

/// Throws out_of_memory, with both sizes, beyond the device's largest allocation.
cl::Buffer allocate(cl_context context, const DeviceInfo& device, std::size_t bytes,
                    cl_mem_flags flags = CL_MEM_READ_WRITE, void* host = nullptr);

/// Whether the command has ended, well or badly.
bool has_ended(const Event& event);

struct ScratchBlock {
  cl::Buffer buffer;
  std::size_t bytes = 0;
  Event last_use;
  cl::CommandQueue last_queue;
  bool gated = false;  ///< Of its last user.
  bool apart = false;  ///< It serves only borrowers that keep apart, and they take no other.
};

struct Borrower {
  cl_command_queue queue;
  bool in_order;
  bool gated;  ///< It waits for events of the caller's, which may be long in coming.
  std::size_t limit;
  bool exact;
  bool apart = false;  ///< As in ScratchBlock.
};

/// Events that calls of the library hand to each other, and that will end with no help from the
/// caller. Waiting for one does not make a Borrower `gated`.
class OwnEvents {
 public:
  void add(const Event& event) {
    const std::lock_guard lock(mutex_);
    events_.insert(event.get());
  }
  void remove(const Event& event) {
    const std::lock_guard lock(mutex_);
    events_.erase(event.get());
  }
  bool contains(const Event& event) const {
    const std::lock_guard lock(mutex_);
    return events_.count(event.get()) != 0;
  }

 private:
  mutable std::mutex mutex_;
  std::set<cl_event> events_;
};

class ScratchPool {
 public:
  ScratchPool(cl_context context, const DeviceInfo& device) : context_(context), device_(device) {}

  /// A block that is idle, or that the same queue used last: then the borrower must order its work
  /// after last_use. Before it allocates, the pool frees old blocks to stay within the limit.
  ScratchBlock take(std::size_t bytes, const Borrower& borrower);
  void give_back(ScratchBlock&& block);
  /// For a block that is released instead.
  void forget(std::size_t bytes);
  ScratchUsage usage() const;
  void release();

 private:
  void trim(std::size_t limit);

  cl_context context_;
  const DeviceInfo& device_;
  mutable std::mutex mutex_;
  std::list<ScratchBlock> free_;  // The longest unused first.
  ScratchUsage usage_;
};

/// Host memory that the device reaches at full speed: a buffer that stays mapped.
class PinnedBlock {
 public:
  PinnedBlock(cl::CommandQueue queue, cl::Buffer buffer, std::size_t bytes);
  PinnedBlock(const PinnedBlock&) = delete;
  PinnedBlock& operator=(const PinnedBlock&) = delete;
  ~PinnedBlock();

  cl_mem buffer() const { return buffer_(); }
  char* data() const { return data_; }
  std::size_t bytes() const { return bytes_; }

 private:
  cl::CommandQueue queue_;
  cl::Buffer buffer_;
  char* data_ = nullptr;
  std::size_t bytes_;
};

/// Objects that are slow to create and that one call at a time borrows.
template <class T>
class ObjectPool {
 public:
  /// Borrows the first object that `fits`, or else one from `make`, until the pointer dies.
  template <class Fits, class Make>
  std::shared_ptr<T> borrow(const Fits& fits, const Make& make) {
    std::list<std::unique_ptr<T>> node;
    {
      const std::lock_guard lock(mutex_);
      for (auto item = items_.begin(); item != items_.end() && node.empty();) {
        const auto here = item++;
        if (fits(**here)) node.splice(node.end(), items_, here);
      }
    }
    if (node.empty()) node.push_back(make());
    T* const object = node.front().get();
    return {object, [this, node = std::move(node)](T*) mutable {
              const std::lock_guard lock(mutex_);
              items_.splice(items_.begin(), node);
            }};
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    items_.clear();
  }

 private:
  std::mutex mutex_;
  std::list<std::unique_ptr<T>> items_;
};

/// The pinned memory that callers hold as HostImages, which needs no staging.
class PinnedRanges {
 public:
  void add(const PinnedBlock& block);
  void remove(const PinnedBlock& block);
  bool contains(const void* address) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::uintptr_t, std::uintptr_t> start_by_end_;
};

}  // namespace clpix::detail

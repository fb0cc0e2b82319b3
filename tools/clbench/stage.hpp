// What a case runs on: a runtime with its queues, and the case's images.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "clbench/cases.hpp"
#include "clbench/results.hpp"

namespace clpix::bench {

/// A runtime, with a plain queue for wall time and a profiling queue for device time.
class Rig {
 public:
  /// Shares the context of `base`. `memory_limit` bounds the images of one case.
  Rig(const Runtime& base, const RuntimeOptions& options, std::uint64_t memory_limit);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  const Runtime& runtime() const { return runtime_; }
  const Queue& queue() const { return queue_; }
  std::uint64_t memory_limit() const { return memory_limit_; }

  /// Runs the job once, and adds up the device's time for each kernel.
  std::vector<KernelTime> profile(const Job& job);

 private:
  RuntimeOptions traced(RuntimeOptions options);

  bool tracing_ = false;
  std::vector<std::pair<std::string, Event>> launches_;
  Runtime runtime_;
  Queue queue_;
  Queue profiling_queue_;
  std::uint64_t memory_limit_;
};

/// An image in the memory that the case names. Only one of the views is set.
struct Operand {
  ImageView device;
  HostView host;

  bool on_device() const { return device.buffer() != nullptr; }
  const ViewShape& shape() const {
    return on_device() ? static_cast<const ViewShape&>(device) : host;
  }
};

std::uint64_t bytes_of(const ViewShape& shape);

/// Owns the images of one case. It throws an out_of_memory Error for those beyond the rig's limit.
class Stage {
 public:
  Stage(const Rig& rig, Case job);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  const Case& job() const { return job_; }
  const Queue& queue() const { return queue_; }
  /// The case's picture in ordinary memory. It must not be changed.
  const ConstHostView& picture() const { return picture_; }

  Operand input();
  Operand in_place();
  /// Starts as junk, so that an earlier result in the same memory cannot pass a check.
  Operand output(Size size, Format format);
  /// On the device, whatever the case's memory.
  ImageView device_image(Size size, Format format);
  ImageView device_copy(const ConstHostView& pixels);

  Pixels read(const Operand& operand, Rect part) const;

  const std::vector<Operand>& inputs() const { return inputs_; }
  const std::vector<Operand>& outputs() const { return outputs_; }
  std::uint64_t device_bytes() const { return device_bytes_; }

 private:
  Operand allocate(Size size, Format format);
  Operand copy_of_picture();

  Case job_;
  Queue queue_;
  std::uint64_t memory_limit_;
  std::uint64_t device_bytes_ = 0;
  Pixels whole_picture_;
  ConstHostView picture_;
  std::vector<std::shared_ptr<void>> owned_;
  std::vector<Operand> inputs_;
  std::vector<Operand> outputs_;
};

}  // namespace clpix::bench

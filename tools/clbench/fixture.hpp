// What a case runs on: a runtime with its queues, and the case's images.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "clbench/cases.hpp"
#include "clbench/pictures.hpp"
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
  /// Adds the name of each later launch to `kernels`, until that is null.
  void note_launches(std::set<std::string>* kernels) { noted_ = kernels; }

 private:
  RuntimeOptions traced(RuntimeOptions options);

  bool tracing_ = false;
  std::set<std::string>* noted_ = nullptr;
  std::mutex noting_;  // Work on host memory launches from several threads.
  std::vector<std::pair<std::string, Event>> launches_;
  Runtime runtime_;
  Queue queue_;
  Queue profiling_queue_;
  std::uint64_t memory_limit_;
};

/// Owns the images of one case. It throws an out_of_memory Error for those beyond the rig's limit.
class TimedFixture : public Fixture {
 public:
  TimedFixture(const Rig& rig, const Case& job, MakePicture make_picture = noise_picture);
  ~TimedFixture() override;

  ImageView device_copy(const ConstHostView& pixels) override;
  Pixels read(const Operand& operand, Rect part) const override;

  std::uint64_t device_bytes() const { return device_bytes_; }

 private:
  Operand make_input(const ConstHostView& pixels, bool is_written) override;
  /// Starts as junk, so that an earlier result in the same memory cannot pass a check.
  Operand make_output(Size size, Format format) override;
  ImageView device_image(Size size, Format format);
  Operand allocate(Size size, Format format);

  std::uint64_t memory_limit_;
  std::uint64_t device_bytes_ = 0;
  std::vector<std::shared_ptr<void>> owned_;
};

}  // namespace clpix::bench

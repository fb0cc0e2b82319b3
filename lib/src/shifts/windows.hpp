// The windows of a call of `shifts`, checked and in the form of jobs. Nothing here needs a device.
#pragma once

#include "clpix/shifts.hpp"
#include "match/run/job_list.hpp"

namespace clpix::detail {

/// Some windows, with no pixels yet.
struct WindowJobs {
  /// By size. Empty if they lie on a grid.
  std::vector<Job> table;
  Batch grid{};
  std::shared_ptr<const JobRuns> runs;
};

class Windows {
 public:
  /// Holds on to the options. Throws if they do not suit the image.
  Windows(const ViewShape& image, const ShiftOptions& options);

  std::size_t count() const { return count_; }
  Rect window(std::size_t index) const;
  /// Where its search is centred.
  Rect guessed(std::size_t index) const;

  /// `count` windows from `first` on.
  WindowJobs jobs(std::size_t first, std::size_t count, bool masked) const;
  /// These windows, numbered in this order, in the part of the image from `corner` on.
  WindowJobs jobs(const std::vector<std::size_t>& indices, Point corner, bool masked) const;

 private:
  Job job(std::size_t index, Point corner) const;

  const ShiftOptions& options_;
  Size grid_;
  std::size_t count_;
};

}  // namespace clpix::detail

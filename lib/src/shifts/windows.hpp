// The windows of a call of `shifts`, checked and in the form of jobs. Nothing here needs a device.
#pragma once

#include "clpix/shifts.hpp"
#include "match/run/job_list.hpp"
#include "shared/fit.h"

namespace clpix::detail {

/// Some windows, with no pixels yet.
struct WindowJobs {
  /// By size. Empty if they lie on a grid.
  std::vector<Job> table;
  Batch grid{};
  std::shared_ptr<const JobRuns> runs;
  Rect reach;  ///< Of all their searches.
};

class Windows {
 public:
  /// Holds on to the options. Throws if they do not suit the image.
  Windows(const ViewShape& image, const ShiftOptions& options);

  std::size_t count() const { return count_; }
  /// The grid's columns and rows, or empty for a list.
  Size grid() const { return grid_; }
  Size search() const { return search_; }
  Size step() const { return step_; }
  Rect window(std::size_t index) const;
  /// What the earlier field expects of each window. Empty if there is none.
  const std::vector<Motion>& expected() const { return expected_; }
  /// Where its search is centred.
  Rect guessed(std::size_t index) const;

  /// `count` windows from `first` on.
  WindowJobs jobs(std::size_t first, std::size_t count, bool masked) const;
  /// These windows, numbered in this order, in the part of the image from `corner` on.
  WindowJobs jobs(const std::vector<std::size_t>& indices, Point corner, bool masked) const;

 private:
  Job job(std::size_t index, Point corner) const;

  const ShiftOptions& options_;
  Size window_, search_, step_, grid_;
  std::size_t count_;
  std::vector<Motion> expected_;
};

}  // namespace clpix::detail

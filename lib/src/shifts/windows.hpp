// The windows of a call of `shifts`, checked and in the form of jobs. Nothing here needs a device.
#pragma once

#include "clpix/shifts.hpp"
#include "match/run/job_list.hpp"
#include "shared/fit.h"

namespace clpix::detail {

/// Some windows, with no pixels yet.
struct WindowJobs {
  int count() const { return runs->back().first + runs->back().count; }
  /// As JOB() gives it in a kernel.
  Job job(int number) const {
    if (!table.empty()) return table[number];
    Job made = grid.first;
    made.index = grid.start + number;
    const Point way{made.index % grid.across * grid.step, made.index / grid.across * grid.step};
    made.x += way.x;
    made.y += way.y;
    made.left += way.x;
    made.top += way.y;
    return made;
  }

  /// By size. Empty if they lie on a grid.
  std::vector<Job> table;
  Batch grid{};
  std::shared_ptr<const JobRuns> runs;
  Rect reach;  ///< Of all their searches.
};

/// The pixels that a job's search reads.
inline Rect region_of(const Job& job, Size search) {
  return {job.left, job.top, job.width + 2 * search.width, job.height + 2 * search.height};
}

/// There must be at least one. `masked` says that their windows may have holes.
WindowJobs listed(std::vector<Job> table, Size search, bool masked);

class Windows {
 public:
  /// Holds on to the options. Throws if they do not suit the image.
  Windows(const ViewShape& image, const ShiftOptions& options);

  std::size_t count() const { return count_; }
  /// The grid's columns and rows, or empty for a list.
  Size grid() const { return grid_; }
  Size search() const { return search_; }
  Size step() const { return step_; }
  Rect window(std::size_t index) const {
    if (!options_.windows.empty()) return options_.windows[index];
    const auto number = static_cast<int>(index);
    return {search_.width + number % grid_.width * step_.width,
            search_.height + number / grid_.width * step_.height, window_.width, window_.height};
  }
  Size size(std::size_t index) const {
    if (options_.windows.empty()) return window_;
    return {options_.windows[index].width, options_.windows[index].height};
  }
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

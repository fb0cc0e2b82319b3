// All jobs of a call, as the engines take them.
#pragma once

#include <list>

#include "match/engines/engine.hpp"
#include "match/plan/plan.hpp"

namespace clpix::detail {

struct JobList {
  JobBatch batch_of(const JobRun& run) const;

  std::shared_ptr<const JobRuns> runs;
  std::vector<TermImage> atlases;
  cl_mem table = nullptr;
  Batch grid{};  ///< Gives the jobs if there is no table.
  /// The runs know which templates have a mask that leaves any pixel out.
  bool masks_are_counted = false;
};

/// The job for a template of this size, with all its pixels selected.
Job make_job(int index, Point corner, Size size);
void set_selected_pixels(Job& job, std::uint64_t pixels);
/// Makes the bytes of the job's mask weights, of which 255 stands for `largest`.
void set_largest_weight(Job& job, double largest);
inline bool is_weighted(const Job& job) {
  return job.weight_factor != 0;
}

inline Size size_of(const Job& job) {
  return {job.width, job.height};
}

/// Sizes in one class differ by less than a factor of two on each axis.
std::pair<int, int> size_class(Size size);

/// Adds the next job to the last run if it has that size, mask and atlas, or else starts a run.
void append_job(JobRuns& runs, const Job& job, bool masked, int atlas);

/// What the engines keep of a Matcher's templates, for a few plans.
class KeptByPlan {
 public:
  /// By the first job of each pass.
  using ByPass = std::map<int, Kept>;

  /// Frames of several sizes may alternate, so what was kept for other plans stays while it takes
  /// no more than `room`.
  std::shared_ptr<ByPass> for_plan(const Plan& plan, std::size_t room);

 private:
  struct Entry {
    std::vector<int> form;
    std::size_t bytes;
    std::shared_ptr<ByPass> kept;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used first.
};

}  // namespace clpix::detail

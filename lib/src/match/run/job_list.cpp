#include "match/run/job_list.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/basics.hpp"

namespace clpix::detail {

JobBatch JobList::batch_of(const JobRun& run) const {
  JobBatch batch{run, grid, table, atlases.at(run.atlas)};
  batch.params.start += run.first;
  if (!run.shape.masked && masks_are_counted) batch.templates.mask = {};
  return batch;
}

Job make_job(int index, Point corner, Size size) {
  Job job{{}, corner.x, corner.y, size.width, size.height, 0, 0, 0, 0, index, 0, 0};
  set_selected_pixels(job, area(size));
  return job;
}

void set_selected_pixels(Job& job, std::uint64_t pixels) {
  job.pixels = static_cast<uint>(pixels);
  job.per_pixel = static_cast<float>(1 / static_cast<double>(pixels));
}

void set_largest_weight(Job& job, double largest) {
  int exponent = 0;
  const double unit = std::frexp(largest, &exponent) / largest_weight;
  job.weight_factor = static_cast<float>(2 * std::frexp(unit * unit, &job.weight_exponent));
  job.weight_exponent += 2 * exponent - 1;
}

std::pair<int, int> size_class(Size size) {
  return {log2_up(size.width), log2_up(size.height)};
}

void append_job(JobRuns& runs, const Job& job, bool masked, int atlas) {
  const int first = runs.empty() ? 0 : runs.back().first + runs.back().count;
  const JobRun next{
      {{job.width, job.height}, job.pixels, masked, is_weighted(job)}, job.pixels, atlas, first, 1};
  if (runs.empty() || runs.back().atlas != atlas || runs.back().shape.masked != masked ||
      runs.back().shape.size != next.shape.size) {
    runs.push_back(next);
  } else {
    extend(runs.back(), next);
  }
}

std::shared_ptr<KeptByPlan::ByPass> KeptByPlan::for_plan(const Plan& plan, std::size_t room) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const Entry& entry) { return entry.form == plan.kept_form; });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->kept;
  }
  std::size_t older = 0;
  entries_.remove_if([&](const Entry& entry) { return (older += entry.bytes) > room; });
  auto kept = std::make_shared<ByPass>();
  for (const Pass& pass : plan.passes) {
    if (pass.engine_plan->memory.kept != 0) kept->try_emplace(pass.batches[0].first);
  }
  entries_.push_front({plan.kept_form, plan.kept, kept});
  return kept;
}

}  // namespace clpix::detail

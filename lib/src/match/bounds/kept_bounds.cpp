#include "match/bounds/kept_bounds.hpp"

#include <cstring>

#include "input/host_pixels.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr int longest_pause = 15;

std::vector<float> fill_tables(Chain& chain, const SampleEncoding& samples, const JobList& list,
                               const std::vector<Job>& jobs, HostMemory& memory,
                               BoundTables& tables) {
  std::vector<float> rows;
  View atlas;
  int fetched = -1;
  for (const JobRun& run : *list.runs) {
    if (std::exchange(fetched, run.atlas) != run.atlas) {
      memory.free_after(0);
      const TermImage& on_device = list.atlases[run.atlas];
      atlas = memory.fetch_now(chain, {on_device.pixels, on_device.mask});
    }
    for (int i = run.first; i < run.first + run.count; ++i) {
      const Job& job = jobs[i];
      const Rect part{job.x, job.y, job.width, job.height};
      const View pattern{atlas.image.region(part),
                         run.shape.masked ? atlas.mask.region(part) : Surface{}};
      tables.jobs.push_back(make_table(samples, job, pattern, rows));
    }
  }
  tables.row_count = static_cast<cl_uint>(rows.size() / PHASES);
  for (const TemplateTable& table : tables.jobs) {
    rows.resize(rows.size() + sizeof(BoundJob) / sizeof(float));
    std::memcpy(&rows.back() + 1 - sizeof(BoundJob) / sizeof(float), &table.job, sizeof(BoundJob));
  }
  return rows;
}

}  // namespace

std::shared_ptr<const BoundTables> KeptBounds::tables(Chain& chain, const SampleEncoding& samples,
                                                      const JobList& list,
                                                      const std::vector<Job>& jobs, bool prepared) {
  const std::lock_guard lock(making_);
  if (tables_) return tables_;
  auto tables = std::make_shared<BoundTables>();
  HostMemory memory;
  if (!prepared) chain.wait_for_queue();
  // On a queue of the runtime's own, so that no caller waits behind another's events.
  RuntimeState& runtime = chain.runtime();
  const auto queue = runtime.borrow_queue();
  Chain own(runtime, *queue);
  std::vector<float> rows = fill_tables(own, samples, list, jobs, memory, *tables);
  if (!prepared) {
    tables->rows = chain.send(std::move(rows));
    return tables;
  }
  tables->owned = allocate(runtime.context(), runtime.device, rows.size() * sizeof(float));
  tables->rows = own.send(std::move(rows), tables->owned());
  own.wait();
  return tables_ = tables;
}

KeptBounds::Query KeptBounds::query_of(Size image, const FindOptions& options) {
  return {image.width, image.height, options.top, options.threshold, options.per_template};
}

bool KeptBounds::sits_out(Size image, const FindOptions& options) {
  const std::lock_guard lock(noting_);
  if (left_ == 0 || failed_ != query_of(image, options)) return false;
  --left_;
  return true;
}

void KeptBounds::note_outcome(Size image, const FindOptions& options, bool has_paid) {
  const std::lock_guard lock(noting_);
  const bool is_same = failed_ == query_of(image, options);
  if (has_paid && !is_same) return;
  failed_ = query_of(image, options);
  left_ = pause_ = has_paid ? 0 : std::min(is_same ? 2 * pause_ + 1 : 1, longest_pause);
}

}  // namespace clpix::detail

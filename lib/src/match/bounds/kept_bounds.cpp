#include "match/bounds/kept_bounds.hpp"

#include <cstring>

#include "input/host_pixels.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr int longest_pause = 15;
constexpr std::size_t most_pauses = 64;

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
  const auto append = [&](const auto& value) {
    const std::size_t end = rows.size();
    rows.resize(end + sizeof value / sizeof(float));
    std::memcpy(&rows[end], &value, sizeof value);
  };
  for (const TemplateTable& table : tables.jobs) append(table.job);
  constexpr std::size_t of_totals = sizeof(TemplateTable::totals) / sizeof(float);
  rows.resize(round_up(rows.size(), of_totals));
  tables.first_total = static_cast<int>(rows.size() / of_totals);
  for (const TemplateTable& table : tables.jobs) append(table.totals);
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
  const auto found = pauses_.find(query_of(image, options));
  if (found == pauses_.end() || found->second.left == 0) return false;
  --found->second.left;
  return true;
}

void KeptBounds::note_outcome(Size image, const FindOptions& options, bool has_paid) {
  const std::lock_guard lock(noting_);
  if (has_paid) {
    pauses_.erase(query_of(image, options));
    return;
  }
  if (pauses_.size() == most_pauses) pauses_.clear();
  Pause& pause = pauses_[query_of(image, options)];
  pause.left = pause.length = std::min(2 * pause.length + 1, longest_pause);
}

}  // namespace clpix::detail

#include "match/peaks/best_list.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/basics.hpp"

namespace clpix::detail {

BestList::BestList(Chain& chain, const Problem& problem, const Plan& plan,
                   const std::vector<Job>& jobs, const FindOptions& options)
    : chain_(chain),
      problem_(problem),
      jobs_(jobs),
      floor_(floor_of(options, problem.samples.method)) {
  for (const Pass& pass : plan.passes) {
    if (pass.engine_plan->gives_best)
      capacity_ = std::max<std::size_t>(
          {capacity_, 256,
           area({pass.engine_plan->blocking.jobs, pass.engine_plan->bests_per_job})});
  }
  if (capacity_ != 0) on_device_ = chain.scratch(capacity_ * sizeof(Best));
}

void BestList::aim(Step& step) {
  if (used_ + step.batch.count() * step.pass->engine_plan->bests_per_job > capacity_) end();
  if (slots_.empty()) {
    const PinnedBlock* block = chain_.host_visible(capacity_ * sizeof(Best));
    buffer_ = block != nullptr ? block->buffer() : on_device_;
  }
  step.target.bests = buffer_;
  step.target.first_best = static_cast<int>(used_);
}

void BestList::take(const Step& step) {
  const Point origin = step.pass->frame.origin;
  for (int i = 0; i < step.batch.run.count; ++i) {
    slots_.push_back({jobs_[step.batch.run.first + i].index,
                      {origin.x + step.windows.x, origin.y + step.windows.y},
                      step.pass->engine_plan->bests_per_job});
    used_ += slots_.back().records;
  }
  // A stream waits after each block, and the chain then lets go of host-visible memory.
  if (problem_.streams) end();
}

void BestList::end() {
  if (slots_.empty()) return;
  const std::vector<Best> bests = chain_.fetch<Best>(buffer_, std::exchange(used_, 0));
  auto first = bests.begin();
  for (const Slot& slot : slots_) {
    const Best best = *std::min_element(first, first + slot.records, comes_before);
    first += slot.records;
    if (best.key < floor_) continue;
    Record record{{slot.index, slot.origin.x + best.x, slot.origin.y + best.y}, 1, {}};
    const uint bits = bits_of_key(best.key, lower_is_better(problem_.samples.method));
    std::memcpy(&record.around[4], &bits, sizeof bits);
    rankings_->add(to_match(record, problem_.samples.method, false));
  }
  slots_.clear();
}

}  // namespace clpix::detail

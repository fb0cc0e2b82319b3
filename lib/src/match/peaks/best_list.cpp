#include "match/peaks/best_list.hpp"

#include <algorithm>
#include <cstring>

namespace clpix::detail {

BestList::BestList(Chain& chain, const Problem& problem, const Plan& plan,
                   const std::vector<Job>& jobs, const FindOptions& options)
    : chain_(chain),
      problem_(problem),
      jobs_(jobs),
      floor_(floor_of(options, problem.samples.method)) {
  for (const Stage& stage : plan.stages) {
    if (stage.offer->gives_best)
      capacity_ =
          std::max<std::size_t>({capacity_, 256, static_cast<std::size_t>(stage.offer->cut.jobs)});
  }
  if (capacity_ != 0) on_device_ = chain.scratch(capacity_ * sizeof(Best));
}

void BestList::aim(Step& step) {
  if (slots_.size() + step.batch.count() > capacity_) end();
  if (slots_.empty()) {
    const PinnedBlock* block = chain_.host_visible(capacity_ * sizeof(Best));
    buffer_ = block != nullptr ? block->buffer() : on_device_;
  }
  step.target.bests = buffer_;
  step.target.first_best = static_cast<int>(slots_.size());
}

void BestList::take(const Step& step) {
  for (int i = 0; i < step.batch.run.count; ++i) {
    slots_.push_back({jobs_[step.batch.run.first + i].index, {step.windows.x, step.windows.y}});
  }
  // A stream waits after each block, and the chain then lets go of host-visible memory.
  if (problem_.streams) end();
}

void BestList::end() {
  if (slots_.empty()) return;
  const std::vector<Best> bests = chain_.fetch<Best>(buffer_, slots_.size());
  for (std::size_t i = 0; i < bests.size(); ++i) {
    if (bests[i].key < floor_) continue;
    Record record{
        {slots_[i].index, slots_[i].origin.x + bests[i].x, slots_[i].origin.y + bests[i].y}, 1, {}};
    const uint bits = bits_of_key(bests[i].key, lower_is_better(problem_.samples.method));
    std::memcpy(&record.around[4], &bits, sizeof bits);
    rankings_->add(to_match(record, problem_.samples.method, false));
  }
  slots_.clear();
}

}  // namespace clpix::detail

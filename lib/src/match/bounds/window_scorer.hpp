// Exact scores for a list of windows. Their sums are laid out as small maps of the direct engine's,
// and its scorers take those, so the bits are the same.
#pragma once

#include "match/bounds/bound_plan.hpp"
#include "match/engines/sum_scorer.hpp"
#include "match/run/job_list.hpp"

namespace clpix::detail {

class WindowScorer : SumScorer {
 public:
  /// Takes its memory from the chain, for `room` windows at once.
  WindowScorer(Chain& chain, const Problem& problem, const JobList& list, std::size_t room);

  /// Sets the values of `windows`, which are in order of their jobs. `corner` is that of `part` in
  /// the image. Blocks.
  void score_windows(const TermImage& part, Point corner, std::vector<Window>& windows);

 private:
  using Iterator = std::vector<Window>::iterator;

  /// Scores some from `first` on, in one batch, and returns the first that is left.
  Iterator score_batch(const TermImage& part, Point corner, Iterator first, Iterator end);
  void enqueue_sums(const Block& block, const JobBatch& batch, const SumTarget& to) override;

  const Problem& whole_;
  const JobList& list_;
  std::size_t room_;
  cl_mem listed_, scores_;
  std::vector<ListedWindow> batch_;
};

}  // namespace clpix::detail

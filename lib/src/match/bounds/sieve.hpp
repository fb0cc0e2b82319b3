// The host's side of cl/match/bounds.cl: from a block of the image to the windows that may be hits.
#pragma once

#include "match/bounds/kept_bounds.hpp"
#include "match/bounds/window_scorer.hpp"

namespace clpix::detail {

/// Windows count from the block's corner.
class Sieve {
 public:
  /// Takes its memory from the chain, and holds on to all its arguments.
  Sieve(Chain& chain, const Problem& problem, const BoundPlan& plan, const BoundTables& tables);

  /// Bounds all windows of a block at the coarsest level. `part` is the pixels that they reach.
  void load(const TermImage& part, Size windows);

  /// For each job and tile, a window that is likely to be the best there. A list lasts until the
  /// next, and its values are least losses.
  WindowList seeds();

  using Limits = std::vector<std::optional<float>>;
  /// The windows whose loss may be at most their job's limit. It empties the limit of a job that
  /// has too many. Blocks.
  WindowList survivors(Limits& most_losses);

  /// Blocks, unless the list is of few survivors.
  std::vector<Window> fetch(const WindowList& list);
  /// Those that are windows of the block and have a value. A faulty device may return anything.
  std::vector<Window> checked(std::vector<Window> windows) const;

 private:
  void refine(Refining refining, cl_mem patches, cl_mem kept);
  /// Of the tallies, which the windows follow.
  std::size_t head_bytes() const { return sizeof(Tally) * (jobs_ + 1); }
  WindowList list_of(std::size_t count, std::vector<std::size_t> of_jobs) const;

  Chain& chain_;
  const SampleEncoding& samples_;
  const BoundPlan& plan_;
  const BoundTables& tables_;
  std::size_t jobs_;
  Bounding bounding_;
  cl_mem sums_, losses_, tallies_;
  std::array<cl_mem, 2> patches_;
  std::vector<char> fetched_;  // The start of `tallies_`.
};

}  // namespace clpix::detail

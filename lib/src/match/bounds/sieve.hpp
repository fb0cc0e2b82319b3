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

  /// Makes the tables for a block of windows. `part` is the pixels that they reach.
  void load(const TermImage& part, Size windows);
  /// Bounds them at the coarsest level. A CPU can take only the rows that a census needs.
  void bound(bool only_for_census = false);

  /// For each job and tile, a window that is likely to be the best there. Its value is its least
  /// loss. Blocks.
  std::vector<Window> seeds();

  using Limits = std::vector<std::optional<float>>;
  /// The windows whose loss may be at most their job's limit. It empties the limit of a job that
  /// has too many. The jobs that `skip` leave out the `skipped` tiles. The list lasts until the
  /// next, and its values are least losses. Blocks.
  WindowList survivors(Limits& most_losses, const Allowance& allowance,
                       const std::vector<bool>& skip = {}, const std::vector<bool>& skipped = {});

  /// For each job and tile, what survivors() and the scores would cost, in the unit of Prices. That
  /// is estimated from a sample of the patches. It empties the limit of a job that costs far too
  /// much. Blocks.
  std::vector<std::vector<double>> census(Limits& most_losses);
  /// The windows of the census's tiles, for a block with these windows.
  std::vector<Rect> tiles(Rect block) const;

  /// Blocks, unless the list is of few survivors.
  std::vector<Window> fetch(const WindowList& list);
  /// Those that are windows of the block and have a value. A faulty device may return anything.
  std::vector<Window> checked(std::vector<Window> windows) const;

 private:
  void refine(Refining refining, cl_mem patches, cl_mem kept, cl_mem tallies, cl_mem census);
  /// Runs all levels, and empties the limits of the jobs that exceed the allowance. Returns the
  /// tallies. `censuses` has one for each job, or none. Blocks.
  std::vector<Tally> run_levels(Limits& most_losses, const Allowance& allowance,
                                std::vector<Census> censuses);
  Census empty_census() const;
  /// Of the tallies, which the windows follow.
  std::size_t head_bytes() const { return sizeof(Tally) * (jobs_ + 1); }
  WindowList list_of(std::size_t count, std::vector<std::size_t> of_jobs) const;

  Chain& chain_;
  const Problem& problem_;
  const BoundPlan& plan_;
  const BoundTables& tables_;
  std::size_t jobs_;
  Bounding bounding_;
  cl_mem sums_, losses_, tallies_;
  std::array<cl_mem, 2> patches_;
  cl_mem censuses_ = nullptr;
  cl_int row_step_ = 1;        // Between the rows of patches that have been bounded.
  std::vector<char> fetched_;  // The start of `tallies_`.
};

}  // namespace clpix::detail

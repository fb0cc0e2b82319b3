// The host's side of cl/match/bounds.cl: from a block of the image to the windows that may be hits.
#pragma once

#include "match/bounds/bound_plan.hpp"
#include "match/bounds/kept_bounds.hpp"

namespace clpix::detail {

/// Windows count from the block's corner.
class Sieve {
 public:
  /// Takes its memory from the chain, and holds on to all its arguments.
  Sieve(Chain& chain, const Problem& problem, const BoundPlan& plan, const BoundTables& tables);

  /// Bounds all windows of a block at the coarsest level. `part` is the pixels that they reach.
  void load(const TermImage& part, Size windows);

  /// For each job and tile, a window that is likely to be the best there. Blocks.
  std::vector<Window> seeds();

  using Limits = std::vector<std::optional<float>>;
  /// The windows whose loss may be at most their job's limit. It empties the limit of a job that
  /// has too many, and lists none of a job with no limit. Blocks.
  std::vector<Window> survivors(Limits& most_losses);

 private:
  void refine(Refining refining, cl_mem patches, cl_mem kept, cl_mem seeds);
  bool is_in_block(const Window& window) const;

  Chain& chain_;
  const SampleEncoding& samples_;
  const BoundPlan& plan_;
  const BoundTables& tables_;
  std::size_t jobs_;
  Bounding bounding_;
  cl_mem sums_, losses_, tallies_;
  std::array<cl_mem, 2> patches_;
};

}  // namespace clpix::detail

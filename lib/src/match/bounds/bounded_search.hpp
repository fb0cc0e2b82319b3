// A search that scores only the windows that a bound cannot rule out.
#pragma once

#include "match/bounds/areas.hpp"

namespace clpix::detail {

/// What is known of some windows, and what is left for the exhaustive search.
struct Sifted {
  /// Whether each ranking with a bar has `top` hits that reach it.
  bool is_enough_for(const std::vector<Match>& hits, const FindOptions& options,
                     Method method) const;

  /// Those windows that may be hits, as that search would list them.
  std::vector<Match> candidates;
  Leftovers left;
  /// Of each ranking. Where one is set, its candidates are complete only from that score on.
  std::vector<std::optional<float>> bars;
};

/// Whether sift() would try the bounds, and may gain enough to repay a thread that waits for them.
bool repays_a_thread(Chain& chain, const Problem& problem, const TemplateSet& templates,
                     const FindOptions& options);

/// Empty if all jobs are left. It blocks, and returns its scratch memory.
std::optional<Sifted> sift(Chain& chain, const Problem& problem, const TemplateSet& templates,
                           const Scene& scene, const std::optional<CoverSplit>& split,
                           const FindOptions& options, const Progress& progress);

}  // namespace clpix::detail

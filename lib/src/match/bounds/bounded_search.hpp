// A search that scores only the windows that a bound cannot rule out.
#pragma once

#include "match/run/source.hpp"
#include "match/run/templates.hpp"

namespace clpix::detail {

/// What is known of some jobs, and what is left for the exhaustive search.
struct Sifted {
  /// Those windows of the other jobs that may be hits, as that search would list them.
  std::vector<Match> candidates;
  std::vector<int> left;  ///< Jobs, in order.
  /// If set, the candidates are complete only from this score on. That is enough if `top` hits
  /// reach it. Rankings of single templates have been checked already.
  std::optional<float> bar;
};

/// Whether sift() would try the bounds, and may gain enough to repay a thread that waits for them.
bool repays_a_thread(Chain& chain, const Problem& problem, const TemplateSet& templates,
                     const FindOptions& options);

/// Empty if all jobs are left. It blocks, and returns its scratch memory.
std::optional<Sifted> sift(Chain& chain, const Problem& problem, const TemplateSet& templates,
                           const Scene& scene, const FindOptions& options,
                           const Progress& progress);

}  // namespace clpix::detail

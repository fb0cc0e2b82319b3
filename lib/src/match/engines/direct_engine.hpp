// The direct engine: plain sums of products, for small templates and few windows. Each term of the
// image and of the templates is first unpacked as a plane of ints.
#pragma once

#include "match/engines/sum_scorer.hpp"

namespace clpix::detail {

struct DirectEnginePlan : SumEnginePlan {
  std::unique_ptr<Scorer> start(const ScorerSetup& setup) const override;

  Size piece;  ///< The most of a template that one launch takes.
  std::size_t terms_bytes = 0;
  std::size_t columns_bytes = 0;
  std::size_t weights_bytes = 0;
};

}  // namespace clpix::detail

// Finding the best windows while the scores stay on the device.
#pragma once

#include "match/scorer.hpp"

namespace clpix::detail {

std::vector<Match> search(Chain& chain, Scorer& scorer, const TemplateSet& templates,
                          const Problem& problem, const Plan& plan, const FindOptions& options,
                          const Progress& progress);

}  // namespace clpix::detail

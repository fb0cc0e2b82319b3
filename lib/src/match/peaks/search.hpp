// Finding the best windows while the scores stay on the device.
#pragma once

#include "match/run/pipeline.hpp"
#include "match/run/templates.hpp"

namespace clpix::detail {

std::vector<Match> search(Chain& chain, const Problem& problem, const TemplateSet& templates,
                          const Scene& scene, const FindOptions& options, const Progress& progress);

}  // namespace clpix::detail

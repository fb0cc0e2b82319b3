// Finding the best windows while the scores stay on the device.
#pragma once

#include "match/peaks/difference.hpp"
#include "match/run/pipeline.hpp"
#include "match/run/templates.hpp"

namespace clpix::detail {

std::vector<Match> search(Chain& chain, const Problem& problem, const TemplateSet& templates,
                          const Scene& scene, const FindOptions& options, const Progress& progress,
                          const DifferenceLimit& limit = {});

}  // namespace clpix::detail

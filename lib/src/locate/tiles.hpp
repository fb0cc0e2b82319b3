// Taking an image of any size through the search, in tiles whose pyramids keep to the budget.
#pragma once

#include "locate/part.hpp"

namespace clpix::detail {

/// The poses that reach the threshold. A part may have several. Blocks.
std::vector<Pose> find_poses(Chain& chain, const PartSet& set, const Scene& scene, Size size,
                             double threshold, const Progress& progress);

}  // namespace clpix::detail

// Locating in an image of any size.
#pragma once

#include "input/host_pixels.hpp"
#include "locate/part.hpp"

namespace clpix::detail {

/// What one call asks of a part.
struct PartQuery {
  std::vector<Interval> angles;  ///< In degrees. With none, the part is not sought.
  double threshold;
};

/// Every pose that reaches its part's threshold, in no order and with repeats. The scene is
/// this `region` of the image that poses refer to. Blocks.
std::vector<Pose> find_poses(Chain& chain, const PartSet& set,
                             const std::vector<PartQuery>& queries, const Scene& scene, Rect region,
                             const Progress& progress, HostMemory& memory);

}  // namespace clpix::detail

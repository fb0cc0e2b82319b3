// Which windows meet pixels that do not count. Scoring those takes up to six correlations instead
// of one, so the others are spared it.
#pragma once

#include "shifts/windows.hpp"

namespace clpix::detail {

struct NearHoles {
  /// The jobs whose window or search may meet a hole or the image's edge, in their order.
  std::optional<std::vector<Job>> jobs;
  double share = 1;  ///< Roughly, of their pixels that do not count.
};

/// Lists no jobs if there are more than `most`. Blocks.
NearHoles jobs_near_holes(Chain& chain, const WindowJobs& jobs, Size search, const TermImage& first,
                          const TermImage& second, std::size_t most);

}  // namespace clpix::detail

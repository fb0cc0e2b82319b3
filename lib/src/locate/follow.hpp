// From the search's peaks to scored poses: the host's side of cl/locate/follow.cl.
#pragma once

#include "locate/search.hpp"

namespace clpix::detail {

/// Takes the candidates down the levels, all at once on each. Returns those that reach the
/// threshold and the least cover at full resolution. Blocks.
std::vector<PoseCandidate> follow(Chain& chain, const SearchContext& context,
                                  std::vector<PoseCandidate> candidates);

}  // namespace clpix::detail

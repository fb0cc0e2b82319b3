// From the search's peaks to scored poses: the host's side of cl/locate/follow.cl.
#pragma once

#include "locate/search.hpp"

namespace clpix::detail {

/// Takes the candidates down the levels, all at once on each. Leaves those that reach the threshold
/// and the least cover at full resolution. Blocks.
void follow(Chain& chain, const SearchContext& context, std::vector<Candidates>& all);

}  // namespace clpix::detail

// From the search's peaks to scored poses: the host's side of cl/locate/follow.cl.
#pragma once

#include "locate/search.hpp"

namespace clpix::detail {

/// Takes the leads down the rungs, all at once on each. Returns those that reach the threshold and
/// the least cover at full resolution. Blocks.
std::vector<Lead> follow(Chain& chain, const Hunt& hunt, std::vector<Lead> leads);

}  // namespace clpix::detail

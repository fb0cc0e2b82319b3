#pragma once

#include "clpix/lbp.hpp"
#include "runtime/chain.hpp"

namespace clpix::detail {

/// The views have been checked.
void enqueue_lbp(Chain& chain, const ImageView& source, const ImageView& codes,
                 const LbpPattern& pattern);

}  // namespace clpix::detail

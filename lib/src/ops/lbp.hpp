#pragma once

#include "clpix/lbp.hpp"
#include "runtime/chain.hpp"

namespace clpix::detail {

/// How many of `count` rows or pictures, of `bytes` of scratch memory each, to take at a time.
int fitting(const Chain& chain, std::size_t bytes, int count);

/// The views have been checked.
void enqueue_lbp(Chain& chain, const ImageView& source, const ImageView& codes,
                 const LbpPattern& pattern);

}  // namespace clpix::detail

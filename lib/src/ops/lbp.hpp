#pragma once

#include "clpix/lbp.hpp"
#include "runtime/chain.hpp"

namespace clpix::detail {

/// How many of `count` rows or pictures, of `bytes` of scratch memory each, to take at a time.
int fitting(const Chain& chain, std::size_t bytes, int count);

/// Throws unless the stack divides evenly.
Size picture_size(Size stack, int pictures);

/// The views have been checked. They hold pictures of `height` rows each.
void enqueue_lbp(Chain& chain, const ImageView& source, const ImageView& codes, int height,
                 const LbpPattern& pattern);

}  // namespace clpix::detail

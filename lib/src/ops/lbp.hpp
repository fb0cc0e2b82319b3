#pragma once

#include "clpix/lbp.hpp"
#include "input/host_pixels.hpp"

namespace clpix::detail {

/// How many of `count` rows or pictures, of `bytes` of scratch memory each, to take at a time.
int fitting(const Chain& chain, std::size_t bytes, int count);

/// The rows and columns around a pixel that its code depends on.
int reach_of(const LbpPattern& pattern);

/// A view of one frame, in which those of `view` lie one below the other. Its mask is the view's.
View as_stack(const View& view);

/// The pixels of a stack on the host, in a type that a device takes. Whole numbers stay whole where
/// they can, since those are interpolated exactly.
Surface narrowed_for(const LbpPattern& pattern, const View& stack, HostMemory& memory);

/// Throws unless the stack divides evenly.
Size picture_size(Size stack, int pictures);

/// The views have been checked. They hold pictures of `height` rows each.
void enqueue_lbp(Chain& chain, const ImageView& source, const ImageView& codes, int height,
                 const LbpPattern& pattern);

}  // namespace clpix::detail

// Colour to gray.
#pragma once

#include "clpix/runtime.hpp"
#include "clpix/view.hpp"

namespace clpix {

/// From three or four channels to one of the same element type and size; alpha is ignored.
/// Integers: (9798 R + 19235 G + 3735 B + 16384) >> 15. Floats: (0.299 R + 0.587 G) + 0.114 B,
/// each step rounded. The views must not overlap. Does not block.
CLPIX_API Event grayscale(const Queue& queue, const ImageView& source, const ImageView& destination,
                          const WaitList& wait = {});

/// The same from host to host, with transfers and work overlapped. Blocks.
CLPIX_API void grayscale(const Queue& queue, const ConstHostView& source,
                         const HostView& destination, const WaitList& wait = {});

}  // namespace clpix

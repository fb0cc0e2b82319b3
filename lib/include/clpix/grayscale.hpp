// Colour to gray.
#pragma once

#include "clpix/runtime.hpp"
#include "clpix/view.hpp"

namespace clpix {

/// From three or four channels to one of the same element type and size; alpha is ignored.
/// Integers: (9798 R + 19235 G + 3735 B + 16384) >> 15. Floats: (0.299 R + 0.587 G) + 0.114 B,
/// each step rounded; wide types give f32. The views lie on one side and must not overlap. On the
/// host the call blocks.
CLPIX_API Event grayscale(const Queue& queue, const View& source, const Target& destination,
                          const WaitList& wait = {});

}  // namespace clpix

// Warping by the sampler's definition, one pixel at a time.
#pragma once

#include "clpix/warp.hpp"
#include "reference/pixels.hpp"

namespace clpix::reference {

/// Empty if `actual` is what warp() should give, to within rounding; else the first difference. A
/// `mask` may be empty. Of a large result it takes about `most_pixels`.
std::string warp_fault(const ConstHostView& actual, const ConstHostView& source,
                       const ConstHostView& mask, const Matrix& matrix, double outside,
                       std::size_t most_pixels = 20'000);

}  // namespace clpix::reference

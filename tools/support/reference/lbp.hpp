// Local binary patterns and their histograms, one pixel at a time.
#pragma once

#include <vector>

#include "clpix/lbp.hpp"
#include "reference/pixels.hpp"

namespace clpix::reference {

Pixels lbp(const ConstHostView& image, const LbpPattern& pattern = {});

/// Only the codes of `part`, as an image of its size.
Pixels lbp(const ConstHostView& image, const LbpPattern& pattern, Rect part);

Pixels lbp_stack(const ConstHostView& stack, int pictures, const LbpPattern& pattern);

/// Any mask must be on the host.
std::vector<double> histogram(const ConstHostView& codes, const LbpPattern& pattern,
                              const HistogramOptions& options = {});

}  // namespace clpix::reference

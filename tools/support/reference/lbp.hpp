// Local binary patterns and their histograms, one pixel at a time.
#pragma once

#include <vector>

#include "clpix/lbp.hpp"
#include "reference/pixels.hpp"

namespace clpix::reference {

Pixels lbp(const ConstHostView& image, const LbpPattern& pattern = {});

/// Only the codes of `part`, as an image of its size.
Pixels lbp(const ConstHostView& image, const LbpPattern& pattern, Rect part);

/// For the mapping `var`. Empty if each standard deviation is right to 1e-5 of the spread of the
/// pixels that the samples touch; else the first fault in words.
std::string check_variances(const ConstHostView& variances, const ConstHostView& image,
                            const LbpPattern& pattern);

Pixels lbp_stack(const ConstHostView& stack, int pictures, const LbpPattern& pattern);

/// Any mask must be on the host.
std::vector<double> histogram(const ConstHostView& codes, const LbpPattern& pattern,
                              const HistogramOptions& options = {});

}  // namespace clpix::reference

// Starts for a field that turns or moves too far for any window's own search.
#pragma once

#include "shifts/fitter.hpp"

namespace clpix::detail {

/// Locates a few of the `candidates`, windows whose pixels all count, in the second image. Each
/// that is found gives the requests for its best poses, one after the other. Blocks.
std::vector<FitRequest> locate_seeds(const Queue& queue, const FieldInput& input,
                                     const std::vector<std::uint32_t>& candidates);

}  // namespace clpix::detail

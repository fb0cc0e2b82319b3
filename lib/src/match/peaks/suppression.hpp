// Dropping hits that overlap better ones. Nothing here needs a device.
#pragma once

#include <vector>

#include "clpix/match.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {

/// Takes candidates, best first, and drops each that overlaps a kept one too much, until it has
/// `options.top`. `sizes` are the templates'. Returns the number of pairs that it compared.
std::size_t suppress(std::vector<Match>& sorted, const std::vector<Size>& sizes,
                     const FindOptions& options, Pacer& pacer);

}  // namespace clpix::detail

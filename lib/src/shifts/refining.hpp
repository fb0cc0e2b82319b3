// From each window's own peak to a field whose `ok` can be trusted.
#pragma once

#include "shifts/fitter.hpp"

namespace clpix::detail {

/// `field` comes with whole pixels, and with its rivals marked. `queue` is the chain's. Blocks.
void refine_field(Chain& chain, const Queue& queue, const FieldInput& input,
                  std::vector<Shift>& field);

}  // namespace clpix::detail

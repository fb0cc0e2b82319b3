// From each window's own peak to a field whose `ok` can be trusted.
#pragma once

#include "shifts/fitter.hpp"

namespace clpix::detail {

/// `shifts` come with whole pixels, and with their rivals marked. `queue` is the chain's. Blocks.
void refine_field(Chain& chain, const Queue& queue, const FieldInput& input,
                  std::vector<Shift>& shifts);

}  // namespace clpix::detail

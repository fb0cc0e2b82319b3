#pragma once

#include "runtime/chain.hpp"

namespace clpix::detail {

/// Copies the surfaces, which have its format, into `atlas`, each below the last. Host memory is in
/// use until the chain's next wait.
void gather(Chain& chain, const std::vector<Surface>& surfaces, const ImageView& atlas);

}  // namespace clpix::detail

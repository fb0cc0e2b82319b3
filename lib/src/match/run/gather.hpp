#pragma once

#include "runtime/chain.hpp"

namespace clpix::detail {

/// Copies the views, which have its format, into `atlas`, each below the last.
void gather(Chain& chain, const std::vector<ImageView>& views, const ImageView& atlas);
/// The host memory is in use until the chain's next wait.
void gather(Chain& chain, const std::vector<ConstHostView>& views, const ImageView& atlas);

}  // namespace clpix::detail

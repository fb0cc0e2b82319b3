#pragma once

#include "core/chain.hpp"

namespace clpix::detail {

/// The views have been checked.
void enqueue_grayscale(Chain& chain, const ImageView& source, const ImageView& destination);

}  // namespace clpix::detail

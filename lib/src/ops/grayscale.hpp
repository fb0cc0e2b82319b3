#pragma once

#include "runtime/chain.hpp"

namespace clpix::detail {

inline bool has_blue_first(Format format) {
  return layout_of(format) == Layout::bgr || layout_of(format) == Layout::bgra;
}

/// The views have been checked.
void enqueue_grayscale(Chain& chain, const ImageView& source, const ImageView& destination);

}  // namespace clpix::detail

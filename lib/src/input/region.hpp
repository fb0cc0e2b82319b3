// The part of an image that a search is asked to keep to.
#pragma once

#include <optional>

#include "clpix/view.hpp"

namespace clpix::detail {

/// Throws if it is empty.
void check_region(const std::optional<Rect>& region);

/// A checked view of one frame, with its mask, cut to as much of the region as lies in it. Throws
/// if none does.
View cut_to(const View& view, const std::optional<Rect>& region);

/// Where the first pixel of that cut lies in the whole image.
Point corner_of_cut(const std::optional<Rect>& region);

}  // namespace clpix::detail

// Displacement fields from maps on the host, and pictures whose shift is known.
#pragma once

#include <functional>

#include "clpix/shifts.hpp"
#include "reference/match.hpp"

namespace clpix::reference {

/// The options' list, or their grid.
std::vector<Rect> windows_of(Size image, const ShiftOptions& options);

struct ImagePair {
  ConstHostView first, second;
  ConstHostView first_mask = {}, second_mask = {};
};

/// The mask of a window's pixels that count in the first image.
Pixels counted_in(const ImagePair& images, Rect window, const ShiftOptions& options);

/// One window's Shift in whole pixels. `score_at` gives its score and cover at a corner in the
/// second image, the first NaN if the cover is too small.
Shift whole_shift(const ImagePair& images, Rect window, Point guess, const ShiftOptions& options,
                  const std::function<std::pair<float, float>(Point)>& score_at);

/// The same by brute force, whose scores may differ in their last bits.
Shift whole_shift(const ImagePair& images, Rect window, Point guess, const ShiftOptions& options);

/// Empty if both are the same, with scores and covers within `tolerance`, relatively.
std::string difference(const Shift& actual, const Shift& expected, double tolerance = 0);
std::string describe(const Shift& shift);

/// Bright round particles of this diameter on black, as in a picture of a flow, moved by (dx, dy).
Pixels particles(Size size, Format format, double diameter, double dx = 0, double dy = 0);

}  // namespace clpix::reference

// Shifting, turning and scaling a picture.
#pragma once

#include <array>
#include <optional>

#include "clpix/runtime.hpp"
#include "clpix/view.hpp"

namespace clpix {

/// A 2x3 matrix, row by row. It takes (x, y) to (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]).
using Matrix = std::array<double, 6>;

/// With a Registration's dx and dy, warp() lays the second picture over the first.
constexpr Matrix translation(double dx, double dy) {
  return {1, 0, dx, 0, 1, dy};
}

struct WarpOptions {
  /// Where the nearest pixel lies outside the source, is masked out or is nodata. Integers take it
  /// rounded and saturated, and not NaN.
  double outside = 0;
  std::optional<double> nodata = {};
};

/// Gives each pixel of the destination the source's value at the place that `matrix` takes it to.
/// Places count from pixels' centres. Values between pixels follow a cubic spline over 6x6 of them,
/// or 2x2 near one that does not count; a whole place is copied exactly. Shrinking does not blur
/// first.
///
/// The images may differ in size. They have one format, but a wide source gives f32. They lie on
/// one side and must not overlap. On the host the call blocks.
CLPIX_API Event warp(const Queue& queue, const View& source, const Target& destination,
                     const Matrix& matrix, const WarpOptions& options = {},
                     const WaitList& wait = {});

}  // namespace clpix

// The shapes of parts, and the choice among poses that overlap.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "locate/content.hpp"

namespace clpix::detail {

constexpr double radians_per_degree = 3.14159265358979323846 / 180;

/// A convex polygon, clockwise as seen.
using Outline = std::vector<Position>;

/// The convex hull of the pixels that `is_in` chooses, from the template's centre.
Outline outline_of(const HostLevel& level, const std::function<bool(int x, int y)>& is_in);

/// For each row, the first and the last pixel inside an outline that outline_of() gave.
std::vector<cl_int2> rows_within(const Outline& outline, const HostLevel& level);

/// The selected pixels of a template. Places count from its top-left corner, in its sides.
class Shape {
 public:
  explicit Shape(const HostLevel& level);

  bool holds(Position place) const;
  /// Some of the pixels, evenly spread.
  const std::vector<Position>& sample() const { return sample_; }
  /// Of all the template's pixels.
  double share() const { return share_; }

 private:
  Size size_;
  std::vector<bool> selected_;
  std::vector<Position> sample_;
  double share_;
};

/// `angle` is in radians.
Outline posed(Outline outline, Position centre, double angle, double scale);

}  // namespace clpix::detail

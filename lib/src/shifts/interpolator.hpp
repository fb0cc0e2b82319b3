// A field's motion at any place, for filling its outliers and for guessing the next field.
#pragma once

#include "clpix/shifts.hpp"
#include "shared/fit.h"
#include "shifts/nearest.hpp"

namespace clpix::detail {

/// The motion that this one implies (x, y) further on.
inline Motion carried(Motion motion, float x, float y) {
  motion.dx += motion.dudx * x + motion.dudy * y;
  motion.dy += motion.dvdx * x + motion.dvdy * y;
  return motion;
}

class Interpolator {
 public:
  /// Keeps the shifts that are ok or filled, and finite.
  explicit Interpolator(const std::vector<Shift>& field);
  Interpolator(std::vector<Position> places, std::vector<Motion> motions)
      : places_(std::move(places)), motions_(std::move(motions)), tree_(places_) {}

  bool is_empty() const { return motions_.empty(); }
  /// The median of what the nearest shifts imply. There must be one.
  Motion at(Position place) const;

 private:
  std::vector<Position> places_;
  std::vector<Motion> motions_;
  PointTree tree_{{}};
};

}  // namespace clpix::detail

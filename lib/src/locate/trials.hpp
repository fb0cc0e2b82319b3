// The angles and scales that the coarse search tries.
#pragma once

#include "locate/part.hpp"

namespace clpix::detail {

struct Trials {
  std::vector<double> angles;  ///< In radians.
  std::vector<double> scales;
  double misfit = 0;  ///< What the gaps between them add to that of the LevelPlan.
};

/// `angles` are in degrees. Throws if there would be too many.
Trials plan_trials(const OctavePlan& octave, Interval angles, const LocatorOptions& options);

/// The angles that lie in both ranges, in the first one's numbers. They may form two ranges, or
/// none.
std::vector<Interval> common_angles(Interval first, Interval second);

inline bool is_full_turn(Interval angles) {
  return angles.high - angles.low >= 360;
}

}  // namespace clpix::detail

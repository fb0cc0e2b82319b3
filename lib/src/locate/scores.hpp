// What the host knows of the scores that the kernels of cl/locate maximise.
#pragma once

#include "locate/part.hpp"

namespace clpix::detail {

/// What a part scores on a level at least, if it reaches `threshold` in the end.
double least_on_level(const PartSet& set, const LevelPlan& plan, double threshold);

/// Leaves a plan by signs as many of its patches as tell a part from chance at this threshold.
/// False if it has too few.
bool choose_patches(OctavePlan& plan, double threshold);

/// A score as a Pose has it: 1 if only rounding keeps it from that.
float final_score(double score);

/// A pose's gray score, from the GRAY_SUMS totals of each channel. NaN if it has none.
double gray_score(const std::vector<double>& totals);

}  // namespace clpix::detail

// What the search and the way down need to know of the score that they maximise.
#pragma once

#include "locate/pyramid.hpp"

namespace clpix::detail {

struct LevelPlan;

/// The host's side of a score. The device's side is a file such as cl/locate/gray.cl.
struct Score {
  /// The programs of cl/locate/search.cl and follow.cl, built with this score.
  const Recipe& search;
  const Recipe& follow;
  std::size_t tap_bytes;
  std::size_t pose_sums;  ///< That `score_poses` writes for a strip of one channel.
  /// What a part scores on a level at least, if it reaches `threshold` in the end.
  double (*least_on_level)(const LevelPlan& plan, double threshold);
  /// A pose's score, from the `pose_sums` totals of each channel. NaN if it has none.
  float (*from_sums)(const std::vector<double>& totals);
};

/// The zero-mean normalised correlation of intensities.
extern const Score gray_score;

}  // namespace clpix::detail

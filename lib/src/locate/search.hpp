// The coarse searches of a tile, from its pyramid to their peaks.
#pragma once

#include <map>

#include "locate/trials.hpp"

namespace clpix::detail {

/// A pose that may be a part's, in the pixels of the tile's level 0.
struct PoseCandidate {
  double x = 0;
  double y = 0;
  double angle = 0;  ///< In radians.
  double scale = 1;
  float score = 0;
  float cover = 1;
  std::array<float, 4> means = {};
  float gain = 0;      ///< As in a Candidate.
  float seen = 1;      ///< The cover of the part's core.
  double stretch = 0;  ///< As in cl/shared/warp.h.
  double shear = 0;
};

/// What a call asks of one octave of one part.
struct OctaveSearch {
  const Part& part;
  OctavePlan octave;  ///< The misfit of its search includes that of the trials.
  Interval angles;    ///< In degrees.
  Trials trials;
  double threshold;
};

/// What one search has found: its peaks at first, and the poses that each step leaves of them.
struct Candidates {
  const OctaveSearch* search;
  /// There may be very many peaks, so each becomes a pose only when it is asked for. They come in
  /// no fixed order.
  std::size_t peaks;
  std::function<PoseCandidate(std::size_t)> peak;
  std::vector<PoseCandidate> poses = {};

  std::size_t size() const { return peaks + poses.size(); }
  PoseCandidate operator[](std::size_t i) const { return peaks != 0 ? peak(i) : poses[i]; }
};

/// What a search reads of the image: a level, or something that is derived from it.
using Features = std::tuple<int, Measure, Polarity>;

inline Features features_of(const LevelPlan& plan) {
  return {plan.image_level, plan.measure, plan.polarity};
}

/// The searches in one tile. They go through each step together, so that they share their waits.
struct SearchContext {
  const PartSet& set;
  const std::vector<OctaveSearch>& searches;
  const Pyramid& image;
  const std::map<Features, Level>& features;
  std::size_t budget;  ///< What those leave.
};

/// How far, in the search level's pixels, a part's pixels may lie from its centre.
int search_reach(const Part& part, const OctavePlan& octave);

/// Searches the centres in `area`, which is in level 0's pixels. Now and then it hands over some
/// peaks, and the share of the work that is done. Blocks.
void search(Chain& chain, const SearchContext& context, Rect area,
            const std::function<void(std::vector<Candidates>, double done)>& take);

}  // namespace clpix::detail

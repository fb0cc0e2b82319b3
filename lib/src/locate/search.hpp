// The coarse search of one octave: the host's side of cl/locate/search.cl.
#pragma once

#include "locate/part.hpp"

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

/// The search of one octave in one tile.
struct SearchContext {
  const PartSet& set;
  const Part& part;
  const OctavePlan& octave;
  const Pyramid& image;
  const Level& searched;  ///< The search's level of it, or that level's directions.
  Interval angles;        ///< In degrees.
  double threshold;
  std::size_t budget;  ///< What the pyramid leaves.
};

/// How far, in the search level's pixels, a part's pixels may lie from its centre.
int search_reach(const Part& part, const OctavePlan& octave);

/// Searches the centres in `area`, which is in level 0's pixels. After each block it hands over the
/// peaks, and the share of the search that is done. Blocks.
void search(Chain& chain, const SearchContext& context, Rect area,
            const std::function<void(std::vector<PoseCandidate>, double done)>& take);

}  // namespace clpix::detail

// A template's edges on each level of its pyramid, for the shape method.
#pragma once

#include "locate/shapes.hpp"

namespace clpix::detail {

/// A pixel whose gradient is steeper than those of its neighbours across the edge.
struct EdgePoint {
  int x, y;
  int channel;  ///< The one with the steepest gradient.
  float across, down, steepness;
};

class EdgeLevel {
 public:
  explicit EdgeLevel(const HostLevel& finest);
  /// The next coarser level. It takes what lies beyond the template's rim to continue the rim.
  EdgeLevel shrunk() const;

  /// NaN where the template has no pixel.
  const HostLevel& pixels() const { return selected_; }
  std::size_t edge_count() const { return edges_.size(); }
  /// The gradient of the stronger edges.
  float steepness() const { return steepness_; }

  /// The share of the edges' weight that lies on pixels which count in `coarse`, so many levels up.
  double share_on(const HostLevel& coarse, int levels_up) const;

  /// The gradient of all its edges, as they weigh in a score.
  double mean_steepness() const;

  /// The planes of a list of up to `most` edge points, evenly spread, as in cl/shared/locate.h.
  /// Shrinking favours the outline, which depends on the ground. So the edges near it weigh no more
  /// than they do on the level that is `scored`.
  std::vector<float> choose_points(std::size_t most, const EdgeLevel& scored) const;

 private:
  EdgeLevel(HostLevel selected, const HostLevel& values, int level, float noise);
  void find_edges();
  std::vector<EdgePoint> thinned(std::size_t most) const;
  /// They add up to 1.
  std::vector<double> weights_of(const std::vector<EdgePoint>& edges) const;
  /// Whether the edge lies within `reach` pixels of level 0 from the hull of all the edges, or
  /// from a rim that the mask may have left around the part.
  bool is_outer(const EdgePoint& edge, double reach) const;
  /// Fills in a point's record from EDGE_STEP_X on. False if its patch says nothing.
  bool describe_patch(const EdgePoint& edge, std::array<float, EDGE_PLANES>& record) const;

  HostLevel selected_;
  HostLevel continued_;  ///< With a few pixels more all round.
  int level_;
  float noise_;  ///< The standard deviation of the pixels' noise.
  std::vector<EdgePoint> edges_;
  float steepness_ = 0;
  Outline hull_;  ///< Of the edges.
};

}  // namespace clpix::detail

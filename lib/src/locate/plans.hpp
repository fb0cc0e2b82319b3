// The way down the pyramid that a template's content allows, by each method.
#pragma once

#include "locate/part.hpp"

namespace clpix::detail {

/// The scales near 2^number.
struct Octave {
  int number;
  Interval scales;
};

/// What a plan is made from.
struct PlanInput {
  Chain& chain;
  const Part& part;
  const HostLevel& finest;
  const LocatorOptions& options;
  const std::vector<Octave>& octaves;
  std::function<cl_mem(std::size_t bytes)> keep;  ///< Gives memory that lives as long as the Part.
  std::vector<float>& points;                     ///< Will be the Part's buffer of points.

  /// Adds a list that has `count` points.
  Points add_points(const std::vector<float>& planes, std::size_t count) const {
    const Points added{static_cast<int>(points.size()), static_cast<int>(count)};
    points.insert(points.end(), planes.begin(), planes.end());
    return added;
  }
};

std::vector<OctavePlan> plan_gray(const PlanInput& input, Format format);
/// Empty if the template has too few edges.
std::vector<OctavePlan> plan_shape(const PlanInput& input);

/// A search by signs of the template's `level`, which has this `content`, if its texture is fine
/// and even enough. It has all its patches, and lies on the same level of the image.
std::optional<LevelPlan> plan_signs(const PlanInput& input, int level, const Content& content);

/// Starts the gray plan of each octave with a search by edges, if those are bold and can be sought
/// on `least_level`, which is above 0, or on a coarser one.
void start_by_edges(const PlanInput& input, int least_level, std::vector<OctavePlan>& plans);

}  // namespace clpix::detail

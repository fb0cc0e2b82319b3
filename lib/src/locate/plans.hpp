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
  const BufferOf& buffer_of;
};

std::vector<OctavePlan> plan_gray(const PlanInput& input, Format format);
/// Empty if the template has too few edges.
std::vector<OctavePlan> plan_shape(const PlanInput& input);

/// Starts the gray plan of each octave with a search by edges, if those are bold and can be sought
/// on `least_level`, which is above 0, or on a coarser one.
void start_by_edges(const PlanInput& input, int least_level, std::vector<OctavePlan>& plans);

}  // namespace clpix::detail

// The rule by which Matcher::find() picks hits, applied to maps on the host.
#pragma once

#include <string>
#include <vector>

#include "clpix/match.hpp"
#include "reference/pixels.hpp"

namespace clpix::reference {

struct ScoreMap {
  Pixels scores;
  Size pattern;
};

/// Leaves out the subpixel fit. `is_allowed`, if given, stands for `max_difference`.
std::vector<Match> find(const std::vector<ScoreMap>& maps, Method method,
                        const FindOptions& options,
                        const std::function<bool(const Match&)>& is_allowed = {});

/// Empty if both lists have the same templates, positions and scores; else the first difference.
std::string difference(const std::vector<Match>& actual, const std::vector<Match>& expected);

}  // namespace clpix::reference

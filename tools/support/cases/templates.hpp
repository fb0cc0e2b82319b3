// The templates of the cases that match.
#pragma once

#include "cases/fixture.hpp"

namespace clpix::cases {

/// A part of the case's picture, to be taken as a template.
struct Crop {
  Rect part;
  bool masked = false;
};

struct Pattern {
  ConstHostView pixels;
  Pixels mask;
  Point origin;  ///< Where it was cut from the picture, unless it is the user's.
  Template device;
};

std::vector<Pattern> patterns_of(Fixture& fixture, const std::vector<Crop>& crops);
/// A benchmark's: the user's template, or crops at random places.
std::vector<Pattern> patterns_of(Fixture& fixture);

/// With these options a fourth channel is compared like the others, as noise needs.
template <class Options = MatchOptions>
Options without_transparency(Options options = {}) {
  options.alpha = false;
  return options;
}

/// A fourth channel is data. A search needs its templates from the host: on a simulated card, those
/// on the device read back as flat, and are refused.
Matcher matcher_of(const Fixture& fixture, const std::vector<Pattern>& patterns, Method method,
                   const MatchOptions& options, Memory from = Memory::ordinary);

/// An output for each template.
std::vector<Operand> maps_of(Fixture& fixture, const std::vector<Pattern>& patterns);
std::vector<ImageView> device_views(const std::vector<Operand>& operands);

std::string text_of(const std::vector<Match>& hits);

/// Compares a small map with brute force: everywhere if that is cheap, else at sampled positions.
Verdict check_small_map(const Fixture& fixture, const Pattern& pattern, Method method,
                        const Pixels& map);

}  // namespace clpix::cases

// Template preparation: from the templates that a caller gives to those that are compared. It
// settles transparency, silhouettes, weights, wide types and flatness, for matching and locating
// alike.
#pragma once

#include "input/comparison.hpp"

namespace clpix::detail {

/// What a template shows, on the host: the caller's own values without alpha, and a gray8 mask of
/// the pixels that count.
struct Appearance {
  View view;
  bool is_weighted = false;  ///< The mask holds weights.
};

/// Templates for which the image is read in the same way.
struct PatternGroup {
  Comparison comparison;
  std::vector<std::size_t> members;  ///< Their numbers among the caller's.
  /// In a type that devices take, with gray8 masks.
  std::vector<View> patterns;
  /// For each: what 255 in its mask stands for, or 0 if the mask only selects.
  std::vector<double> largest_weights;
  std::vector<Appearance> appearances = {};  ///< If the templates were looked at.
};

struct Patterns {
  std::vector<PatternGroup> groups;
  /// Those that the method scores 0 everywhere, as far as they were looked at.
  std::vector<std::size_t> flat;
};

/// Returns their views, which a map must not overlap. `alpha` is as in MatchOptions.
std::vector<Checked> check_templates(const Queue& queue, const std::vector<View>& templates,
                                     bool alpha);

/// The templates have been checked. Those on the device are brought to the host, which blocks, if
/// they have alpha or weights, or if all are to be `looked_at`.
Patterns prepare_patterns(Chain& chain, const std::vector<View>& templates, Method method,
                          bool alpha, bool looked_at, HostMemory& memory);

/// "the template", or "template 3" if it is one of several.
std::string template_name(std::size_t index, std::size_t count);

}  // namespace clpix::detail

// From the short list that the device makes to the hits. Nothing here needs a device.
#pragma once

#include <array>
#include <vector>

#include "clpix/match.hpp"

namespace clpix::detail {

/// A record of cl/find.cl.
struct Candidate {
  cl_uint pattern;
  cl_int x, y;
  std::array<float, 9> around;  ///< In row order; NaN beyond the map.

  float score() const { return around[4]; }
};

/// As key_of() in cl/find.cl, for a score that is not NaN.
cl_uint key_of(float score, Method method);

/// The one order of all windows: by score, then by template, then in row order.
struct Better {
  Method method;
  bool operator()(const Candidate& a, const Candidate& b) const;
};

/// Takes candidates, best first, and drops each that overlaps a kept one too much, until it has
/// `options.top`. `sizes` are the templates'.
std::vector<Candidate> suppress(const std::vector<Candidate>& sorted,
                                const std::vector<Size>& sizes, const FindOptions& options);

Match to_match(const Candidate& candidate, Method method, bool subpixel);

}  // namespace clpix::detail

#include "match/hits.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <tuple>
#include <unordered_map>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

double intersection_over_union(const Candidate& a, Size a_size, const Candidate& b, Size b_size) {
  const int width = std::min(a.x + a_size.width, b.x + b_size.width) - std::max(a.x, b.x);
  const int height = std::min(a.y + a_size.height, b.y + b_size.height) - std::max(a.y, b.y);
  if (width <= 0 || height <= 0) return 0;
  const std::size_t shared = area({width, height});
  return static_cast<double>(shared) / static_cast<double>(area(a_size) + area(b_size) - shared);
}

/// The top of the quadratic through the nine scores, or else of a parabola along each axis.
std::array<double, 2> peak_offset(const Candidate& candidate, Method method) {
  const auto at = [&](int dx, int dy) {
    const double score = candidate.around.at(4 + 3 * dy + dx);
    return lower_is_better(method) ? -score : score;
  };
  const double slope_x = (at(1, 0) - at(-1, 0)) / 2, slope_y = (at(0, 1) - at(0, -1)) / 2;
  const double bend_x = 2 * at(0, 0) - at(1, 0) - at(-1, 0);
  const double bend_y = 2 * at(0, 0) - at(0, 1) - at(0, -1);
  const double twist = (at(1, -1) + at(-1, 1) - at(1, 1) - at(-1, -1)) / 4;
  const double determinant = bend_x * bend_y - twist * twist;
  // Every comparison with NaN, which stands for a missing neighbour, fails as it should.
  if (bend_x > 0 && determinant > 0) {
    const double x = (slope_x * bend_y - slope_y * twist) / determinant;
    const double y = (slope_y * bend_x - slope_x * twist) / determinant;
    if (std::abs(x) <= 1 && std::abs(y) <= 1) return {x, y};
  }
  const auto along = [](double slope, double bend) {
    return bend > 0 && std::isfinite(bend) ? std::clamp(slope / bend, -0.5, 0.5) : 0;
  };
  return {along(slope_x, bend_x), along(slope_y, bend_y)};
}

}  // namespace

cl_uint key_of(float score, Method method) {
  cl_uint bits = 0;
  std::memcpy(&bits, &score, sizeof bits);
  constexpr cl_uint zero = 0x80000000;
  const cl_uint magnitude = bits & ~zero;
  return (bits == magnitude) != lower_is_better(method) ? zero + magnitude : zero - magnitude;
}

bool Better::operator()(const Candidate& a, const Candidate& b) const {
  const auto rank = [&](const Candidate& c) {
    return std::tuple(~key_of(c.score(), method), c.pattern, c.y, c.x);
  };
  return rank(a) < rank(b);
}

std::vector<Candidate> suppress(const std::vector<Candidate>& sorted,
                                const std::vector<Size>& sizes, const FindOptions& options) {
  // Hits are filed in cells as large as any template, so that a rival is at most one cell away.
  Size cell{1, 1};
  for (const Size size : sizes) {
    cell = {std::max(cell.width, size.width), std::max(cell.height, size.height)};
  }
  const auto cell_of = [&](const Candidate& c, int dx, int dy) {
    return (std::int64_t{c.y / cell.height} + dy) * (std::int64_t{1} << 32) + c.x / cell.width + dx;
  };
  std::unordered_map<std::int64_t, std::vector<const Candidate*>> filed;
  const auto is_hidden = [&](const Candidate& c) {
    for (int near = 0; near < 9; ++near) {
      const auto rivals = filed.find(cell_of(c, near % 3 - 1, near / 3 - 1));
      if (rivals == filed.end()) continue;
      for (const Candidate* hit : rivals->second) {
        if (intersection_over_union(*hit, sizes[hit->pattern], c, sizes[c.pattern]) >
            options.overlap) {
          return true;
        }
      }
    }
    return false;
  };

  std::vector<Candidate> hits;
  for (const Candidate& candidate : sorted) {
    if (options.overlap < 1) {
      if (is_hidden(candidate)) continue;
      filed[cell_of(candidate, 0, 0)].push_back(&candidate);
    }
    hits.push_back(candidate);
    if (hits.size() == options.top) break;
  }
  return hits;
}

Match to_match(const Candidate& candidate, Method method, bool subpixel) {
  const auto offset = subpixel ? peak_offset(candidate, method) : std::array<double, 2>{};
  return {
      candidate.pattern,      candidate.x, candidate.y, candidate.score(), candidate.x + offset[0],
      candidate.y + offset[1]};
}

}  // namespace clpix::detail

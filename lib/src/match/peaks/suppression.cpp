#include "match/peaks/suppression.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

namespace clpix::detail {
namespace {

double intersection_over_union(Rect a, Rect b) {
  const auto common = [](std::int64_t a_start, int a_length, std::int64_t b_start, int b_length) {
    const auto end = std::min(a_start + a_length, b_start + b_length);
    return static_cast<int>(std::max<std::int64_t>(end - std::max(a_start, b_start), 0));
  };
  const std::size_t shared =
      area({common(a.x, a.width, b.x, b.width), common(a.y, a.height, b.y, b.height)});
  return static_cast<double>(shared) /
         static_cast<double>(area({a.width, a.height}) + area({b.width, b.height}) - shared);
}

/// The hits whose sides lie between half of `limit` and that, filed by their corners in cells
/// that hold only a few each.
class HitGrid {
 public:
  HitGrid(Size limit, double overlap)
      : least_(limit), overlap_(overlap), cell_{cell_side(limit.width), cell_side(limit.height)} {}

  void add(Rect hit) {
    least_ = {std::min(least_.width, hit.width), std::min(least_.height, hit.height)};
    largest_ = {std::max(largest_.width, hit.width), std::max(largest_.height, hit.height)};
    cells_[key_of(cell_of(hit.x, cell_.width), cell_of(hit.y, cell_.height))].push_back(hit);
  }

  bool hides(Rect candidate, std::size_t& compared) const {
    const auto [left, right] =
        cells_near(candidate.x, candidate.width, least_.width, largest_.width, cell_.width);
    const auto [top, bottom] =
        cells_near(candidate.y, candidate.height, least_.height, largest_.height, cell_.height);
    if (left > right || top > bottom) return false;
    const auto holds_rival = [&](const auto& cell) {
      return std::any_of(cell.second.begin(), cell.second.end(), [&](Rect hit) {
        ++compared;
        return intersection_over_union(hit, candidate) > overlap_;
      });
    };
    if ((right - left + 1) * (bottom - top + 1) > static_cast<std::int64_t>(cells_.size())) {
      return std::any_of(cells_.begin(), cells_.end(), holds_rival);
    }
    for (std::int64_t y = top; y <= bottom; ++y) {
      for (std::int64_t x = left; x <= right; ++x) {
        const auto cell = cells_.find(key_of(x, y));
        if (cell != cells_.end() && holds_rival(*cell)) return true;
      }
    }
    return false;
  }

 private:
  int cell_side(int side) const { return std::max(static_cast<int>(side * (1 - overlap_)), 4); }

  /// Corners may be negative.
  static std::int64_t cell_of(std::int64_t at, int side) {
    return (at + (std::int64_t{1} << 32)) / side;
  }
  static std::uint64_t key_of(std::int64_t x, std::int64_t y) {
    return (static_cast<std::uint64_t>(y) << 32) + static_cast<std::uint64_t>(x);
  }

  /// On one axis, a rival must share more than `overlap` of the longer of the two sides.
  std::pair<std::int64_t, std::int64_t> cells_near(std::int64_t start, int side, int least,
                                                   int largest, int cell) const {
    const auto shared = static_cast<std::int64_t>(overlap_ * std::max(side, least));
    if (shared > std::min(side, largest)) return {1, 0};
    return {cell_of(start + shared - largest, cell), cell_of(start + side - shared, cell)};
  }

  Size least_, largest_;  // Of the sides that it holds.
  double overlap_;
  Size cell_;
  std::unordered_map<std::uint64_t, std::vector<Rect>> cells_;
};

}  // namespace

std::size_t suppress(std::vector<Match>& sorted, const std::vector<Size>& sizes,
                     const FindOptions& options, Pacer& pacer) {
  const std::size_t most =
      options.top != 0 ? std::min<std::size_t>(options.top, sorted.size()) : sorted.size();
  if (options.overlap >= 1 || most == 1) {
    sorted.resize(most);
    return 0;
  }
  // The largest first, as they are the soonest searched.
  std::map<std::pair<int, int>, HitGrid, std::greater<>> grids;
  const auto power_from = [](int side) {
    return static_cast<int>(std::min<std::int64_t>(std::int64_t{1} << log2_up(side), INT32_MAX));
  };
  std::size_t kept = 0, compared = 0;
  for (auto candidate = sorted.begin(); candidate != sorted.end() && kept < most; ++candidate) {
    pacer.step();
    const Size size = sizes[candidate->template_index];
    const Rect window{candidate->x, candidate->y, size.width, size.height};
    const auto hides = [&](const auto& grid) { return grid.second.hides(window, compared); };
    if (std::any_of(grids.begin(), grids.end(), hides)) continue;
    const Size largest{power_from(size.width), power_from(size.height)};
    grids.try_emplace({largest.width, largest.height}, largest, options.overlap)
        .first->second.add(window);
    sorted[kept++] = *candidate;
  }
  sorted.resize(kept);
  return compared;
}

}  // namespace clpix::detail

#include "match/peaks/suppression.hpp"

#include <algorithm>
#include <cmath>

namespace clpix::detail {
namespace {

/// So few boxes are quicker to go through than to file.
constexpr std::size_t most_unfiled = 128;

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

/// Corners may be negative.
std::int64_t cell_of(std::int64_t at, int side) {
  return (at + (std::int64_t{1} << 32)) / side;
}

std::uint64_t cell_key(std::int64_t x, std::int64_t y) {
  return (static_cast<std::uint64_t>(y) << 32) + static_cast<std::uint64_t>(x);
}

int power_from(int side) {
  return static_cast<int>(std::min<std::int64_t>(std::int64_t{1} << log2_up(side), INT32_MAX));
}

}  // namespace

bool KeptBoxes::hides(const std::vector<Entry>& entries, Rect box, const Confirm& confirm) {
  pairs_compared_ += entries.size();
  // Most pairs lie apart, and one test for each axis tells that.
  const auto meet = [](std::int64_t a, std::int64_t a_length, std::int64_t b,
                       std::int64_t b_length) {
    return static_cast<std::uint64_t>(a - b + a_length) <
           static_cast<std::uint64_t>(a_length + b_length);
  };
  return std::any_of(entries.begin(), entries.end(), [&](const Entry& kept) {
    return meet(kept.box.x, kept.box.width, box.x, box.width) &&
           meet(kept.box.y, kept.box.height, box.y, box.height) &&
           intersection_over_union(kept.box, box) > overlap_ && confirm(kept.number);
  });
}

bool KeptBoxes::hides(const Grid& grid, Rect box, const Confirm& confirm) {
  // On one axis, a rival must share more than the overlap of the longer of the two sides.
  const auto cells_near = [&](std::int64_t start, int side, int least, int largest,
                              int cell) -> std::pair<std::int64_t, std::int64_t> {
    const auto shared = static_cast<std::int64_t>(overlap_ * std::max(side, least));
    if (shared > std::min(side, largest)) return {1, 0};
    return {cell_of(start + shared - largest, cell), cell_of(start + side - shared, cell)};
  };
  const auto [left, right] =
      cells_near(box.x, box.width, grid.least.width, grid.largest.width, grid.cell.width);
  const auto [top, bottom] =
      cells_near(box.y, box.height, grid.least.height, grid.largest.height, grid.cell.height);
  if (left > right || top > bottom) return false;
  const auto holds_rival = [&](const auto& cell) { return hides(cell.second, box, confirm); };
  if ((right - left + 1) * (bottom - top + 1) > static_cast<std::int64_t>(grid.cells.size())) {
    return std::any_of(grid.cells.begin(), grid.cells.end(), holds_rival);
  }
  for (std::int64_t y = top; y <= bottom; ++y) {
    for (std::int64_t x = left; x <= right; ++x) {
      const auto cell = grid.cells.find(cell_key(x, y));
      if (cell != grid.cells.end() && holds_rival(*cell)) return true;
    }
  }
  return false;
}

bool KeptBoxes::try_keep(Rect box, const Confirm& confirm) {
  if (hides(unfiled_, box, confirm)) return false;
  for (const auto& [limit, grid] : grids_) {
    if (hides(grid, box, confirm)) return false;
  }
  unfiled_.push_back({box, count_++});
  if (count_ <= most_unfiled) return true;
  for (const Entry& entry : unfiled_) file(entry);
  unfiled_.clear();
  return true;
}

void KeptBoxes::file(const Entry& entry) {
  const Rect box = entry.box;
  const Size limit{power_from(box.width), power_from(box.height)};
  const auto [place, is_new] = grids_.try_emplace({limit.width, limit.height});
  Grid& grid = place->second;
  if (is_new) {
    const auto cell = [&](int side) {
      return std::max(static_cast<int>(side * (1 - overlap_)), 4);
    };
    grid.cell = {cell(limit.width), cell(limit.height)};
    grid.least = limit;
  }
  grid.least = {std::min(grid.least.width, box.width), std::min(grid.least.height, box.height)};
  grid.largest = {std::max(grid.largest.width, box.width),
                  std::max(grid.largest.height, box.height)};
  grid.cells[cell_key(cell_of(box.x, grid.cell.width), cell_of(box.y, grid.cell.height))].push_back(
      entry);
}

std::size_t suppress(std::vector<Match>& sorted, const std::vector<Size>& sizes,
                     const FindOptions& options, Pacer& pacer) {
  if (options.overlap >= 1 || options.top == 1) {
    if (options.top != 0 && options.top < sorted.size()) sorted.resize(options.top);
    return 0;
  }
  const auto window_of = [&](const Match& hit) {
    const Size size = sizes[hit.template_index];
    return Rect{hit.x, hit.y, size.width, size.height};
  };
  const auto always = [](const Match&, const Match&) { return true; };
  return suppress(sorted, options.top, options.overlap, window_of, always, pacer);
}

// Clamping brings far circles closer together, and a clamped radius still reaches every centre.
Rect box_around(double x, double y, double radius) {
  constexpr double farthest = 1 << 27;
  radius = std::min(radius, 2 * farthest);
  const auto start = [&](double centre) {
    return static_cast<int>(std::floor(std::clamp(centre, -farthest, farthest) - radius));
  };
  const int side = static_cast<int>(std::ceil(2 * radius)) + 1;
  return {start(x), start(y), side, side};
}

}  // namespace clpix::detail

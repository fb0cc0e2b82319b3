#include "shifts/neighbourhood.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr std::array<Point, 8> directions{
    {{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};

}  // namespace

Neighbourhood::Ring::Ring(Size grid, Size steps) : open_sides(area(grid)) {
  const auto sides_of = [](bool before, bool after) {
    return (before ? 1U : 0) | (after ? 2U : 0);
  };
  std::uint8_t* to = open_sides.data();
  for (int y = 0; y < grid.height; ++y) {
    const unsigned of_row = 4 * sides_of(y >= steps.height, y < grid.height - steps.height);
    for (int x = 0; x < grid.width; ++x)
      *to++ = of_row | sides_of(x >= steps.width, x < grid.width - steps.width);
  }
  for (const Point way : directions) {
    const unsigned needed =
        sides_of(way.x == -1, way.x == 1) | 4 * sides_of(way.y == -1, way.y == 1);
    const std::int64_t rows = std::int64_t{way.y} * steps.height;
    const auto offset =
        static_cast<std::uint32_t>(rows * grid.width + std::int64_t{way.x} * steps.width);
    for (unsigned open = 0; open < offsets.size(); ++open) {
      if ((open & needed) == needed) offsets[open].add(offset);
    }
  }
}

Neighbourhood::Neighbourhood(const Windows& windows) : windows_(windows) {
  if (const Size grid = windows.grid(); grid != Size{}) {
    const Size size = windows.size(0), step = windows.step();
    near_ = {grid, {1, 1}};
    apart_ = {grid,
              {divide_up(size.width - size.width / 8, step.width),
               divide_up(size.height - size.height / 8, step.height)}};
    return;
  }
  std::vector<Position> centres(windows.count());
  for (std::size_t i = 0; i < centres.size(); ++i) centres[i] = centre_of(windows.window(i));
  const PointTree& tree = tree_.emplace(centres);
  listed_.resize(centres.size());
  for (std::uint32_t i = 0; i < centres.size(); ++i) {
    for (const std::uint32_t other : tree.nearest(centres[i], Neighbours::most)) {
      if (other == i ||
          std::find(listed_[i].begin(), listed_[i].end(), other - i) != listed_[i].end())
        continue;
      listed_[i].push_back(other - i);
      listed_[other].push_back(i - other);
    }
  }
}

Neighbours Neighbourhood::apart(std::uint32_t window) const {
  Neighbours found;
  if (!tree_) {
    for (const std::uint32_t offset : apart_.of(window)) found.add(window + offset);
    return found;
  }
  const Rect own = windows_.window(window);
  const Position centre = centre_of(own);
  for (const Point way : directions) {
    const Position aim{centre.x + way.x * own.width, centre.y + way.y * own.height};
    for (const std::uint32_t number : tree_->nearest(aim, 3)) {
      const Rect other = windows_.window(number);
      const Position place = centre_of(other);
      const bool is_apart = std::abs(place.x - centre.x) >= 0.4 * (own.width + other.width) ||
                            std::abs(place.y - centre.y) >= 0.4 * (own.height + other.height);
      if (!is_apart || std::find(found.begin(), found.end(), number) != found.end()) continue;
      found.add(number);
      break;
    }
  }
  return found;
}

}  // namespace clpix::detail

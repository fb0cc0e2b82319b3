#include "shifts/neighbourhood.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr std::array<Point, 8> directions{
    {{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};

}  // namespace

Neighbourhood::Ring::Ring(Size grid, Size steps) : inside(area(grid)) {
  std::vector<std::uint8_t> of_columns(grid.width), of_rows(grid.height);
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const Point way{directions[i].x * steps.width, directions[i].y * steps.height};
    offsets[i] = static_cast<std::uint32_t>(std::int64_t{way.y} * grid.width + way.x);
    const auto mark = [&](std::vector<std::uint8_t>& line, int length, int step) {
      for (int at = std::max(-step, 0); at < length - std::max(step, 0); ++at) line[at] |= 1U << i;
    };
    mark(of_columns, grid.width, way.x);
    mark(of_rows, grid.height, way.y);
  }
  auto to = inside.begin();
  for (const std::uint8_t of_row : of_rows) {
    to = std::transform(of_columns.begin(), of_columns.end(), to,
                        [=](std::uint8_t of_column) { return of_column & of_row; });
  }
}

Neighbourhood::Neighbourhood(const Windows& windows) : windows_(windows) {
  if (const Size grid = windows.grid(); grid != Size{}) {
    const Size size = windows.size(0), step = windows.step();
    near_ = {grid, {1, 1}};
    apart_ = {grid, {divide_up(size.width - size.width / 8, step.width),
                     divide_up(size.height - size.height / 8, step.height)}};
    return;
  }
  std::vector<Position> centres(windows.count());
  for (std::size_t i = 0; i < centres.size(); ++i) centres[i] = centre_of(windows.window(i));
  const PointTree& tree = tree_.emplace(centres);
  listed_.resize(centres.size());
  for (std::uint32_t i = 0; i < centres.size(); ++i) {
    for (const std::uint32_t other : tree.nearest(centres[i], Neighbours::most)) {
      if (other == i || std::find(listed_[i].begin(), listed_[i].end(), other) != listed_[i].end())
        continue;
      listed_[i].push_back(other);
      listed_[other].push_back(i);
    }
  }
}

Neighbours Neighbourhood::apart(std::uint32_t window) const {
  Neighbours found;
  if (!tree_) {
    any_on_grid(window, apart_, [&](std::uint32_t other) { return found.add(other), false; });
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

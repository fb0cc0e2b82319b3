#include "shifts/neighbourhood.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr std::array<Point, 8> directions{
    {{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};

}  // namespace

Neighbourhood::Neighbourhood(const Windows& windows) : windows_(windows) {
  if (const Size grid = windows.grid(); grid != Size{}) {
    is_inner_.resize(windows.count());
    for (int y = 1; y < grid.height - 1; ++y)
      std::fill_n(is_inner_.data() + area({grid.width, y}) + 1, std::max(grid.width - 2, 0), 1);
    for (const Point way : directions)
      offsets_.add(static_cast<std::uint32_t>(way.y * grid.width + way.x));
    return;
  }
  std::vector<Position> centres(windows.count());
  for (std::size_t i = 0; i < centres.size(); ++i) centres[i] = centre_of(windows.window(i));
  const PointTree& tree = tree_.emplace(centres);
  near_.resize(centres.size());
  for (std::uint32_t i = 0; i < centres.size(); ++i) {
    for (const std::uint32_t other : tree.nearest(centres[i], Neighbours::most)) {
      if (other == i || std::find(near_[i].begin(), near_[i].end(), other) != near_[i].end())
        continue;
      near_[i].push_back(other);
      near_[other].push_back(i);
    }
  }
}

Neighbours Neighbourhood::on_grid(std::uint32_t window, Size steps) const {
  const Size grid = windows_.grid();
  const auto number = static_cast<int>(window);
  const Point own{number % grid.width, number / grid.width};
  Neighbours found;
  for (const Point way : directions) {
    const Point at{own.x + way.x * steps.width, own.y + way.y * steps.height};
    if (at.x >= 0 && at.y >= 0 && at.x < grid.width && at.y < grid.height)
      found.add(static_cast<std::uint32_t>(at.y * grid.width + at.x));
  }
  return found;
}

Neighbours Neighbourhood::apart(std::uint32_t window) const {
  const Rect own = windows_.window(window);
  if (!tree_) {
    return on_grid(window, {divide_up(own.width - own.width / 8, windows_.step().width),
                            divide_up(own.height - own.height / 8, windows_.step().height)});
  }
  const Position centre = centre_of(own);
  Neighbours found;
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

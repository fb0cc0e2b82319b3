#include "shifts/interpolator.hpp"

#include <algorithm>
#include <cmath>

namespace clpix::detail {

Interpolator::Interpolator(const std::vector<Shift>& field) {
  for (const Shift& s : field) {
    const bool is_usable = s.status == ShiftStatus::ok || s.status == ShiftStatus::filled;
    if (!is_usable || !std::isfinite(s.x + s.y + s.dx + s.dy)) continue;
    const bool has_gradient =
        std::abs(s.dudx) + std::abs(s.dudy) + std::abs(s.dvdx) + std::abs(s.dvdy) < 16;
    places_.push_back({s.x, s.y});
    motions_.push_back(has_gradient ? Motion{s.dx, s.dy, s.dudx, s.dudy, s.dvdx, s.dvdy}
                                    : Motion{s.dx, s.dy, 0, 0, 0, 0});
  }
  tree_ = PointTree(places_);
}

Motion Interpolator::at(Position place) const {
  const Neighbours nearest = tree_.nearest(place, Neighbours::most);
  const auto median = [&](const auto& value_of) {
    std::array<float, Neighbours::most> values{};
    values.fill(HUGE_VALF);
    std::transform(nearest.begin(), nearest.end(), values.begin(), value_of);
    // Batcher's network, which unlike std::sort has no branches to mispredict.
    constexpr std::array<std::array<std::uint8_t, 2>, 19> network{{{0, 1},
                                                                   {2, 3},
                                                                   {4, 5},
                                                                   {6, 7},
                                                                   {0, 2},
                                                                   {1, 3},
                                                                   {4, 6},
                                                                   {5, 7},
                                                                   {1, 2},
                                                                   {5, 6},
                                                                   {0, 4},
                                                                   {1, 5},
                                                                   {2, 6},
                                                                   {3, 7},
                                                                   {2, 4},
                                                                   {3, 5},
                                                                   {1, 2},
                                                                   {3, 4},
                                                                   {5, 6}}};
    for (const auto [low, high] : network) {
      const float a = values[low], b = values[high];
      values[low] = std::min(a, b);
      values[high] = std::max(a, b);
    }
    return values[(nearest.size() - 1) / 2] / 2 + values[nearest.size() / 2] / 2;
  };
  // One gradient serves all, since a single noisy one would lead far astray over a long way.
  Motion motion{};
  for (float Motion::*part : {&Motion::dudx, &Motion::dudy, &Motion::dvdx, &Motion::dvdy})
    motion.*part = median([&](std::uint32_t i) { return motions_[i].*part; });
  const Motion gradient = motion;
  for (float Motion::*part : {&Motion::dx, &Motion::dy}) {
    motion.*part = median([&](std::uint32_t i) {
      const Motion way = carried(gradient, static_cast<float>(place.x - places_[i].x),
                                 static_cast<float>(place.y - places_[i].y));
      return motions_[i].*part + way.*part;
    });
  }
  return motion;
}

}  // namespace clpix::detail

#include "shifts/seeds.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/checks.hpp"
#include "shifts/nearest.hpp"

namespace clpix::detail {
namespace {

constexpr int seed_spacing = 48;
constexpr int furthest_shift = 160;  // From the guess.
constexpr int least_side = 16, largest_side = 512;
constexpr std::ptrdiff_t poses_per_seed = 3;
constexpr double widest_angle = 45, least_score = 0.55;

/// Five windows around the middle of them all, where a turning specimen moves least.
std::vector<std::uint32_t> choose_seeds(const Windows& windows,
                                        const std::vector<std::uint32_t>& candidates) {
  std::vector<std::uint32_t> usable, seeds;
  std::vector<Position> centres;
  Position sum;
  for (const std::uint32_t i : candidates) {
    const Rect window = windows.window(i);
    const auto [shorter, longer] = std::minmax(window.width, window.height);
    if (shorter < least_side || longer > largest_side) continue;
    usable.push_back(i);
    centres.push_back(centre_of(window));
    sum = {sum.x + centres.back().x, sum.y + centres.back().y};
  }
  if (usable.empty()) return {};
  const PointTree tree(centres);
  const auto count = static_cast<double>(usable.size());
  const Position middle = centres[*tree.nearest({sum.x / count, sum.y / count}, 1).begin()];
  for (const Point way : {Point{0, 0}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}) {
    const Position place{middle.x + way.x * seed_spacing, middle.y + way.y * seed_spacing};
    const std::uint32_t seed = usable[*tree.nearest(place, 1).begin()];
    if (std::find(seeds.begin(), seeds.end(), seed) == seeds.end()) seeds.push_back(seed);
  }
  return seeds;
}

}  // namespace

std::vector<FitRequest> locate_seeds(const Queue& queue, const FieldInput& input,
                                     const std::vector<std::uint32_t>& candidates) {
  const std::vector<std::uint32_t> seeds = choose_seeds(input.windows, candidates);
  if (seeds.empty()) return {};
  std::vector<View> patterns;
  Rect region = input.windows.guessed(seeds[0]);
  for (const std::uint32_t seed : seeds) {
    patterns.emplace_back(input.first.image.region(input.windows.window(seed)));
    region = bounds_of(region, input.windows.guessed(seed));
  }
  region = widened(region, furthest_shift, input.second.image.size());
  const Surface& mask = input.second.mask;
  const View image{input.second.image.region(region), is_given(mask) ? mask.region(region) : mask};

  LocatorOptions how;
  const double angle = input.options.shape == WindowShape::translation ? 0 : widest_angle;
  how.angles = {-angle, angle};
  how.nodata = input.options.nodata;
  how.scratch_budget = input.budget;
  how.alpha = false;
  std::vector<Pose> poses;
  try {
    // Poses of different seeds may overlap, so none is dropped for that.
    poses = Locator(queue, patterns, how).locate(queue, image, {least_score, 0, 1});
  } catch (const Error& error) {
    // The field stands without seeds if the locator refuses the windows or the budget.
    if (error.status() != CL_SUCCESS || error.kind() == ErrorKind::build_failed) throw;
  }

  std::vector<FitRequest> requests;
  for (std::size_t number = 0; number < seeds.size(); ++number) {
    const Position centre = centre_of(input.windows.window(seeds[number]));
    const auto first = static_cast<std::ptrdiff_t>(requests.size());
    for (const Pose& pose : poses) {
      if (pose.template_index != number) continue;
      const double radians = pose.angle * std::acos(-1.0) / 180;
      const auto cosine = static_cast<float>(std::cos(radians));
      const auto sine = static_cast<float>(std::sin(radians));
      const Motion motion{static_cast<float>(region.x + pose.x - centre.x),
                          static_cast<float>(region.y + pose.y - centre.y),
                          cosine - 1,
                          sine,
                          -sine,
                          cosine - 1};
      const auto is_same = [&](const FitRequest& other) {
        return std::hypot(other.start.dx - motion.dx, other.start.dy - motion.dy) < 2;
      };
      if (std::any_of(requests.begin() + first, requests.end(), is_same)) continue;
      requests.push_back({seeds[number], motion});
      if (requests.end() - requests.begin() - first == poses_per_seed) break;
    }
  }
  return requests;
}

}  // namespace clpix::detail

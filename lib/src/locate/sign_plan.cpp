// Chooses the patches of a search by signs, whose kernels are in cl/locate/sign_search.cl.
#include <climits>
#include <numeric>

#include "locate/plans.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr int patch_side = 6;
constexpr std::size_t least_patches = 12;
/// Of the 25 around a pixel. That leaves out the template's outermost pixels, where its
/// surroundings decide the sign.
constexpr float least_neighbours = 18;
/// Of a patch's pixels: those that count, and the fewer of its bright and dark ones.
constexpr int least_counted = 23, least_of_a_sign = 6;
/// In a patch's standard deviations. The sign of a fainter pixel is too easily lost.
constexpr double faint_pixel = 0.4;
/// Of the mean variance. A patch with less is blank.
constexpr double blank_patch = 0.2;
/// The least share of a level's energy that its patches must stand for.
constexpr double least_texture = 0.3;

struct SignPatch {
  int x, y;
  std::array<double, 4> variances = {};  ///< By channel. 0 for one that lacks either sign.
  double variance = 0;                   ///< Their sum.
};

SignPatch patch_at(const HostLevel& detail, int x, int y) {
  SignPatch patch{x, y};
  for (int c = 0; c < detail.shape.channels; ++c) {
    std::vector<double> values;
    for (int i = 0; i < SIGN_PIXELS; ++i) {
      const float value = *detail.at(x + sign_x(i), y + sign_y(i), c);
      if (!std::isnan(value)) values.push_back(value);
    }
    if (values.size() < least_counted) break;
    const double variance = std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                            static_cast<double>(values.size());
    const double faint = faint_pixel * std::sqrt(variance);
    int bright = 0, dark = 0;
    for (const double value : values) {
      bright += value > faint ? 1 : 0;
      dark += value < -faint ? 1 : 0;
    }
    if (std::min(bright, dark) < least_of_a_sign) continue;
    patch.variances.at(c) = variance;
    patch.variance += variance;
  }
  return patch;
}

/// Each channel gets its share of the patches, as it has of the gray score. `owed` keeps count.
std::size_t next_channel(const SignPatch& patch, std::array<double, 4>& owed) {
  std::optional<std::size_t> best;
  for (std::size_t c = 0; c < owed.size(); ++c) {
    owed.at(c) += patch.variances.at(c) / patch.variance;
    if (patch.variances.at(c) > 0 && (!best || owed.at(c) > owed.at(*best))) best = c;
  }
  owed.at(*best) -= 1;
  return *best;
}

/// Those of a grid over the level that are not blank, and have both signs.
std::vector<SignPatch> textured_patches(const HostLevel& detail) {
  Point low{INT_MAX, INT_MAX}, high{-1, -1};
  for_each_pixel(detail, [&](int x, int y) {
    low = {std::min(low.x, x), std::min(low.y, y)};
    high = {std::max(high.x, x), std::max(high.y, y)};
  });
  if (high.x < 0) return {};
  // The grid may overhang by a pixel on each side.
  const auto first = [](int from, int to) { return from + 2 + (to - from + 3) % patch_side / 2; };
  std::vector<SignPatch> patches;
  double sum = 0;
  for (int y = first(low.y, high.y); y < high.y; y += patch_side) {
    for (int x = first(low.x, high.x); x < high.x; x += patch_side) {
      const SignPatch patch = patch_at(detail, x, y);
      if (patch.variance > 0) patches.push_back(patch);
      sum += patch.variance;
    }
  }
  const double least = blank_patch * sum / static_cast<double>(patches.size());
  const auto is_poor = [&](const SignPatch& one) { return one.variance < least; };
  patches.erase(std::remove_if(patches.begin(), patches.end(), is_poor), patches.end());
  return patches;
}

/// Keeps up to MOST_SIGN_PATCHES, in an order in which any first few are spread evenly. Each is the
/// farthest from those before it.
void spread(std::vector<SignPatch>& patches) {
  const std::size_t all = patches.size(), count = std::min<std::size_t>(all, MOST_SIGN_PATCHES);
  std::vector<double> room(all, HUGE_VAL);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t next =
        i == 0 ? all / 2 : std::max_element(room.begin() + i, room.end()) - room.begin();
    std::swap(patches[i], patches[next]);
    std::swap(room[i], room[next]);
    for (std::size_t j = i + 1; j < all; ++j)
      room[j] =
          std::min(room[j], std::hypot(patches[j].x - patches[i].x, patches[j].y - patches[i].y));
  }
  patches.resize(count);
}

}  // namespace

std::optional<LevelPlan> plan_signs(const PlanInput& input, int level, const Content& content) {
  if (content.pixels < least_patches * least_counted) return {};
  const Part& part = input.part;
  const Level& pixels = part.levels[level];
  const Level kept =
      high_pass(input.chain, pixels, least_neighbours, input.keep(pixels.floats() * sizeof(float)));
  const HostLevel detail = fetch_level(input.chain, kept, part.centre(level));
  std::vector<SignPatch> patches = textured_patches(detail);
  if (patches.size() < least_patches) return {};

  // Each patch has one vote, so a few bold ones count for less here than in the gray score.
  double deviation = 0;
  for (const SignPatch& patch : patches) deviation += std::sqrt(patch.variance);
  const auto count = static_cast<double>(patches.size());
  const double variance = std::pow(deviation / count, 2);
  const double covered =
      std::min(count * patch_side * patch_side / static_cast<double>(content.pixels), 1.0);
  if (variance * covered < least_texture * content.variance()) return {};

  spread(patches);
  std::vector<float> planes(std::size_t{SIGN_PLANES} * MOST_SIGN_PATCHES);
  // A patch that only fills up the list has no signs.
  std::fill(planes.end() - MOST_SIGN_PATCHES, planes.end(), HUGE_VALF);
  std::array<double, 4> owed = {};
  for (std::size_t i = 0; i < patches.size(); ++i) {
    const auto set = [&](std::size_t plane, double value) {
      planes[plane * MOST_SIGN_PATCHES + i] = static_cast<float>(value);
    };
    set(POINT_X, patches[i].x - 0.5 - detail.centre.x);
    set(POINT_Y, patches[i].y - 0.5 - detail.centre.y);
    const std::size_t channel = next_channel(patches[i], owed);
    set(SIGN_CHANNEL, static_cast<double>(channel));
    set(SIGN_FAINT, faint_pixel * std::sqrt(patches[i].variances.at(channel)));
  }
  LevelPlan plan{level, level, content,
                 input.add_points(planes, round_up<std::size_t>(patches.size(), SIGN_TAPS)),
                 std::min(variance / part.content.variance(), 1.0)};
  plan.content.roughness = measure_content(detail).roughness;
  plan.measure = Measure::signs;
  // All that overhangs may be patches.
  plan.least_share = 1 - (1 - part.core.least_seen) / covered;
  plan.detail = kept;
  return plan;
}

}  // namespace clpix::detail

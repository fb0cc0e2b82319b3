#include "locate/trials.hpp"

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// Between trials, the farthest point moves by this many of the level's pixels.
constexpr double trial_spacing = 1.5;
/// Beyond this, a search would not end in a useful time.
constexpr double most_trials = 1 << 20;

/// The middles of equal cells of at most `step`. Their number is odd, so the range's own is one.
std::vector<double> cell_middles(double low, double high, double step) {
  const int count = static_cast<int>(std::ceil((high - low) / step)) | 1;
  std::vector<double> middles(count);
  for (int i = 0; i < count; ++i) middles[i] = low + (high - low) * (i + 0.5) / count;
  return middles;
}

}  // namespace

Trials plan_trials(const OctavePlan& octave, Interval angles, const LocatorOptions& options) {
  if (octave.is_upright) {
    const std::vector<Interval> upright = common_angles(angles, {0, 0});
    if (upright.empty()) return {};
    angles = upright[0];
  }
  const double radius = octave.search.content.radius, step = trial_spacing / radius;
  const double angle_step = options.angle_step > 0 ? options.angle_step * radians_per_degree : step;
  angles = {angles.low * radians_per_degree, angles.high * radians_per_degree};
  const Interval logs{std::log(octave.scales.low), std::log(octave.scales.high)};
  if (((angles.high - angles.low) / angle_step + 1) * ((logs.high - logs.low) / step + 1) >
      most_trials) {
    reject(
        "the ranges need over a million trials of angle and scale: narrow them, or give more "
        "levels or a wider angle step");
  }
  Trials trials{cell_middles(angles.low, angles.high, angle_step),
                cell_middles(logs.low, logs.high, step)};
  for (double& scale : trials.scales) scale = std::exp(scale);

  // Half a cell off in each of the four, where a point's mean square radius is a third of the
  // farthest's. No trial is stretched, either.
  const auto off = [&](Interval range, std::size_t cells) {
    return std::pow(radius * (range.high - range.low) / static_cast<double>(2 * cells), 2) / 3;
  };
  const double stretch = options.affine ? MOST_STRAIN_PERCENT / 100.0 : 0;
  trials.misfit = 0.5 / std::pow(octave.scales.low * octave.search.ratio(), 2) +
                  off(angles, trials.angles.size()) + off(logs, trials.scales.size()) +
                  off({-stretch, stretch}, 1);
  return trials;
}

std::vector<Interval> common_angles(Interval first, Interval second) {
  if (is_full_turn(second)) return {first};
  if (is_full_turn(first)) return {second};
  std::vector<Interval> common;
  for (int turns = -4; turns <= 4; ++turns) {
    const Interval both{std::max(first.low, second.low + 360 * turns),
                        std::min(first.high, second.high + 360 * turns)};
    if (both.low <= both.high) common.push_back(both);
  }
  return common;
}

}  // namespace clpix::detail

#include "locate/scores.hpp"

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// What sums of floats, and a pose that is a thousandth of a pixel off, may cost a score.
constexpr double score_error = 5e-5;
/// The noise that the sampler's six taps leave in a score, over what its eight leave in a fit.
constexpr double least_noise_ratio = 0.78;

/// A part's score by signs, in standard deviations of chance. With the first, false peaks are rare.
/// The others make them too many to follow, and to confirm.
constexpr double wanted_deviations = 5, least_to_follow = 4, least_to_confirm = 2.8;
/// Fewer could all be hidden.
constexpr int fewest_searched_patches = 16;
/// Below this, the gray steps could not follow a part from the level that its signs were found on.
constexpr double least_gray_score = 0.25;

/// The score of a band of the template that has the share `kept` of its energy, if all that keeps
/// the whole one's at `threshold` lies in that band.
double score_in_band(double kept, double threshold) {
  const double square = threshold * threshold;
  return threshold * std::sqrt(kept / (kept * square + 1 - square));
}

// The next two are fitted to white, band-passed and smoothed noise and to photographs of grass.

/// The mean score by signs of a part that just reaches `threshold`, at the worst misfit.
double score_by_signs(const LevelPlan& plan, double threshold) {
  // Above level 0, the signs' band has at most a quarter of white noise, or of a photograph. A
  // plain cover may hide all but the threshold's square.
  const double kept = std::min(plan.kept * (plan.image_level > 0 ? 4 : 1), 1.0);
  const double clean = std::max(0.95 * std::exp(-1.2 * plan.content.roughness * plan.misfit), 0.35);
  return plan.least_share * clean * std::min(score_in_band(kept, threshold), threshold * threshold);
}

/// The standard deviation of one patch's score on something else.
double deviation_of_patch(const LevelPlan& plan) {
  return 0.37 - 0.13 * std::min(plan.content.roughness, 1.0);
}

}  // namespace

bool choose_patches(OctavePlan& plan, double threshold) {
  Points& points = plan.search.points;
  const double deviation = deviation_of_patch(plan.search);
  const double each = score_by_signs(plan.search, threshold) / deviation;
  const double deviations = each * std::sqrt(points.count);
  const bool serves = plan.confirmation
                          ? deviations >= least_to_confirm
                          : deviations >= least_to_follow &&
                                score_in_band(plan.levels[0].kept, threshold) >= least_gray_score;
  if (!serves) return false;
  if (deviations >= wanted_deviations) plan.confirmation.reset();
  if (plan.confirmation) plan.levels[0].gives_up_early = false;
  const int wanted = static_cast<int>(std::ceil(std::pow(wanted_deviations / each, 2)));
  points.count =
      std::min(points.count, round_up<int>(std::max(wanted, fewest_searched_patches), SIGN_TAPS));
  points.error = deviation / std::sqrt(points.count);
  return true;
}

double least_on_level(const PartSet& set, const LevelPlan& plan, double threshold) {
  if (plan.is_by_edges()) {
    // The gray score is the share that is seen if clutter hides the rest, and its root if a plain
    // cover does. That is the worst case, but such a cover has no edges that mislead.
    const double seen = set.is_by_shape() ? threshold : std::pow(threshold, 1.5);
    return plan.least_share * seen - score_error;
  }
  if (plan.measure == Measure::signs) return score_by_signs(plan, threshold) - plan.points.error;
  // All that keeps the final gray score below 1 may be smooth, such as uneven light. It then stays
  // whole on a level that keeps only some of the template's energy.
  const double aligned =
      score_in_band(plan.kept * (plan.is_final ? least_noise_ratio : 1), threshold);
  const double least = aligned * std::max(1 - plan.misfit * plan.content.roughness, 0.3) -
                       plan.points.error - score_error;
  return std::max(least, 0.25 * threshold);
}

float final_score(double score) {
  return score > 1 - score_error ? 1 : static_cast<float>(score);
}

double gray_score(const std::vector<double>& totals) {
  double of_template = 0, of_image = 0, of_both = 0, rounding = 0;
  for (std::size_t first = 0; first < totals.size(); first += GRAY_SUMS) {
    const double* sums = &totals[first];
    const double count = std::max(sums[POSED_N], 1.0);
    of_template += sums[GRAY_TT] - sums[GRAY_T] * sums[GRAY_T] / count;
    of_image += sums[GRAY_GG] - sums[GRAY_G] * sums[GRAY_G] / count;
    of_both += sums[GRAY_TG] - sums[GRAY_T] * sums[GRAY_G] / count;
    rounding += 1e-6 * sums[GRAY_TT];
  }
  const bool is_flat = of_template <= rounding || of_image <= 0;
  return is_flat ? NAN : of_both / std::sqrt(of_template * of_image);
}

}  // namespace clpix::detail

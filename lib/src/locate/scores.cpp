#include "locate/scores.hpp"

namespace clpix::detail {
namespace {

/// What sums of floats, and a pose that is a thousandth of a pixel off, may cost a score.
constexpr double score_error = 5e-5;
/// The noise that the sampler's six taps leave in a score, over what its eight leave in a fit.
constexpr double least_noise_ratio = 0.78;

}  // namespace

double least_on_level(const PartSet& set, const LevelPlan& plan, double threshold) {
  if (plan.least_share) {
    // The gray score is the share that is seen if clutter hides the rest, and its root if a plain
    // cover does. That is the worst case, but such a cover has no edges that mislead.
    const double seen = set.is_by_shape() ? threshold : std::pow(threshold, 1.5);
    return *plan.least_share * seen - score_error;
  }
  // All that keeps the final gray score below 1 may be smooth, such as uneven light. It then stays
  // whole on a level that keeps only some of the template's energy.
  const double square = threshold * threshold;
  const double kept = plan.kept * (plan.is_final ? least_noise_ratio : 1);
  const double aligned = threshold * std::sqrt(kept / (kept * square + 1 - square));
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

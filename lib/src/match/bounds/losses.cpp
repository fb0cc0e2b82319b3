// With I for a window and T for the template, each times the weights:
//
// - If their normalised correlation is at least B > 0, some positive multiple of I leaves at most
//   (1 - B^2) |T|^2 of T unexplained, and so it does on the core. There the best multiple, and for
//   ccoeff the best offset, leave no more.
// - If |I - T|^2 <= B |I| |T| and r = |I| / |T|, then (r - 1)^2 <= B r. That limits r, and so the
//   distance.
// - Taking the weights off the core's pixels raises a loss by at most 1 / least weight^2.
#include "match/bounds/losses.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "match/run/job_list.hpp"

namespace clpix::detail {
namespace {

/// Four times what the scorers promise: relatively, or absolutely for the normalised methods.
constexpr double score_rounding = 4e-6;
/// Devices may flush smaller scores to zero.
constexpr double smallest_score = 4 * double{FLT_MIN};
/// Of a template's tables, which are made in doubles, as a share of its energy.
constexpr double table_error = 0x1p-24;
/// Beyond this gap between the fields of two units, scores are no longer made from exact sums.
constexpr int widest_gap = 19;

double unit_of(int field) {
  return std::ldexp(1.0, field - 156);
}

}  // namespace

Loss loss_of(Method method) {
  switch (method) {
    case Method::sqdiff:
    case Method::sqdiff_normed: return LOSS_DISTANCE;
    case Method::ccorr:
    case Method::ccoeff: return LOSS_PRODUCT;
    default: return LOSS_RESIDUAL;
  }
}

bool has_means(Method method) {
  return method != Method::ccoeff && method != Method::ccoeff_normed;
}

std::optional<float> most_loss(const SampleEncoding& samples, const Job& job,
                               const TemplateEnergies& energies, int image_field, float bar) {
  // What 1 in a sum of the template's samples times the template's, or the image's, stands for.
  double unit = is_weighted(job) ? std::ldexp(job.weight_factor, job.weight_exponent) *
                                       largest_weight * largest_weight
                                 : 1;
  double slack = table_error * energies.centred;
  const Loss loss = loss_of(samples.method);
  if (samples.is_float) {
    const int field = field_of(job.stats.max_abs_bits), gap = image_field - field;
    if (gap < -widest_gap || gap > SERVED_EXPONENTS) return {};
    unit *= unit_of(field) * unit_of(loss == LOSS_PRODUCT ? image_field : field);
    // A window scores as an exact copy if it differs by no more than rounding to the image's unit.
    if (gap > 0) slack += std::ldexp(1.0 * job.pixels * samples.channels, 2 * gap - 2);
  }

  double most = 0;
  if (loss == LOSS_PRODUCT) {
    const double least = std::min(bar, FLT_MAX);
    most = (std::abs(least) * score_rounding + smallest_score - least) / unit;
  } else {
    if (loss == LOSS_RESIDUAL) {
      const double least = std::min(bar - score_rounding, 1.0);
      if (least <= 0) return {};
      most = (1 - least * least) * energies.scored;
    } else if (samples.method == Method::sqdiff) {
      most = (std::max(bar, 0.0F) * (1 + score_rounding) + smallest_score) / unit;
    } else {
      const double worst = std::max(bar, 0.0F) + score_rounding;
      if (worst >= 1) return {};
      most = worst * (1 + worst / 2 + std::sqrt(worst + worst * worst / 4)) * energies.scored;
    }
    most = (most + slack) / energies.least_weight;
  }
  if (!(std::abs(most) < FLT_MAX / 2)) return most < 0 ? std::optional(-FLT_MAX / 2) : std::nullopt;
  return std::max(std::nextafter(static_cast<float>(most), FLT_MAX),
                  std::abs(most) < smallest_score ? static_cast<float>(smallest_score) : -FLT_MAX);
}

}  // namespace clpix::detail

// The last tests of a field that has stopped growing. What they admit leads on to nothing else.
#include "shifts/field_fits.hpp"

namespace clpix::detail {
namespace {

/// How far a fit may end from what its neighbours predict, in pixels, and how far at most if it is
/// noisy. Most fits that end further off have followed the noise.
constexpr float predicted_within = 0.75F, noisy_within = 1;
/// The squared misalignment at a window's centre, in pixels, at which it is fitted again, and at
/// which it does not hold unless that succeeds.
constexpr float suspect_centre = 0.2F, wrong_centre = 0.4F;
/// By this factor the misfit at a window's centre may exceed that of noise.
constexpr float noise_margin = 3;

bool is_contradicted(const FieldFits& field, std::uint32_t i) {
  const WindowFit& own = field.windows[i];
  const int enough = is_strong(own.fit) ? 1 : 4;
  int holding = 0, agreeing = 0, better = 0;
  field.around.for_each_near(i, [&](std::uint32_t number) {
    const WindowFit& other = field.windows[number];
    if (agreeing >= enough || !other.holds) return;
    ++holding;
    agreeing += field.agree(own, other) ? 1 : 0;
    better += is_far_better(other.fit, own.fit) ? 1 : 0;
  });
  return is_strong(own.fit) ? agreeing == 0 && better >= 2
                            : agreeing == 0 || 2 * agreeing < holding;
}

void drop_the_contradicted(FieldFits& field) {
  std::vector<std::uint32_t> dropped;
  for (const std::uint32_t i : field.with_peaks) {
    if (field.windows[i].holds && is_contradicted(field, i)) dropped.push_back(i);
  }
  for (const std::uint32_t i : dropped) field.windows[i].holds = false;
}

/// The misfit that noise alone would leave in a window, going by the best of its neighbours. Noise
/// may be a share of the contrast or a fixed level, so the larger of the two counts.
float noise_at(const FieldFits& field, std::uint32_t i, const Fit& fit) {
  float noise = misfit_of(fit);
  const auto consider = [&](std::uint32_t number) {
    const WindowFit& other = field.windows[number];
    const float ratio = std::max(other.fit.contrast / fit.contrast, 1.0F);
    if (other.holds) noise = std::min(noise, misfit_of(other.fit) * ratio * ratio);
  };
  field.around.for_each_near(i, consider);
  for (const std::uint32_t number : field.around.apart(i)) consider(number);
  return noise;
}

/// The windows that hold beside one that does not.
Interpolator rim_of(const FieldFits& field) {
  std::vector<bool> is_taken(field.windows.size());
  std::vector<Position> places;
  std::vector<Motion> motions;
  for (std::uint32_t i = 0; i < field.windows.size(); ++i) {
    if (field.windows[i].holds) continue;
    field.around.for_each_near(i, [&](std::uint32_t number) {
      const WindowFit& other = field.windows[number];
      if (!other.holds || is_taken[number]) return;
      is_taken[number] = true;
      places.push_back({other.x, other.y});
      motions.push_back(other.fit.motion);
    });
  }
  return {std::move(places), std::move(motions)};
}

/// Faint windows have too little evidence of their own, and get a last fit from what the field
/// predicts. It must stay there, and either be beside `least_holding` windows that hold, or meet
/// the window's own peak. Returns whether any does.
bool admit_the_predicted(FieldFits& field, int least_holding) {
  const Interpolator rim = rim_of(field);
  if (rim.is_empty()) return false;
  std::vector<FitRequest> requests;
  for (const std::uint32_t i : field.with_peaks) {
    const WindowFit& own = field.windows[i];
    if (own.holds) continue;
    int holding = 0;
    field.around.for_each_near(
        i, [&](std::uint32_t other) { holding += field.windows[other].holds ? 1 : 0; });
    const Motion start = rim.at({own.x, own.y});
    if (holding >= least_holding || field.is_at_peak(i, start)) requests.push_back({i, start});
  }
  const std::vector<Fit> fits = field.fitter.fit(requests);
  bool any = false;
  for (std::size_t n = 0; n < fits.size(); ++n) {
    const Fit& fit = fits[n];
    const std::uint32_t i = requests[n].window;
    const bool has_evidence =
        fit.evidence >= 1.5F || (fit.error > 0 && field.is_at_peak(i, fit.motion));
    // A close fit with a large error has slid along an edge, and earns no allowance.
    const float allowance = fit.correlation < 0.8F ? 0.7F * fit.error : 0;
    const float allowed = std::min(predicted_within + allowance, noisy_within);
    if (!has_evidence || !are_within(fit.motion, requests[n].start, allowed)) continue;
    // A poor fit amid good ones is not faint, but hidden or torn.
    if (misfit_of(fit) > 0.2F + 10 * noise_at(field, i, fit)) continue;
    field.windows[i].fit = fit;
    field.windows[i].holds = any = true;
  }
  return any;
}

/// Across a crack or a thin shear layer, a window can fit much of its area and still be misaligned
/// at its centre.
bool is_misaligned(const FieldFits& field, std::uint32_t i, float squared_pixels) {
  const WindowFit& own = field.windows[i];
  const float excess = own.fit.centre_misfit - squared_pixels * own.fit.centre_detail;
  if (excess <= 0) return false;
  // In an even field, a poor centre only means that a particle has left the light.
  bool is_uneven = false, is_alone = true;
  field.around.for_each_near(i, [&](std::uint32_t number) {
    const WindowFit& other = field.windows[number];
    if (!other.holds) return;
    is_uneven = is_uneven || !are_within(own.fit.motion, other.at(own), 0.6F + 5 * other.fit.error);
    is_alone = false;
  });
  return (is_uneven || is_alone) && excess > noise_margin * noise_at(field, i, own.fit);
}

/// Whether a fit of the window's central half fits well or takes one side. A compromise between
/// two sides is wrong for both.
bool mends(const FieldFits& field, const BestFit& half) {
  const WindowFit& own = field.windows[half.window];
  const Fit& fit = half.fit;
  if (half.is_ambiguous || !is_plausible(fit) || fit.correlation < own.fit.correlation)
    return false;
  if (misfit_of(fit) < 0.02F + noise_margin * noise_at(field, half.window, own.fit)) return true;
  if (fit.centre_misfit > 2 * wrong_centre * fit.centre_detail + misfit_of(own.fit) / 4)
    return false;
  bool takes_a_side = false;
  field.around.for_each_near(half.window, [&](std::uint32_t number) {
    const WindowFit& other = field.windows[number];
    takes_a_side |= other.holds && is_far_better(other.fit, own.fit) &&
                    are_within(fit.motion, other.at(own), predicted_within);
  });
  return takes_a_side;
}

/// A misaligned window is fitted again on its central half, from its own warp and from those of its
/// better neighbours.
void refit_centres(FieldFits& field) {
  std::vector<FitRequest> requests;
  std::vector<std::uint32_t> wrong;
  for (const std::uint32_t i : field.with_peaks) {
    const WindowFit& own = field.windows[i];
    if (!own.holds || !is_misaligned(field, i, suspect_centre)) continue;
    if (is_misaligned(field, i, wrong_centre)) wrong.push_back(i);
    requests.push_back({i, own.fit.motion, true});
    const auto first = static_cast<std::ptrdiff_t>(requests.size());
    field.around.for_each_near(i, [&](std::uint32_t number) {
      const WindowFit& other = field.windows[number];
      if (!other.holds || misfit_of(other.fit) >= misfit_of(own.fit)) return;
      const Motion start = other.at(own);
      const auto is_alike = [&](const FitRequest& made) {
        return are_within(made.start, start, 1);
      };
      if (std::none_of(requests.begin() + first, requests.end(), is_alike))
        requests.push_back({i, start, true});
    });
  }
  std::vector<BestFit> halves = field.best_fits(requests);
  const auto fails = [&](const BestFit& half) { return !mends(field, half); };
  halves.erase(std::remove_if(halves.begin(), halves.end(), fails), halves.end());
  for (const std::uint32_t i : wrong) field.windows[i].holds = false;
  for (const BestFit& half : halves) {
    field.windows[half.window].fit = half.fit;
    field.windows[half.window].holds = true;
  }
}

}  // namespace

void review_field(FieldFits& field) {
  drop_the_contradicted(field);
  // Later layers close gaps, but need too many neighbours to push the rim outwards.
  for (const int least_holding : {2, 4, 4}) {
    if (!admit_the_predicted(field, least_holding)) break;
  }
  refit_centres(field);
}

}  // namespace clpix::detail

#include "shifts/field_fits.hpp"

#include "runtime/basics.hpp"

namespace clpix::detail {

FieldFits::FieldFits(Chain& chain, const FieldInput& its_input, const std::vector<Shift>& its_peaks)
    : input(its_input), peaks(its_peaks), around(its_input.windows), fitter(chain, its_input) {
  windows.reserve(peaks.size());
  with_peaks.reserve(peaks.size());
  for (const Shift& peak : peaks) {
    const bool has_peak = peak.status == ShiftStatus::ok || peak.status == ShiftStatus::edge;
    if (has_peak) with_peaks.push_back(static_cast<std::uint32_t>(windows.size()));
    windows.push_back({{}, peak.x, peak.y, has_peak, false});
  }
}

bool FieldFits::may_have_slid(std::uint32_t window, const Fit& fit) const {
  // With no noise, an outline shows only in the normal equations.
  const float freedom = input.options.shape == WindowShape::quadratic ? 2.0F : 1.0F;
  if (fit.looseness > 100 * freedom) return true;
  // Noise stiffens those equations, but does not correlate between the images.
  const float spread = fit.error * std::sqrt(static_cast<float>(area(input.windows.size(window))));
  if (spread * (fit.coherence / fit.loose_coherence - 1) > 6.5F * freedom * freedom) return true;
  // A close fit's error must not be larger than the share of noise in its gradients explains. Short
  // of a floor, it is left alone: small windows on bricks have such errors, and are right.
  return fit.correlation >= 0.9F && fit.error >= 0.03F && fit.evidence < 2 * certain_evidence &&
         spread * spread > freedom * std::max(5 + 150 * (1 - fit.coherence), 18.0F);
}

bool FieldFits::would_leave(std::uint32_t window, const Motion& motion) const {
  const auto share_inside = [](float centre, int side, int whole) {
    const float from_rim = std::min(centre + 0.5F, static_cast<float>(whole) - 0.5F - centre);
    return std::clamp(0.5F + from_rim / static_cast<float>(side), 0.0F, 1.0F);
  };
  const Size size = input.windows.size(window), image = input.second.image.size();
  const float inside = share_inside(windows[window].x + motion.dx, size.width, image.width) *
                       share_inside(windows[window].y + motion.dy, size.height, image.height);
  return inside < 0.8F * fitter.least_cover();
}

float FieldFits::noise_at(std::uint32_t window, const Fit& fit) const {
  float noise = misfit_of(fit);
  around.for_each_around(window, [&](std::uint32_t number) {
    const WindowFit& other = windows[number];
    const float ratio = std::max(other.fit.contrast / fit.contrast, 1.0F);
    if (other.holds) noise = std::min(noise, misfit_of(other.fit) * ratio * ratio);
  });
  return noise;
}

std::vector<std::vector<std::uint32_t>> FieldFits::islands(bool must_agree) const {
  std::vector<std::uint8_t> is_left(windows.size());
  for (const std::uint32_t i : with_peaks) is_left[i] = windows[i].holds ? 1 : 0;
  std::vector<std::vector<std::uint32_t>> all;
  for (const std::uint32_t first : with_peaks) {
    if (std::exchange(is_left[first], 0) == 0) continue;
    std::vector<std::uint32_t>& island = all.emplace_back(1, first);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (std::size_t next = 0; next < island.size(); ++next) {
      const WindowFit& from = windows[island[next]];
      around.for_each_near(island[next], [&](std::uint32_t i) {
        if (is_left[i] == 0 || (must_agree && !agree(from, windows[i]))) return;
        is_left[i] = 0;
        island.push_back(i);
      });
    }
  }
  return all;
}

std::vector<BestFit> FieldFits::best_fits(const std::vector<FitRequest>& requests) {
  const std::vector<Fit> fits = fitter.fit(requests);
  const auto merit = [](const Fit& fit) { return fit.evidence > 0 ? fit.correlation : 0; };
  std::vector<BestFit> all;
  all.reserve(fits.size());
  for (std::size_t first = 0, end = 0; first < fits.size(); first = end) {
    BestFit best{requests[first].window, fits[first], false};
    for (; end < fits.size() && requests[end].window == best.window; ++end) {
      if (merit(fits[end]) > merit(best.fit)) best.fit = fits[end];
    }
    for (std::size_t i = first; i < end; ++i) {
      // A fit that did not settle counts too: on a ridge, none does.
      best.is_ambiguous |=
          !beats(best.fit, fits[i]) && !are_within(fits[i].motion, best.fit.motion, 1);
    }
    all.push_back(best);
  }
  return all;
}

}  // namespace clpix::detail

#include "shifts/field_fits.hpp"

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
      const bool is_beaten =
          is_far_better(best.fit, fits[i]) || best.fit.correlation > fits[i].correlation + 0.25F;
      best.is_ambiguous |= !is_beaten && !are_within(fits[i].motion, best.fit.motion, 1);
    }
    all.push_back(best);
  }
  return all;
}

}  // namespace clpix::detail

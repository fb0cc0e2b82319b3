// The last tests of a field that has stopped growing. What they admit leads on to nothing else.
#include "input/tiles.hpp"
#include "runtime/basics.hpp"
#include "shifts/field_fits.hpp"

namespace clpix::detail {
namespace {

/// How far a fit may end from what its neighbours predict, in pixels, and how far at most if it is
/// noisy. Most fits that end further off have followed the noise.
constexpr float predicted_within = 0.75F, noisy_within = 1;
/// The squared misalignment at a window's centre, in pixels, at which it is fitted again, and at
/// which that has failed.
constexpr float suspect_centre = 0.2F, wrong_centre = 0.7F;
constexpr std::size_t most_sides = 3;
/// In pixels. Beyond it, over 1% of the windows are a pixel off.
constexpr float most_from_blur = 0.16F;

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
  field.around.for_each_around(i, [&](std::uint32_t number) {
    const WindowFit& other = field.windows[number];
    const float ratio = std::max(other.fit.contrast / fit.contrast, 1.0F);
    if (other.holds) noise = std::min(noise, misfit_of(other.fit) * ratio * ratio);
  });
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

int count_holding_near(const FieldFits& field, std::uint32_t i) {
  int holding = 0;
  field.around.for_each_near(
      i, [&](std::uint32_t other) { holding += field.windows[other].holds ? 1 : 0; });
  return holding;
}

/// Faint windows have too little evidence of their own, and get a last, stiff fit from what the
/// field predicts. It must stay there, and either be beside `least_holding` windows that hold, or
/// meet the window's own peak. Returns whether any does.
bool admit_the_predicted(FieldFits& field, int least_holding) {
  const Interpolator rim = rim_of(field);
  if (rim.is_empty()) return false;
  std::vector<FitRequest> requests;
  for (const std::uint32_t i : field.with_peaks) {
    const WindowFit& own = field.windows[i];
    if (own.holds) continue;
    const Motion start = rim.at({own.x, own.y});
    if (count_holding_near(field, i) >= least_holding || field.is_at_peak(i, start))
      requests.push_back({i, start, true});
  }
  const std::vector<Fit> fits = field.fitter.fit(requests);
  bool any = false;
  for (std::size_t n = 0; n < fits.size(); ++n) {
    const Fit& fit = fits[n];
    const std::uint32_t i = requests[n].window;
    // Away from the field, a few peaks in a hundred meet any prediction by chance.
    const bool has_evidence =
        count_holding_near(field, i) == 0
            ? fit.evidence >= 3
            : fit.evidence >= 1.5F || (fit.error > 0 && field.is_at_peak(i, fit.motion));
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

/// Where most windows fail, a few match by chance: a word matches another, and a coin the next.
/// Such a match cannot grow beyond its object. So a group of adjacent windows must then be large,
/// or fit almost perfectly somewhere.
void drop_islands(FieldFits& field) {
  if (4 * field.count_holding() >= field.with_peaks.size()) return;
  const Windows& windows = field.input.windows;
  std::vector<bool> is_seen(windows.count());
  for (const std::uint32_t first : field.with_peaks) {
    if (!field.windows[first].holds || is_seen[first]) continue;
    is_seen[first] = true;
    std::vector<std::uint32_t> island{first};
    Rect bounds = windows.window(first);
    bool is_perfect = false;
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (std::size_t next = 0; next < island.size(); ++next) {
      const Fit& fit = field.windows[island[next]].fit;
      is_perfect |= is_strong(fit) && fit.correlation >= 0.95F;
      bounds = bounds_of(bounds, windows.window(island[next]));
      field.around.for_each_near(island[next], [&](std::uint32_t i) {
        if (!field.windows[i].holds || is_seen[i]) return;
        is_seen[i] = true;
        island.push_back(i);
      });
    }
    if (is_perfect || area({bounds.width, bounds.height}) >= 16 * area(windows.size(first)))
      continue;
    for (const std::uint32_t i : island) field.windows[i].holds = false;
  }
}

/// What noise adds to a fit's error in a smooth picture, whose gradients correlate less than its
/// values. It is capped, so that no one window decides an average.
float error_from_blur(const Fit& fit) {
  return std::fmin(fit.error * std::fmax(fit.correlation / fit.coherence - 1, 0.0F),
                   2 * most_from_blur);
}

/// Drops the regions that are too smooth for their noise. Their fits agree, yet many are a pixel
/// off. One window's estimate of that is itself noisy, so those around it have a say.
void drop_the_blurred(FieldFits& field) {
  std::vector<std::uint32_t> dropped;
  for (const std::uint32_t i : field.with_peaks) {
    if (!field.windows[i].holds || field.windows[i].fit.error < 0.1F) continue;
    float sum = error_from_blur(field.windows[i].fit), count = 1;
    field.around.for_each_around(i, [&](std::uint32_t other) {
      if (!field.windows[other].holds) return;
      sum += error_from_blur(field.windows[other].fit);
      ++count;
    });
    if (sum > most_from_blur * count) dropped.push_back(i);
  }
  for (const std::uint32_t i : dropped) field.windows[i].holds = false;
}

/// Across a crack or a thin shear layer, a window can fit much of its area and still be misaligned
/// at its centre. The misfit of a small window scatters more, since it has few features.
bool is_misaligned(const FieldFits& field, std::uint32_t i) {
  const Fit& fit = field.windows[i].fit;
  const float excess = fit.centre_misfit - suspect_centre * fit.centre_detail;
  if (excess <= 0) return false;
  const float noise = noise_at(field, i, fit);
  const float scatter = 8 / std::sqrt(static_cast<float>(area(field.input.windows.size(i))));
  return excess > (1 + scatter) * noise && misfit_of(fit) > (1 + 3 * scatter) * noise;
}

/// Stiff fits of a window from what those around it imply: one for each side of a crack, from the
/// window that fits best there. Nothing if the field is even; a poor centre then only means that a
/// particle has left the light.
std::vector<FitRequest> sides_of(const FieldFits& field, std::uint32_t i) {
  const WindowFit& own = field.windows[i];
  std::vector<const WindowFit*> others;
  others.reserve(2 * Neighbours::most);
  field.around.for_each_around(i, [&](std::uint32_t number) {
    if (field.windows[number].holds) others.push_back(&field.windows[number]);
  });
  std::stable_sort(others.begin(), others.end(), [](const WindowFit* a, const WindowFit* b) {
    return misfit_of(a->fit) < misfit_of(b->fit);
  });
  std::vector<FitRequest> sides;
  bool is_uneven = false;
  for (const WindowFit* other : others) {
    const Motion motion = other->at(own);
    const auto is_alike = [&](const FitRequest& side) { return are_within(side.start, motion, 1); };
    if (sides.size() < most_sides && std::none_of(sides.begin(), sides.end(), is_alike))
      sides.push_back({i, motion, true});
    // A fit that smears a crack lies half-way between its sides.
    const float tolerance = 1 + 5 * other->fit.error;
    is_uneven |= own.holds ? misfit_of(other->fit) < misfit_of(own.fit) &&
                                 !are_within(motion, own.fit.motion, tolerance)
                           : !are_within(motion, sides[0].start, 1 + tolerance);
  }
  if (!is_uneven) sides.clear();
  return sides;
}

/// Measures the centres of misaligned windows again, and of those that failed between two motions.
/// Each side's warp is fitted to the window's central half and quarter. At each size, the fit that
/// suits the centre best wins. The two winners must bear out the window's fit, or else each other.
void refit_centres(FieldFits& field) {
  std::vector<FitRequest> requests;
  for (const std::uint32_t i : field.with_peaks) {
    const WindowFit& own = field.windows[i];
    if (own.holds && !is_misaligned(field, i)) continue;
    std::vector<FitRequest> starts = sides_of(field, i);
    if (starts.empty()) continue;
    if (own.holds) starts.push_back({i, own.fit.motion});  // It may follow a shear layer.
    for (const int halvings : {1, 2}) {
      for (FitRequest& start : starts) start.halvings = halvings;
      requests.insert(requests.end(), starts.begin(), starts.end());
    }
  }
  const std::vector<Fit> fits = field.fitter.fit(requests);
  std::size_t next = 0;
  const auto take_winner = [&](int halvings) {
    const Fit* best = nullptr;
    for (; next < fits.size() && requests[next].halvings == halvings; ++next) {
      const Fit& fit = fits[next];
      if (fit.error > 0 && (best == nullptr || fit.centre_misfit < best->centre_misfit))
        best = &fit;
    }
    return best;
  };
  while (next < fits.size()) {
    const std::uint32_t i = requests[next].window;
    const Fit* half = take_winner(1);
    const Fit* quarter = take_winner(2);
    const auto bear_out = [&](const Fit& fit, float noise) {
      return are_within(half->motion, fit.motion, predicted_within + noise) &&
             are_within(quarter->motion, fit.motion, predicted_within + noise) &&
             half->centre_misfit < wrong_centre * half->centre_detail + noise;
    };
    WindowFit& own = field.windows[i];
    if (half == nullptr || quarter == nullptr) {
      own.holds = false;
    } else if (!own.holds || !bear_out(own.fit, 1.5F * noise_at(field, i, own.fit))) {
      own.fit = *half;
      own.holds = bear_out(*half, 0);
    }
  }
}

}  // namespace

void review_field(FieldFits& field) {
  drop_the_contradicted(field);
  // Later layers close gaps, but need too many neighbours to push the rim outwards.
  for (const int least_holding : {2, 4, 4}) {
    if (!admit_the_predicted(field, least_holding)) break;
  }
  drop_islands(field);
  drop_the_blurred(field);
  refit_centres(field);
}

}  // namespace clpix::detail

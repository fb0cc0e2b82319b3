// The last tests of a field that has stopped growing. What they admit leads on to nothing else.
#include <complex>

#include "runtime/basics.hpp"
#include "shifts/field_fits.hpp"

namespace clpix::detail {
namespace {

/// How far a fit may end from what its neighbours predict, in pixels, and how far at most if it is
/// noisy. Most fits that end further off have followed the noise.
constexpr float predicted_within = 0.75F, noisy_within = 1;
/// In pixels. Beyond it, over 1% of the windows are a pixel off.
constexpr float most_from_blur = 0.16F;

bool is_contradicted(const FieldFits& field, std::uint32_t i) {
  const WindowFit& own = field.windows[i];
  if (is_strong(own.fit) && field.agrees_with_a_neighbour(i)) return false;
  int holding = 0, agreeing = 0, better = 0;
  field.around.for_each_near(i, [&](std::uint32_t number) {
    const WindowFit& other = field.windows[number];
    if (agreeing >= 4 || !other.holds) return;
    ++holding;
    agreeing += field.agree(own, other) ? 1 : 0;
    better += is_far_better(other.fit, own.fit) ? 1 : 0;
  });
  return is_strong(own.fit) ? better >= 2 : agreeing == 0 || 2 * agreeing < holding;
}

void drop_the_contradicted(FieldFits& field) {
  std::vector<std::uint32_t> dropped;
  for (const std::uint32_t i : field.with_peaks) {
    if (field.windows[i].holds && is_contradicted(field, i)) dropped.push_back(i);
  }
  for (const std::uint32_t i : dropped) field.windows[i].holds = false;
}

/// The windows that hold beside one that does not.
Interpolator rim_of(const FieldFits& field) {
  std::vector<bool> is_taken(field.windows.size());
  std::vector<Position> places;
  std::vector<Motion> motions;
  for (std::uint32_t i = 0; i < field.windows.size(); ++i) {
    if (field.windows[i].holds || field.windows[i].has_left) continue;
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
    if (own.holds || own.has_left) continue;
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
    if (misfit_of(fit) > 0.2F + 10 * field.noise_at(i, fit)) continue;
    field.windows[i].fit = fit;
    field.windows[i].holds = any = true;
  }
  return any;
}

/// Where most windows fail, a few match by chance: a word matches another, and a coin the next.
/// Such a match cannot grow beyond its object. So a group of adjacent windows must then fit
/// almost perfectly for a good part, or be three windows thick, which a row of like objects is not.
void drop_islands(FieldFits& field) {
  const auto holds = [&](std::uint32_t i) { return field.windows[i].holds; };
  const auto is_inner = [&](std::uint32_t i) {
    const Neighbours apart = field.around.apart(i);
    return apart.size() == Neighbours::most && std::all_of(apart.begin(), apart.end(), holds);
  };
  const auto is_close = [&](std::uint32_t i) { return field.windows[i].fit.correlation >= 0.95F; };
  const auto is_sure = [&](std::uint32_t i) {
    return is_close(i) && is_strong(field.windows[i].fit);
  };
  for (const std::vector<std::uint32_t>& island : field.islands(false)) {
    const auto close =
        static_cast<std::size_t>(std::count_if(island.begin(), island.end(), is_close));
    if (std::any_of(island.begin(), island.end(), is_inner) ||
        (3 * close > island.size() && std::any_of(island.begin(), island.end(), is_sure))) {
      continue;
    }
    for (const std::uint32_t i : island) field.windows[i].holds = false;
  }
}

/// Whether most windows, or most of those that hold, overlap one straight line.
bool lie_along_a_line(const FieldFits& field, bool must_hold) {
  using Vector = std::complex<double>;
  Vector sum, skew;
  double count = 0, spread = 0, areas = 0;
  for (const std::uint32_t i : field.with_peaks) {
    if (must_hold && !field.windows[i].holds) continue;
    const Vector place(field.windows[i].x, field.windows[i].y);
    ++count;
    sum += place;
    skew += place * place;
    spread += std::norm(place);
    areas += static_cast<double>(area(field.input.windows.size(i)));
  }
  const double across = (spread - std::norm(sum) / count - std::abs(skew - sum * sum / count)) / 2;
  return across < areas / 4;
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

void admit_in_layers(FieldFits& field) {
  // Later layers close gaps, but need too many neighbours to push the rim outwards.
  for (const int least_holding : {2, 4, 4, 4, 4, 4}) {
    if (!admit_the_predicted(field, least_holding)) break;
  }
}

}  // namespace

void review_field(FieldFits& field) {
  drop_the_contradicted(field);
  std::vector<WindowFit> few;
  const std::size_t all = field.with_peaks.size(), holding = field.count_holding();
  // A line of text matches another, and then predicts the lines beside it. On a small page, those
  // are most.
  if (6 * holding > all && 2 * holding < all && lie_along_a_line(field, true) &&
      !lie_along_a_line(field, false))
    drop_islands(field);
  if (4 * holding < all) few = field.windows;
  admit_in_layers(field);
  // Few fits are trusted if they predict most others. Otherwise what they admitted is no support.
  if (!few.empty() && 2 * field.count_holding() < all) {
    field.windows = std::move(few);
    drop_islands(field);
    admit_in_layers(field);
  }
  drop_the_blurred(field);
  check_halves(field);
}

}  // namespace clpix::detail

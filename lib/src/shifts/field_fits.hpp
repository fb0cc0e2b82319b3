// The fits of a field's windows while it is refined, and the tests that decide whether one *holds*,
// which is to say that it will be `ok`. docs/fields.md explains them.
#pragma once

#include <algorithm>
#include <cmath>

#include "shifts/fitter.hpp"
#include "shifts/interpolator.hpp"
#include "shifts/neighbourhood.hpp"

namespace clpix::detail {

inline float squared(float x, float y) {
  return x * x + y * y;
}

inline bool are_within(const Motion& a, const Motion& b, float pixels) {
  return squared(a.dx - b.dx, a.dy - b.dy) <= pixels * pixels;
}

inline bool has_settled(const Fit& fit) {
  return fit.error > 0;
}

/// Better than most fits to unrelated pixels, so that neighbours can bear it out.
inline bool is_plausible(const Fit& fit) {
  return fit.evidence >= 3.5F && fit.least_evidence >= 1.5F && fit.error <= 0.6F;
}

/// A correlation that a lesser peak, or a window across a crack, hardly ever reaches.
constexpr float near_perfect = 0.99F;

/// The evidence that unrelated pixels hardly ever reach.
constexpr float certain_evidence = 12;

/// Good enough to need no neighbours. Smooth detail gives little evidence even if it fits
/// perfectly.
inline bool is_strong(const Fit& fit) {
  return fit.least_evidence >= 6 && fit.error <= 0.15F &&
         fit.evidence >= (fit.correlation >= 0.98F ? 7 : certain_evidence);
}

/// The share of the variance that a fit leaves, with a floor for the sampler's own errors.
inline float misfit_of(const Fit& fit) {
  return 1.002F - fit.correlation;
}

inline bool is_far_better(const Fit& fit, const Fit& other) {
  return 2 * misfit_of(fit) < misfit_of(other);
}

/// Whether of two fits at different places, the first must be the true one.
inline bool beats(const Fit& fit, const Fit& other) {
  return is_far_better(fit, other) || fit.correlation > other.correlation + 0.25F;
}

struct WindowFit {
  /// What this fit implies at another window's centre.
  Motion at(const WindowFit& other) const { return carried(fit.motion, other.x - x, other.y - y); }

  Fit fit{};
  float x = 0, y = 0;
  bool has_peak = false;  ///< It is neither flat nor invalid.
  bool holds = false;
  bool has_left = false;  ///< The picture, by what the windows that hold last implied.
};

/// The best of one window's fits from several starts.
struct BestFit {
  std::uint32_t window;
  Fit fit;
  bool is_ambiguous;  ///< A fit at another place is nearly as good.
};

class FieldFits {
 public:
  /// `its_peaks` are the shifts in whole pixels, with their rivals marked.
  FieldFits(Chain& chain, const FieldInput& its_input, const std::vector<Shift>& its_peaks);

  std::size_t count_holding() const {
    const auto holds = [](const WindowFit& window) { return window.holds; };
    return static_cast<std::size_t>(std::count_if(windows.begin(), windows.end(), holds));
  }

  /// Whether the shifts differ as the mean of both gradients says. The gradients must be alike too,
  /// and more so if the test `is_strict`.
  bool agree(const WindowFit& a, const WindowFit& b, bool is_strict = false) const {
    const Motion forth = a.at(b), back = b.at(a);
    const float ax = forth.dx - b.fit.motion.dx, ay = forth.dy - b.fit.motion.dy;
    const float bx = a.fit.motion.dx - back.dx, by = a.fit.motion.dy - back.dy;
    const float off =
        squared(ax + bx, ay + by) + (is_strict ? 2.25F : 0.25F) * squared(ax - bx, ay - by);
    if (off <= 1) return true;
    const float tolerance = 0.5F + 1.1F * std::max(a.fit.error, b.fit.error) +
                            0.03F * std::sqrt(squared(b.x - a.x, b.y - a.y));
    return off <= 4 * tolerance * tolerance;
  }

  bool agrees_with_a_neighbour(std::uint32_t window) const {
    return around.any_near(window, [&](std::uint32_t other) {
      return windows[other].holds && agree(windows[window], windows[other]);
    });
  }

  /// Whether the window's own search leads to this motion too.
  bool is_at_peak(std::uint32_t window, const Motion& motion) const {
    return are_within(motion, {peaks[window].dx, peaks[window].dy, 0, 0, 0, 0}, 1.5F);
  }

  /// Whether a fit may have slid along an outline or into a corner, held there only by noise or by
  /// the steps of the pixels.
  bool may_have_slid(std::uint32_t window, const Fit& fit) const;

  /// Whether too little of the window would lie in the second image for a fit.
  bool would_leave(std::uint32_t window, const Motion& motion) const;

  /// The misfit that noise alone would leave in a window, going by the best of its neighbours.
  /// Noise may be a share of the contrast or a fixed level, so the larger of the two counts.
  float noise_at(std::uint32_t window, const Fit& fit) const;

  /// The groups of adjacent windows that hold. If they `must_agree`, a jump in the shift parts
  /// them.
  std::vector<std::vector<std::uint32_t>> islands(bool must_agree) const;

  /// The requests for one window must be consecutive. Blocks.
  std::vector<BestFit> best_fits(const std::vector<FitRequest>& requests);

  const FieldInput& input;
  const std::vector<Shift>& peaks;
  const Neighbourhood around;
  Fitter fitter;
  std::vector<WindowFit> windows;
  std::vector<std::uint32_t> with_peaks;
};

/// Finds seeds, and grows the field from them. `queue` is the fitter's. Blocks.
void grow_field(FieldFits& field, const Queue& queue);

struct Repeats {
  /// Those of the islands that would fit as well, or better, some way beyond their search.
  std::vector<std::uint32_t> windows;
  /// For some of those that would fit better, the places to compare.
  std::vector<FitRequest> starts;
};

/// `queue` is the fitter's. Blocks.
Repeats find_repeats(FieldFits& field, const Queue& queue);

/// Drops the fits that their neighbours contradict, admits faint ones that they predict, drops
/// chance matches and blurred regions, and ends with check_halves(). Blocks.
void review_field(FieldFits& field);

/// Where the field is uneven, confirms, mends or drops each window by the fits of its halves.
/// Blocks.
void check_halves(FieldFits& field);

}  // namespace clpix::detail

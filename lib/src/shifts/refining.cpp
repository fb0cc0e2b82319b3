// A window *holds* once its fit is borne out. Seeds hold by themselves, or by the own peaks of
// windows that share no pixels with them. The field then grows in rounds: windows hold if they agree
// with a neighbour that does, and the others are fitted again from the nearest warp that holds. Each
// round is one batch on the device. docs/results.md explains the tests.
#include "shifts/refining.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstdio>

#include "runtime/basics.hpp"
#include "shifts/interpolator.hpp"
#include "shifts/neighbourhood.hpp"
#include "shifts/seeds.hpp"

namespace clpix::detail {
namespace {
float knob(const char* n, float v) { const char* e = std::getenv(n); return e ? std::strtof(e, nullptr) : v; }

constexpr float none = std::numeric_limits<float>::quiet_NaN();

/// The evidence with which a fit holds by itself, and that which it needs beside its neighbours'.
const float strong_evidence = knob("ZS", 12), weak_evidence = knob("ZW", 3.5F);
const float weak_least = knob("ZWL", 1.5F), strong_least = knob("ZSL", 6), most_error = knob("ERR", 0.6F);
const float tol0 = knob("T0", 0.5F), tol1 = knob("T1", 0.03F), tol2 = knob("T2", 1.1F);
const float cen0 = knob("C0", 0.4F), cen1 = knob("C1", 3), clear_gap = knob("GAP", 0.1F);
const float zr = knob("ZR", 5), near_px = knob("NEAR", 0.8F), votes_needed = knob("V", 4), zc = knob("ZC", 7), fc = knob("FC", 0.98F);
const float knob_limit = knob("GL", 10), c2 = knob("C2", 0.2F), zf = knob("ZF", 1.5F), es = knob("ES", 0.15F), bend = knob("BEND", 0.5F), sus = knob("SUS", 0.6F);
const float knob_half = knob("H", 0.02F), ridge = knob("RIDGE", 30), layers = knob("LAY", 3), ne = knob("NE", 0.5F);
const int debug = static_cast<int>(knob("DBG", 0));
/// Restarts from an adjacent window, for each window.
constexpr int most_restarts = 3;

bool is_plausible(const Fit& fit) {
  return fit.evidence >= weak_evidence && fit.least_evidence >= weak_least && fit.error <= most_error;
}

bool is_strong(const Fit& fit) {
  return is_plausible(fit) && fit.least_evidence >= strong_least && fit.error <= es &&
         fit.evidence >= (fit.correlation >= fc ? zc : strong_evidence);
}

/// The share of the variance that a fit leaves, with a floor for the sampler's own errors.
float misfit_of(const Fit& fit) {
  return 1.002F - fit.correlation;
}

bool is_far_better(const Fit& fit, const Fit& other) {
  return 2 * misfit_of(fit) < misfit_of(other);
}

float squared(float x, float y) {
  return x * x + y * y;
}

bool are_within(const Motion& a, const Motion& b, float pixels) {
  return squared(a.dx - b.dx, a.dy - b.dy) <= pixels * pixels;
}

/// How far a window's peak stands above its rival, as a share of a perfect match.
float lead_of(const Shift& shift, Method method) {
  if (std::isnan(shift.dudx)) return 1;
  if (method == Method::ccoeff_normed) return shift.score - shift.rival;
  if (method == Method::ccoeff || method == Method::ccorr) return 1 - shift.rival / shift.score;
  const float best = method == Method::ccorr_normed ? 1 : 0;
  return (1 - (shift.score - best) / (shift.rival - best)) / 4;
}

class Growth {
 public:
  Growth(Chain& chain, const FieldInput& input, const std::vector<Shift>& peaks)
      : input_(input),
        peaks_(peaks),
        around_(input.windows),
        fitter_(chain, input),
        states_(peaks.size()) {
    for (std::uint32_t i = 0; i < peaks.size(); ++i) {
      states_[i].x = peaks[i].x;
      states_[i].y = peaks[i].y;
      states_[i].has_peak = peaks[i].status == ShiftStatus::ok || peaks[i].status == ShiftStatus::edge;
      if (states_[i].has_peak) with_peaks_.push_back(i);
    }
  }

  void run(const Queue& queue) {
    start_from_clear_peaks();
    grow();
    start_from_other_peaks();
    grow();
    const auto held = std::count_if(states_.begin(), states_.end(), std::mem_fn(&State::holds));
    if (10 * static_cast<std::size_t>(held) < with_peaks_.size() && debug < 3) {
      start_from_poses(queue);
      grow();
    }
    drop_the_doubtful();
    for (int layer = 0; layer < layers && admit_the_predicted(layer == 0 ? 2 : 4); ++layer) continue;
    refit_centres();
  }

  void write(std::vector<Shift>& field) const;

 private:
  struct State {
    Fit fit{};
    float x = 0, y = 0;
    bool has_peak = false;
    bool holds = false;
    bool is_own_peak = false;   ///< The fit started from the window's own search.
    bool peak_is_tried = false;
    bool is_ambiguous = false;  ///< Another place fits about as well.
    int restarts = 0;
    Motion last_restart{none, none, 0, 0, 0, 0};
    std::uint32_t visited = 0;  ///< The last round that reached it.
  };

  /// A window that a round has reached, so many steps from one that holds.
  struct Visit {
    std::uint32_t window, source;
    int steps;
  };

  struct BestFit {
    std::uint32_t window;
    Fit fit;
    bool is_ambiguous;
  };

  static Motion implied(const State& from, const State& at) {
    return carried(from.fit.motion, at.x - from.x, at.y - from.y);
  }

  Motion from_peak(std::uint32_t i, float dx, float dy) const {
    const std::vector<Motion>& expected = input_.windows.expected();
    Motion motion = expected.empty() || !deforms() ? Motion{} : expected[i];
    motion.dx = dx;
    motion.dy = dy;
    return motion;
  }

  bool deforms() const { return input_.options.shape != WindowShape::translation; }

  /// Whether the shifts differ as the mean of both gradients says. The gradients must be alike too,
  /// the more so the larger `stiffness` is.
  bool agree(const State& a, const State& b, float stiffness = bend) const {
    const float x = b.x - a.x, y = b.y - a.y;
    const Motion forth = carried(a.fit.motion, x, y), back = carried(b.fit.motion, -x, -y);
    const float ax = forth.dx - b.fit.motion.dx, ay = forth.dy - b.fit.motion.dy;
    const float bx = a.fit.motion.dx - back.dx, by = a.fit.motion.dy - back.dy;
    const float tolerance = tol0 + (deforms() ? tol1 : 0.1F) * std::sqrt(x * x + y * y) +
                            tol2 * std::max(a.fit.error, b.fit.error);
    return squared(ax + bx, ay + by) + stiffness * stiffness * squared(ax - bx, ay - by) <= 4 * tolerance * tolerance;
  }

  /// Whether the window's own search leads to this motion too.
  bool is_at_peak(std::uint32_t i, const Motion& motion) const {
    return are_within(motion, {peaks_[i].dx, peaks_[i].dy, 0, 0, 0, 0}, 1.5F);
  }

  /// Whether the fit may hold, and so lead on to others, if it agrees with a neighbour. One that
  /// was led to a mere bump in the scores may not, or false fields would spread.
  bool can_join(std::uint32_t i) const {
    const Fit& fit = states_[i].fit;
    const bool beats_peak = input_.options.method != Method::ccoeff_normed || fit.correlation > peaks_[i].score;
    // In a faint direction most of the detail is noise, and the fit can slide unnoticed.
    const Rect window = input_.windows.window(i);
    if (fit.correlation > 0.9F && fit.error * fit.error * static_cast<float>(area({window.width, window.height})) > ridge) return false;
    return is_plausible(fit) && (is_at_peak(i, fit.motion) || is_strong(fit) || (fit.evidence >= zr && beats_peak));
  }

  void hold(std::uint32_t i) {
    states_[i].holds = true;
    fresh_.push_back(i);
  }

  std::vector<BestFit> best_fits(const std::vector<FitRequest>& requests);
  void start_from_clear_peaks();
  void start_from_other_peaks();
  void start_from_poses(const Queue& queue);
  void start_from(const std::vector<FitRequest>& requests, bool are_peaks);
  bool is_seed(std::uint32_t i) const;
  void grow();
  void spread_by_agreement();
  std::vector<Visit> plan_restarts(int reach);
  bool take_restart(const Visit& visit, const Motion& start, const Fit& fit);
  bool is_doubtful(std::uint32_t i) const;
  bool is_wrong_at_centre(std::uint32_t i, float share) const;
  float noise_at(std::uint32_t i) const;
  void refit_centres();
  void drop_the_doubtful();
  bool admit_the_predicted(int least_holding);
  Interpolator rim_of_field() const;
  Motion steadied(std::uint32_t i) const;

  const FieldInput& input_;
  const std::vector<Shift>& peaks_;
  Neighbourhood around_;
  Fitter fitter_;
  std::vector<State> states_;
  std::vector<std::uint32_t> with_peaks_;
  std::vector<std::uint32_t> fresh_;  // They have come to hold since the last round.
  std::uint32_t round_ = 0;
};

// A peak that hardly beats its rival is often false, so its window first waits for a neighbour.
void Growth::start_from_clear_peaks() {
  std::vector<FitRequest> requests;
  requests.reserve(with_peaks_.size());
  for (const std::uint32_t i : with_peaks_) {
    if (lead_of(peaks_[i], input_.options.method) >= clear_gap)
      requests.push_back({i, from_peak(i, peaks_[i].dx, peaks_[i].dy)});
  }
  start_from(requests, true);
}

void Growth::start_from_other_peaks() {
  const std::vector<Motion>& expected = input_.windows.expected();
  std::vector<FitRequest> requests;
  for (const std::uint32_t i : with_peaks_) {
    const Shift& peak = peaks_[i];
    if (states_[i].holds || (states_[i].peak_is_tried && expected.empty())) continue;
    requests.push_back({i, from_peak(i, peak.dx, peak.dy)});
    if (!std::isnan(peak.dudx)) requests.push_back({i, from_peak(i, peak.dudx, peak.dudy)});
    if (!expected.empty()) requests.push_back({i, from_peak(i, expected[i].dx, expected[i].dy)});
  }
  start_from(requests, true);
}

void Growth::start_from_poses(const Queue& queue) {
  std::vector<std::uint32_t> candidates;
  for (const std::uint32_t i : with_peaks_) {
    // A pattern that repeats within the search would only repeat further out too.
    if (!states_[i].holds && !states_[i].is_ambiguous && peaks_[i].cover == 1) candidates.push_back(i);
  }
  fitter_.release();
  start_from(locate_seeds(queue, input_, candidates), false);
}

/// The requests for one window must be consecutive.
std::vector<Growth::BestFit> Growth::best_fits(const std::vector<FitRequest>& requests) {
  const std::vector<Fit> fits = fitter_.fit(requests);
  if (debug) std::fprintf(stderr, "start %zu\n", requests.size());
  const auto merit = [](const Fit& fit) { return fit.evidence > 0 ? fit.correlation : 0; };
  std::vector<BestFit> all;
  all.reserve(fits.size());
  for (std::size_t first = 0, end = 0; first < fits.size(); first = end) {
    BestFit best{requests[first].window, fits[first], false};
    for (; end < fits.size() && requests[end].window == best.window; ++end)
      best.fit = merit(fits[end]) > merit(best.fit) ? fits[end] : best.fit;
    for (std::size_t i = first; i < end; ++i) {
      // A rival that did not settle counts too: on a ridge, none does.
      best.is_ambiguous |= fits[i].correlation > 0.7F && !is_far_better(best.fit, fits[i]) &&
                           !are_within(fits[i].motion, best.fit.motion, 1);
    }
    all.push_back(best);
  }
  return all;
}

void Growth::start_from(const std::vector<FitRequest>& requests, bool are_peaks) {
  for (const auto& [i, fit, is_ambiguous] : best_fits(requests)) {
    State& state = states_[i];
    state.fit = fit;
    state.peak_is_tried = true;
    state.is_own_peak = are_peaks;
    state.is_ambiguous = is_ambiguous;
  }
  for (const FitRequest& request : requests) {
    const std::uint32_t i = request.window;
    if (states_[i].holds) continue;
    bool holds = is_seed(i);
    around_.for_each_near(i, [&](std::uint32_t other) {
      holds = holds || (states_[other].holds && can_join(i) &&
                        agree(states_[i], states_[other]));
    });
    if (holds) hold(i);
  }
}

bool Growth::is_seed(std::uint32_t i) const {
  const State& state = states_[i];
  if (!is_plausible(state.fit) || state.is_ambiguous) return false;
  if (is_strong(state.fit)) return true;
  int votes = 0;
  const Neighbours voters = around_.apart(i);
  for (const std::uint32_t number : voters) {
    const State& other = states_[number];
    votes += other.is_own_peak && !other.is_ambiguous && is_plausible(other.fit) && agree(state, other, 1.5F) ? 1 : 0;
  }
  return state.is_own_peak && votes >= std::clamp(static_cast<int>(voters.size()) - 1, 2, static_cast<int>(votes_needed));
}

void Growth::spread_by_agreement() {
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (std::size_t next = 0; next < fresh_.size(); ++next) {
    const std::uint32_t source = fresh_[next];
    around_.for_each_near(source, [&](std::uint32_t i) {
      const State& state = states_[i];
      if (!state.holds && can_join(i) && agree(state, states_[source])) hold(i);
    });
  }
}

/// The windows to fit again, up to `reach` steps from those that have just come to hold.
std::vector<Growth::Visit> Growth::plan_restarts(int reach) {
  ++round_;
  std::vector<Visit> visits;
  for (const std::uint32_t source : fresh_) {
    const State& from = states_[source];
    around_.for_each_near(source, [&](std::uint32_t i) {
      State& state = states_[i];
      if (state.visited == round_) return;
      if (state.holds && (!is_far_better(from.fit, state.fit) || agree(state, from))) return;
      state.visited = round_;
      visits.push_back({i, source, 1});
    });
  }
  for (std::size_t next = 0; next < visits.size() && visits[next].steps < reach; ++next) {
    const Visit visit = visits[next];
    around_.for_each_near(visit.window, [&](std::uint32_t i) {
      if (states_[i].holds || std::exchange(states_[i].visited, round_) == round_) return;
      visits.push_back({i, visit.source, visit.steps + 1});
    });
  }
  return visits;
}

/// Returns whether the fit bears out its start.
bool Growth::take_restart(const Visit& visit, const Motion& start, const Fit& fit) {
  State& state = states_[visit.window];
  if (!is_plausible(fit)) return false;
  const bool is_near = are_within(fit.motion, start, 1.5F);
  const bool keeps_own = state.holds ? misfit_of(fit) > 0.9F * misfit_of(state.fit)
                                     : is_plausible(state.fit) && is_far_better(state.fit, fit);
  if (keeps_own) return is_near;
  state.fit = fit;
  state.is_own_peak = false;
  const bool is_adjacent = visit.steps == 1;
  state.holds = false;
  if ((is_strong(fit) && (is_adjacent || is_near)) || (is_adjacent && can_join(visit.window) && agree(state, states_[visit.source])))
    hold(visit.window);
  return is_near;
}

// While distant windows bear out their starts, rounds reach further, so a smooth field takes few.
void Growth::grow() {
  for (int reach = 6; !fresh_.empty();) {
    spread_by_agreement();
    std::vector<Visit> visits;
    std::vector<FitRequest> requests;
    for (const Visit& visit : plan_restarts(reach)) {
      State& state = states_[visit.window];
      const State& from = states_[visit.source];
      const Motion start = implied(from, state);
      if (!state.has_peak || state.restarts >= most_restarts || are_within(start, state.last_restart, 0.3F)) continue;
      state.restarts += visit.steps == 1 ? 1 : 0;
      state.last_restart = start;
      visits.push_back(visit);
      requests.push_back({visit.window, start});
    }
    fresh_.clear();
    const std::vector<Fit> fits = fitter_.fit(requests);
    int distant = 0, borne_out = 0;
    for (std::size_t i = 0; i < fits.size(); ++i) {
      const bool is_borne_out = take_restart(visits[i], requests[i].start, fits[i]);
      if (2 * visits[i].steps <= reach) continue;
      ++distant;
      borne_out += is_borne_out ? 1 : 0;
    }
    if (debug) std::fprintf(stderr, "round reach %d fits %zu fresh %zu\n", reach, fits.size(), fresh_.size());
    reach = 3 * borne_out > 2 * distant ? std::min(6 * reach, 256) : std::max(reach / 2, 2);
  }
}

/// The misfit that noise alone would leave in a window, going by the best of its neighbours. Noise
/// may be a share of the contrast or a fixed level, so the larger of the two counts.
float Growth::noise_at(std::uint32_t i) const {
  const Fit& fit = states_[i].fit;
  float noise = misfit_of(fit);
  const auto consider = [&](std::uint32_t number) {
    const State& other = states_[number];
    const float ratio = std::max(other.fit.contrast / fit.contrast, 1.0F);
    if (other.holds) noise = std::min(noise, misfit_of(other.fit) * ratio * ratio);
  };
  around_.for_each_near(i, consider);
  for (const std::uint32_t number : around_.apart(i)) consider(number);
  return noise;
}

// Across a crack or a thin shear layer, a window can fit much of its area and still be wrong at its
// centre. `share` is the square of the misalignment that is allowed there, in pixels.
bool Growth::is_wrong_at_centre(std::uint32_t i, float share) const {
  const State& state = states_[i];
  const float excess = state.fit.centre_misfit - share * state.fit.centre_detail;
  if (excess <= 0) return false;
  // In an even field, a poor centre only means that a particle has left the light.
  bool is_uneven = false, is_alone = true;
  around_.for_each_near(i, [&](std::uint32_t number) {
    const State& other = states_[number];
    if (!other.holds) return;
    is_uneven = is_uneven || !are_within(state.fit.motion, implied(other, state), sus + 5 * other.fit.error);
    is_alone = false;
  });
  return (is_uneven || is_alone) && excess > cen1 * noise_at(i);
}

// Such a window is fitted again on its central half, from its own warp and from those on both sides.
void Growth::refit_centres() {
  std::vector<FitRequest> requests;
  std::vector<std::uint32_t> wrong;
  for (const std::uint32_t i : with_peaks_) {
    const State& state = states_[i];
    if (!state.holds || !is_wrong_at_centre(i, c2)) continue;
    if (is_wrong_at_centre(i, cen0)) wrong.push_back(i);
    const auto first = static_cast<std::ptrdiff_t>(requests.size());
    requests.push_back({i, state.fit.motion, true});
    around_.for_each_near(i, [&](std::uint32_t number) {
      const State& other = states_[number];
      const Motion start = implied(other, state);
      const auto is_tried = [&](const FitRequest& tried) { return are_within(tried.start, start, 1); };
      if (other.holds && misfit_of(other.fit) < misfit_of(state.fit) && std::none_of(requests.begin() + first + 1, requests.end(), is_tried))
        requests.push_back({i, start, true});
    });
  }
  std::vector<BestFit> mended;
  for (const BestFit& best : best_fits(requests)) {
    const Fit& fit = best.fit;
    const State& state = states_[best.window];
    if (best.is_ambiguous || !is_plausible(fit) || fit.correlation < state.fit.correlation) continue;
    // It must fit well or take one side, since a compromise is wrong for both.
    bool is_right = misfit_of(fit) < knob_half + cen1 * noise_at(best.window);
    around_.for_each_near(best.window, [&](std::uint32_t number) {
      const State& other = states_[number];
      is_right = is_right || (other.holds && is_far_better(other.fit, state.fit) &&
                              are_within(fit.motion, implied(other, state), near_px) &&
                              fit.centre_misfit < 2 * cen0 * fit.centre_detail + misfit_of(state.fit) / 4);
    });
    if (is_right) mended.push_back(best);
  }
  for (const std::uint32_t i : wrong) states_[i].holds = false;
  for (const BestFit& best : mended) {
    states_[best.window].fit = best.fit;
    states_[best.window].holds = true;
  }
}

bool Growth::is_doubtful(std::uint32_t i) const {
  const State& state = states_[i];
  int holding = 0, agreeing = 0, better = 0;
  around_.for_each_near(i, [&](std::uint32_t number) {
    const State& other = states_[number];
    if (!other.holds || agreeing >= 4) return;
    ++holding;
    agreeing += agree(state, other) ? 1 : 0;
    better += is_far_better(other.fit, state.fit) ? 1 : 0;
  });
  if (is_strong(state.fit)) return agreeing == 0 && better >= 2;
  return 2 * agreeing < holding || agreeing == 0;
}

// Faint windows have too little evidence of their own, and get a last fit from what the field
// predicts. It must stay there, and either be amid windows that hold, or meet its own peak.
bool Growth::admit_the_predicted(int least_holding) {
  const Interpolator field = rim_of_field();
  if (field.is_empty()) return false;
  std::vector<FitRequest> requests;
  for (const std::uint32_t i : with_peaks_) {
    if (states_[i].holds) continue;
    int holding = 0;
    around_.for_each_near(i, [&](std::uint32_t other) { holding += states_[other].holds ? 1 : 0; });
    const Motion start = field.at({states_[i].x, states_[i].y});
    if (holding >= least_holding || is_at_peak(i, start)) requests.push_back({i, start});
  }
  const std::vector<Fit> fits = fitter_.fit(requests);
  bool any = false;
  for (std::size_t n = 0; n < fits.size(); ++n) {
    const Fit& fit = fits[n];
    const std::uint32_t i = requests[n].window;
    const bool has_evidence = fit.evidence >= zf || (fit.error > 0 && is_at_peak(i, fit.motion));
    if (!has_evidence || !are_within(fit.motion, requests[n].start, near_px + (fit.correlation < 0.8F ? ne * fit.error : 0))) continue;
    states_[i].fit = fit;
    states_[i].holds = any = true;
  }
  return any;
}

/// The windows that hold beside one that does not.
Interpolator Growth::rim_of_field() const {
  std::vector<bool> is_taken(states_.size());
  std::vector<Position> places;
  std::vector<Motion> motions;
  for (std::uint32_t i = 0; i < states_.size(); ++i) {
    if (states_[i].holds) continue;
    around_.for_each_near(i, [&](std::uint32_t number) {
      const State& other = states_[number];
      if (!other.holds || is_taken[number]) return;
      is_taken[number] = true;
      places.push_back({other.x, other.y});
      motions.push_back(other.fit.motion);
    });
  }
  return {std::move(places), std::move(motions)};
}

/// The motion, with its gradient averaged over those neighbours whose gradients differ from it by
/// no more than noise. That halves the noise where the strain is even, and blurs no step in it.
Motion Growth::steadied(std::uint32_t i) const {
  const Fit& fit = states_[i].fit;
  const Rect window = input_.windows.window(i);
  const float limit = knob_limit * fit.error / static_cast<float>(std::min(window.width, window.height));
  Motion sum{};
  float count = 1;
  around_.for_each_near(i, [&](std::uint32_t number) {
    const Motion &own = fit.motion, &other = states_[number].fit.motion;
    const Motion change{0, 0, other.dudx - own.dudx, other.dudy - own.dudy, other.dvdx - own.dvdx, other.dvdy - own.dvdy};
    const float squared = change.dudx * change.dudx + change.dudy * change.dudy + change.dvdx * change.dvdx + change.dvdy * change.dvdy;
    if (!states_[number].holds || squared > limit * limit) return;
    sum = {0, 0, sum.dudx + change.dudx, sum.dudy + change.dudy, sum.dvdx + change.dvdx, sum.dvdy + change.dvdy};
    ++count;
  });
  const Motion& own = fit.motion;
  return {own.dx, own.dy, own.dudx + sum.dudx / count, own.dudy + sum.dudy / count, own.dvdx + sum.dvdx / count, own.dvdy + sum.dvdy / count};
}

void Growth::drop_the_doubtful() {
  std::vector<std::uint32_t> doubtful;
  for (const std::uint32_t i : with_peaks_) {
    if (states_[i].holds && is_doubtful(i)) doubtful.push_back(i);
  }
  if (debug) std::fprintf(stderr, "doubtful %zu\n", doubtful.size());
  for (const std::uint32_t i : doubtful) states_[i].holds = false;
}

void set_motion(Shift& shift, const Motion& motion, bool has_gradient) {
  shift.dx = motion.dx;
  shift.dy = motion.dy;
  shift.dudx = has_gradient ? motion.dudx : none;
  shift.dudy = has_gradient ? motion.dudy : none;
  shift.dvdx = has_gradient ? motion.dvdx : none;
  shift.dvdy = has_gradient ? motion.dvdy : none;
}

void Growth::write(std::vector<Shift>& field) const {
  for (const std::uint32_t i : with_peaks_) {
    const State& state = states_[i];
    Shift& shift = field[i];
    set_motion(shift, state.holds || debug >= 2 ? steadied(i) : from_peak(i, shift.dx, shift.dy), state.holds && deforms());
    if (state.holds) shift.fit = state.fit.correlation;
    const bool is_at_edge = shift.status == ShiftStatus::edge;
    shift.status = state.holds ? ShiftStatus::ok : is_at_edge ? ShiftStatus::edge : ShiftStatus::outlier;
    if (debug >= 2) { shift.fit = state.fit.correlation; shift.dudx = state.fit.evidence; shift.dudy = state.fit.least_evidence; shift.dvdx = state.fit.error; shift.dvdy = state.fit.centre_misfit; shift.cover = state.fit.centre_detail; }
  }
}

void fill_outliers(std::vector<Shift>& field, bool has_gradient) {
  const Interpolator good(field);
  if (good.is_empty()) return;
  for (Shift& shift : field) {
    if (shift.status != ShiftStatus::outlier && shift.status != ShiftStatus::edge) continue;
    set_motion(shift, good.at({shift.x, shift.y}), has_gradient);
    shift.status = ShiftStatus::filled;
  }
}

}  // namespace

void refine_field(Chain& chain, const Queue& queue, const FieldInput& input,
                  std::vector<Shift>& field) {
  Growth growth(chain, input, field);
  growth.run(queue);
  growth.write(field);
  if (input.options.fill) fill_outliers(field, input.options.shape != WindowShape::translation);
}

}  // namespace clpix::detail

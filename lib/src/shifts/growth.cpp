// Seeds hold by themselves, or by the own peaks of windows that share no pixels with them. The
// field then grows in rounds: a window holds if it agrees with a neighbour that does, and the
// others are fitted again from the nearest warp that holds. Each round is one batch on the device.
#include "runtime/basics.hpp"
#include "shifts/field_fits.hpp"
#include "shifts/seeds.hpp"

namespace clpix::detail {
namespace {

/// The lead over its rival with which a peak is fitted at once, and with which a middling fit of
/// it needs no neighbours.
constexpr float clear_lead = 0.1F, wide_lead = 0.33F;
/// A peak that scores this much less than the field's good ones needs the wide lead.
constexpr float poor_by = 0.25F;
/// For each window, from one beside it.
constexpr int most_restarts = 3;

/// How far a window's peak stands above its rival, as a share of a perfect match.
float lead_of(const Shift& peak, Method method) {
  if (std::isnan(peak.dudx)) return 1;
  if (method == Method::ccoeff_normed) return peak.score - peak.rival;
  if (method == Method::ccoeff || method == Method::ccorr) return (1 - peak.rival / peak.score) / 2;
  const float best = method == Method::ccorr_normed ? 1 : 0;
  return (1 - (peak.score - best) / (peak.rival - best)) / 2;
}

class Growth {
 public:
  explicit Growth(FieldFits& field)
      : field_(field), windows_(field.windows), histories_(windows_.size()) {}

  void run(const Queue& queue) {
    start_from_clear_peaks();
    start_from_other_peaks();
    start_again(find_repeats(field_, queue));
    // The few that hold may have matched like parts, such as the next bay of a lattice.
    const auto is_flawless = [](const WindowFit& window) {
      return window.holds && is_strong(window.fit) && window.fit.correlation >= 0.995F;
    };
    const auto is_under_one_in = [&, holding = field_.count_holding()](std::size_t parts) {
      return parts * holding < field_.with_peaks.size();
    };
    if (is_under_one_in(10) ||
        (is_under_one_in(4) && std::none_of(windows_.begin(), windows_.end(), is_flawless)))
      start_from_poses(queue);
  }

 private:
  struct History {
    bool is_started = false;    ///< It has been fitted from its own peak.
    bool is_own_peak = false;   ///< Its present fit owes nothing to other windows,
    bool is_ambiguous = false;  ///< but another place fits about as well.
    int restarts = 0;
    float last_dx = HUGE_VALF, last_dy = 0;  ///< Of the last restart.
    std::uint32_t round = 0;                 ///< The last that reached it.
  };

  /// A window that a round has reached, so many steps from one that holds.
  struct Visit {
    std::uint32_t window, source;
    int steps;
  };

  float lead(std::uint32_t i) const {
    return lead_of(field_.peaks[i], field_.input.options.method);
  }

  /// Whether the search's scores are on the scale of a fit's.
  bool is_comparable() const { return field_.input.options.method == Method::ccoeff_normed; }

  FitRequest request(std::uint32_t i, float dx, float dy) const {
    const std::vector<Motion>& expected = field_.input.windows.expected();
    Motion motion = expected.empty() ? Motion{} : expected[i];
    motion.dx = dx;
    motion.dy = dy;
    return {i, motion};
  }

  void hold(std::uint32_t i) {
    windows_[i].holds = true;
    fresh_.push_back(i);
  }

  /// The score that one peak in ten exceeds, going by a sample of them.
  float good_score() const {
    std::vector<float> scores;
    for (std::size_t n = 0; n < field_.with_peaks.size(); n += field_.with_peaks.size() / 101 + 1)
      scores.push_back(field_.peaks[field_.with_peaks[n]].score);
    if (scores.empty()) return 0;
    const auto good = scores.end() - 1 - static_cast<std::ptrdiff_t>(scores.size() / 10);
    std::nth_element(scores.begin(), good, scores.end());
    return *good;
  }

  // A peak that hardly beats its rival is often false, and more so if others score far better. A
  // false fit takes many steps, so such a window first waits for a neighbour.
  void start_from_clear_peaks() {
    const float poor_score = is_comparable() ? good_score() - poor_by : -HUGE_VALF;
    std::vector<FitRequest> requests;
    requests.reserve(field_.with_peaks.size());
    for (const std::uint32_t i : field_.with_peaks) {
      if (lead(i) >= (field_.peaks[i].score < poor_score ? wide_lead : clear_lead))
        requests.push_back(request(i, field_.peaks[i].dx, field_.peaks[i].dy));
    }
    start_from(requests, true);
  }

  void start_from_other_peaks() {
    const std::vector<Motion>& expected = field_.input.windows.expected();
    std::vector<FitRequest> requests;
    for (const std::uint32_t i : field_.with_peaks) {
      const Shift& peak = field_.peaks[i];
      if (windows_[i].holds || windows_[i].has_left ||
          (histories_[i].is_started && expected.empty()))
        continue;
      requests.push_back(request(i, peak.dx, peak.dy));
      if (lead(i) < clear_lead) requests.push_back(request(i, peak.dudx, peak.dudy));
      if (!expected.empty()) requests.push_back(request(i, expected[i].dx, expected[i].dy));
    }
    start_from(requests, true);
  }

  // The windows of a repeating pattern may still be led from those around it that hold.
  void start_again(const Repeats& repeats) {
    if (repeats.windows.empty()) return;
    for (const std::uint32_t i : repeats.windows) {
      windows_[i].holds = false;
      histories_[i] = {true, false, true};
    }
    for (const std::uint32_t i : field_.with_peaks) {
      windows_[i].has_left = false;
      if (windows_[i].holds) fresh_.push_back(i);
    }
    start_from(repeats.starts, false);
  }

  void start_from_poses(const Queue& queue) {
    std::vector<std::uint32_t> candidates, detailed;
    for (const std::uint32_t i : field_.with_peaks) {
      // A pattern that repeats within the search would only repeat further out too.
      const bool repeats = histories_[i].is_ambiguous && windows_[i].fit.correlation > 0.9F;
      if (windows_[i].holds || repeats || field_.peaks[i].cover != 1) continue;
      candidates.push_back(i);
      // Even a false match has some evidence if its window shows an object, and not a blank sky.
      if (windows_[i].fit.evidence >= 4) detailed.push_back(i);
    }
    field_.fitter.release();
    start_from(locate_seeds(queue, field_.input, detailed.size() >= 5 ? detailed : candidates),
               false);
  }

  void start_from(const std::vector<FitRequest>& requests, bool are_peaks) {
    const std::vector<BestFit> fits = field_.best_fits(requests);
    for (const auto& [i, fit, is_ambiguous] : fits) {
      windows_[i].fit = fit;
      histories_[i].is_started = true;
      histories_[i].is_own_peak = are_peaks;
      histories_[i].is_ambiguous = is_ambiguous;
    }
    for (const BestFit& best : fits) {
      if (is_seed(best.window) || joins_a_neighbour(best.window)) hold(best.window);
    }
    grow();
  }

  bool is_seed(std::uint32_t i) const {
    const WindowFit& own = windows_[i];
    if (!is_plausible(own.fit) || histories_[i].is_ambiguous || field_.may_have_slid(i, own.fit))
      return false;
    // Lines of text and the like give any match some evidence, but their rivals score as well.
    const float fit_lead = is_comparable() ? own.fit.correlation - field_.peaks[i].rival : lead(i);
    const bool stands_out =
        is_strong(own.fit) && (own.fit.correlation > 0.8F || fit_lead >= wide_lead);
    if (stands_out && own.fit.evidence >= certain_evidence) return true;
    // A located window has no voters, since the own peaks around it have failed.
    if (!histories_[i].is_own_peak)
      return stands_out || (own.fit.evidence >= 8 && fit_lead >= wide_lead);
    const Size window = field_.input.windows.size(i);
    const auto near = 2 * static_cast<float>(std::max(window.width, window.height));
    int voters = 0, near_voters = 0, votes = 0;
    for (const std::uint32_t number : field_.around.apart(i)) {
      const WindowFit& other = windows_[number];
      const History& history = histories_[number];
      ++voters;
      near_voters += squared(other.x - own.x, other.y - own.y) < near * near ? 1 : 0;
      const bool is_witness =
          history.is_own_peak && !history.is_ambiguous && is_plausible(other.fit);
      votes += is_witness && field_.agree(own, other, true) ? 1 : 0;
    }
    if (stands_out) return votes > 0 || near_voters < 3;
    return votes >= std::clamp(voters - 1, 2, 4);
  }

  /// Whether a fit may hold, and so lead on to others, once it agrees with a neighbour. One that
  /// was led to a mere bump in the scores may not, or false fields would spread.
  bool can_join(std::uint32_t i) const {
    const Fit& fit = windows_[i].fit;
    if (!is_plausible(fit) || field_.may_have_slid(i, fit)) return false;
    const float peak_misfit = is_comparable() ? 1.01F - field_.peaks[i].score : 0.4F;
    return field_.is_at_peak(i, fit.motion) ||
           (fit.evidence >= 5 && misfit_of(fit) < 0.8F * peak_misfit);
  }

  bool joins_a_neighbour(std::uint32_t i) const {
    return can_join(i) && field_.agrees_with_a_neighbour(i);
  }

  /// Whether a fit may have stopped at a lesser peak, since its neighbour's is better and unlike
  /// it.
  bool may_gain(std::uint32_t i, const WindowFit& neighbour) const {
    const WindowFit& own = windows_[i];
    if (own.fit.correlation >= near_perfect || misfit_of(own.fit) < 1.2F * misfit_of(neighbour.fit))
      return false;
    const Motion &a = own.fit.motion, b = neighbour.at(own);
    const Size size = field_.input.windows.size(i);
    const float at_rim = squared(a.dudx - b.dudx, a.dvdx - b.dvdx) *
                             static_cast<float>(size.width) * static_cast<float>(size.width) +
                         squared(a.dudy - b.dudy, a.dvdy - b.dvdy) *
                             static_cast<float>(size.height) * static_cast<float>(size.height);
    return at_rim / 4 + squared(a.dx - b.dx, a.dy - b.dy) > 1;
  }

  /// The windows to fit again, up to `reach` steps from those that have just come to hold. Those
  /// that simply agree are held on the way.
  std::vector<Visit> plan_round(int reach) {
    const auto is_open = [&](std::uint32_t i) {
      return !windows_[i].holds || windows_[i].fit.correlation < near_perfect;
    };
    std::vector<std::uint32_t> sources;
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (std::size_t next = 0; next < fresh_.size(); ++next) {
      const std::uint32_t source = fresh_[next];
      if (!is_open(source) && !field_.around.any_near(source, is_open)) continue;
      sources.push_back(source);
      const WindowFit& from = windows_[source];
      field_.around.for_each_near(source, [&](std::uint32_t i) {
        if (!windows_[i].holds && can_join(i) && field_.agree(windows_[i], from)) hold(i);
      });
    }
    fresh_.clear();
    ++round_;
    std::vector<Visit> visits;
    const auto visit_once = [&](const Visit& visit) {
      if (std::exchange(histories_[visit.window].round, round_) != round_) visits.push_back(visit);
    };
    for (const std::uint32_t source : sources) {
      field_.around.for_each_near(source, [&](std::uint32_t i) {
        if (!windows_[i].holds || may_gain(i, windows_[source])) {
          visit_once({i, source, 1});
        } else if (may_gain(source, windows_[i])) {
          visit_once({source, i, 1});
        }
      });
    }
    for (std::size_t next = 0; next < visits.size() && visits[next].steps < reach; ++next) {
      const Visit visit = visits[next];
      field_.around.for_each_near(visit.window, [&](std::uint32_t i) {
        if (!windows_[i].holds) visit_once({i, visit.source, visit.steps + 1});
      });
    }
    return visits;
  }

  /// Returns whether the fit bears out its start.
  bool take_restart(const Visit& visit, const Motion& start, const Fit& fit) {
    WindowFit& own = windows_[visit.window];
    if (!is_plausible(fit)) return false;
    const bool is_near = are_within(fit.motion, start, 1.5F), is_adjacent = visit.steps == 1;
    const bool keeps_own = own.holds ? misfit_of(fit) > 0.9F * misfit_of(own.fit)
                                     : is_plausible(own.fit) && is_far_better(own.fit, fit);
    if (keeps_own) return is_near;
    own.fit = fit;
    histories_[visit.window].is_own_peak = false;
    const bool is_borne_out = (is_strong(fit) && (is_adjacent || is_near)) ||
                              (is_adjacent && field_.agree(own, windows_[visit.source]));
    const bool held = std::exchange(own.holds, false);
    if (is_borne_out && (held || can_join(visit.window))) hold(visit.window);
    return is_near;
  }

  // While distant windows bear out their starts, rounds reach further, so a smooth field takes few.
  void grow() {
    for (int reach = 6; !fresh_.empty();) {
      std::vector<Visit> visits = plan_round(reach);
      std::vector<FitRequest> requests;
      requests.reserve(visits.size());
      for (const Visit visit : visits) {
        History& history = histories_[visit.window];
        const Motion start = windows_[visit.source].at(windows_[visit.window]);
        windows_[visit.window].has_left = field_.would_leave(visit.window, start);
        if (windows_[visit.window].has_left) continue;
        const bool is_new = squared(start.dx - history.last_dx, start.dy - history.last_dy) > 0.1F;
        if (!windows_[visit.window].has_peak || history.restarts >= most_restarts || !is_new)
          continue;
        history.restarts += visit.steps == 1 ? 1 : 0;
        history.last_dx = start.dx;
        history.last_dy = start.dy;
        visits[requests.size()] = visit;
        requests.push_back({visit.window, start});
      }
      const std::vector<Fit> fits = field_.fitter.fit(requests);
      int distant = 0, borne_out = 0;
      for (std::size_t i = 0; i < fits.size(); ++i) {
        const bool is_borne_out = take_restart(visits[i], requests[i].start, fits[i]);
        if (2 * visits[i].steps <= reach) continue;
        ++distant;
        borne_out += is_borne_out ? 1 : 0;
      }
      reach = 3 * borne_out > 2 * distant ? std::min(6 * reach, 256) : std::max(reach / 2, 2);
    }
  }

  FieldFits& field_;
  std::vector<WindowFit>& windows_;
  std::vector<History> histories_;
  std::vector<std::uint32_t> fresh_;  // They have come to hold since the last round.
  std::uint32_t round_ = 0;
};

}  // namespace

void grow_field(FieldFits& field, const Queue& queue) {
  Growth(field).run(queue);
}

}  // namespace clpix::detail

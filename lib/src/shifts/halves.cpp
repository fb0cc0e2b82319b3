// A window that lies across a crack, or on a sharp bend of the field, can fit well and still be
// wrong at its centre. So it is cut in two through its centre, along the crack, and each half is
// fitted alone. One of them is clear of the crack, and so gives the centre's true shift. If the two
// are under two pixels apart, their mean is within a pixel of that, whichever it is.
#include <complex>

#include "runtime/basics.hpp"
#include "shifts/field_fits.hpp"

namespace clpix::detail {
namespace {

/// In pixels, and just under two for the sake of noise.
constexpr float most_between_halves = 1.9F;
/// Errors in pixels: of a fit that no crack can lie in, of a half that may stand for its window,
/// and of one that has no say.
constexpr float flawless = 0.02F, precise = 0.2F, vague = 0.6F;
/// Beyond it, about one window in seven is over a pixel wrong.
constexpr float most_doubt = 1.7F;
constexpr std::size_t most_neighbours_starts = 2;

using FitList = std::vector<const WindowFit*>;

/// Whether the windows around this one imply different shifts for it. If it holds, only those that
/// fit better are heard, and compared with it.
bool is_uneven(const FieldFits& field, std::uint32_t i) {
  const WindowFit& own = field.windows[i];
  if (own.holds && own.fit.error < flawless * (own.fit.correlation < near_perfect ? 1 : 2.5F))
    return false;
  if (!own.holds && own.has_left) return false;
  std::optional<Motion> model;
  if (own.holds) model = own.fit.motion;
  bool differs = false;
  field.around.for_each_around(i, [&](std::uint32_t number) {
    const WindowFit& other = field.windows[number];
    if (!other.holds || differs) return;
    if (!model) model = other.at(own);
    if (are_within(other.at(own), *model, 0.7F + 2.5F * other.fit.error)) return;
    differs = !own.holds || misfit_of(other.fit) <= misfit_of(own.fit);
  });
  return differs;
}

/// The best fit comes first.
FitList holding_around(const FieldFits& field, std::uint32_t i) {
  FitList others;
  field.around.for_each_around(i, [&](std::uint32_t number) {
    if (field.windows[number].holds) others.push_back(&field.windows[number]);
  });
  std::stable_sort(others.begin(), others.end(), [](const WindowFit* a, const WindowFit* b) {
    return misfit_of(a->fit) < misfit_of(b->fit);
  });
  return others;
}

/// The direction across the crack: that in which the windows' shifts depart fastest from what the
/// first implies, by least squares. Vectors are complex, so that squaring one forgets its sign.
Position steepest_way(const FitList& windows) {
  using Vector = std::complex<double>;
  Vector middle, with_dx, with_dy, skew;
  for (const WindowFit* window : windows)
    middle += Vector(window->x, window->y) / static_cast<double>(windows.size());
  double spread = 0;
  for (const WindowFit* window : windows) {
    const Vector place = Vector(window->x, window->y) - middle;
    const Motion implied = windows[0]->at(*window);
    with_dx += place * double{window->fit.motion.dx - implied.dx};
    with_dy += place * double{window->fit.motion.dy - implied.dy};
    skew += place * place;
    spread += 1.05 * std::norm(place);  // The excess serves windows that lie in a line.
  }
  const auto squared_slope = [&](Vector sum) {
    const Vector slope = spread * sum - skew * std::conj(sum);
    return slope * slope;
  };
  const double angle = std::arg(squared_slope(with_dx) + squared_slope(with_dy)) / 2;
  return {std::cos(angle), std::sin(angle)};
}

/// A half starts from the best windows on its side, and from the whole window's own fit.
void request_half(const FieldFits& field, std::uint32_t i, const FitList& others, Position side,
                  std::vector<FitRequest>& requests) {
  const WindowFit& own = field.windows[i];
  std::vector<Motion> starts;
  const auto add = [&](const Motion& start) {
    const auto is_alike = [&](const Motion& other) { return are_within(other, start, 1); };
    if (std::none_of(starts.begin(), starts.end(), is_alike)) starts.push_back(start);
  };
  for (const WindowFit* other : others) {
    const bool is_on_side = (other->x - own.x) * side.x + (other->y - own.y) * side.y > 0;
    if (is_on_side && starts.size() < most_neighbours_starts) add(other->at(own));
  }
  add(own.holds ? own.fit.motion : others[0]->at(own));
  for (const Motion& start : starts) requests.push_back({i, start, false, side});
}

/// The variance that a fit leaves, in the first image's units.
double residual_of(const Fit& fit) {
  return double{fit.contrast} * fit.contrast * misfit_of(fit);
}

bool is_cleaner(const Fit& half, const Fit& other) {
  constexpr float lead = 1.4F;
  return has_settled(half) &&
         (!has_settled(other) || (lead * misfit_of(half) < misfit_of(other) &&
                                  lead * residual_of(half) < residual_of(other)));
}

Fit mean_of(Fit a, const Fit& b) {
  for (float Motion::*part :
       {&Motion::dx, &Motion::dy, &Motion::dudx, &Motion::dudy, &Motion::dvdx, &Motion::dvdy})
    a.motion.*part = (a.motion.*part + b.motion.*part) / 2;
  a.correlation = (a.correlation + b.correlation) / 2;
  a.error = std::hypot(a.error, b.error) / 2;
  return a;
}

void judge(FieldFits& field, std::uint32_t i, const Fit& a, const Fit& b) {
  WindowFit& own = field.windows[i];
  // The misfit of a small window scatters more, since it has few features.
  const float scatter = 2 + 48 / std::sqrt(static_cast<float>(area(field.input.windows.size(i))));
  const auto is_torn = [&](const Fit& fit) {
    return misfit_of(fit) > 0.1F + scatter * field.noise_at(i, fit);
  };
  const auto is_sound = [&](const Fit& half, float evidence) {
    return half.evidence > evidence && !field.may_have_slid(i, half);
  };
  const bool held = own.holds, have_settled = has_settled(a) && has_settled(b);
  // A window that fits as well as noise allows is right unless its halves show otherwise.
  const bool is_intact = held && !is_torn(own.fit);
  const auto allows_whole = [&](const Fit& half) {
    if (!has_settled(half) || half.error > vague) return is_intact;
    return are_within(half.motion, own.fit.motion, 0.5F + 0.6F * half.error);
  };
  const bool gain_nothing =
      is_intact && have_settled && residual_of(a) + residual_of(b) > 1.9 * residual_of(own.fit);
  const auto confirms_whole = [&](const Fit& half, const Fit& other) {
    return is_intact && have_settled && 1.2F * misfit_of(half) < misfit_of(other) &&
           are_within(half.motion, own.fit.motion, 0.25F);
  };
  if (confirms_whole(a, b) || confirms_whole(b, a)) return;
  if (held && (gain_nothing || (allows_whole(a) && allows_whole(b)))) return;
  own.holds = false;
  if (have_settled && are_within(a.motion, b.motion, most_between_halves)) {
    own.holds = (held || (is_sound(a, 2) && is_sound(b, 2))) && !(is_torn(a) && is_torn(b));
    own.fit = mean_of(a, b);
  } else if (is_cleaner(a, b) || is_cleaner(b, a)) {
    const Fit& half = is_cleaner(a, b) ? a : b;
    own.holds = held && (is_intact || half.error < 1.5F * precise) &&
                are_within(half.motion, own.fit.motion, 0.8F + 0.8F * half.error);
    if (own.holds) return;
    own.holds = half.error < precise && (held || is_sound(half, 4));
    own.fit = half;
  }
}

/// Mostly how far a window that has been judged is from its better half, in pixels.
float doubt_of(const Fit& own, const Fit& a, const Fit& b) {
  const auto between = [](const Fit& one, const Fit& other, float most) {
    if (!has_settled(one) || !has_settled(other)) return most;
    return std::fmin(std::hypot(one.motion.dx - other.motion.dx, one.motion.dy - other.motion.dy),
                     most);
  };
  return 0.1F * between(a, b, 2) + between(own, a.correlation > b.correlation ? a : b, 1.5F);
}

/// No one sign tells a window that is a pixel off from one that is nearly so. Together they do:
/// halves that differ from it, and neighbours that fail or imply another shift.
bool is_too_doubtful(const FieldFits& field, std::uint32_t i, float doubt) {
  const WindowFit& own = field.windows[i];
  float near = 0, holding = 0, squares = 0;
  field.around.for_each_near(i, [&](std::uint32_t number) {
    ++near;
    if (!field.windows[number].holds) return;
    ++holding;
    const Motion implied = field.windows[number].at(own);
    squares += squared(implied.dx - own.fit.motion.dx, implied.dy - own.fit.motion.dy);
  });
  const float scatter = std::fmin(std::sqrt(squares / holding), 1.5F);
  return (doubt + 1 - holding / near) * scatter > most_doubt;
}

}  // namespace

void check_halves(FieldFits& field) {
  std::vector<FitRequest> requests;
  std::vector<std::size_t> ends;  // Of each half's requests.
  for (const std::uint32_t i : field.with_peaks) {
    if (!is_uneven(field, i)) continue;
    const FitList others = holding_around(field, i);
    const Position way = steepest_way(others);
    for (const Position side : {way, Position{-way.x, -way.y}}) {
      request_half(field, i, others, side, requests);
      ends.push_back(requests.size());
    }
  }
  const std::vector<Fit> fits = field.fitter.fit(requests);
  std::size_t next = 0;
  const auto best_until = [&](std::size_t end) {
    Fit best{};
    for (; next < end; ++next) {
      if (has_settled(fits[next]) && fits[next].correlation > best.correlation) best = fits[next];
    }
    return best;
  };
  std::vector<std::pair<std::uint32_t, float>> doubts;
  for (std::size_t half = 0; half < ends.size(); half += 2) {
    const std::uint32_t i = requests[next].window;
    const Fit first = best_until(ends[half]);
    const Fit second = best_until(ends[half + 1]);
    judge(field, i, first, second);
    doubts.emplace_back(i, doubt_of(field.windows[i].fit, first, second));
  }
  std::vector<std::uint32_t> dropped;
  for (const auto& [i, doubt] : doubts) {
    if (field.windows[i].holds && is_too_doubtful(field, i, doubt)) dropped.push_back(i);
  }
  for (const std::uint32_t i : dropped) field.windows[i].holds = false;
}

}  // namespace clpix::detail

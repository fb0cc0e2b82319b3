#include "register/verdict.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr int fit_middle = FIT_SIDE / 2;
using FitRow = std::array<double, FIT_SIDE>;
using Scores = std::array<FitRow, FIT_SIDE>;

/// Binning can lower a peak by a fifth, so the coarse search cannot rank those that come this near.
constexpr float near_share = 0.7F;
/// Shifts that differ by less than this, in pixels, are one peak.
constexpr double peak_radius = 2;

Point within(Point shift, const ShiftRange& range) {
  return {std::clamp(shift.x, range.low.x, range.high.x),
          std::clamp(shift.y, range.low.y, range.high.y)};
}

/// The value, the slope and the bend, at t, of the quartic through five values from -2 to 2.
std::array<double, 3> quartic(const FitRow& v, double t) {
  const double odd1 = v[3] - v[1], odd2 = v[4] - v[0];
  const double even1 = v[3] + v[1] - 2 * v[2], even2 = v[4] + v[0] - 2 * v[2];
  const double a = (8 * odd1 - odd2) / 12, b = (16 * even1 - even2) / 24;
  const double c = (odd2 - 2 * odd1) / 12, d = (even2 - 4 * even1) / 24;
  return {v[2] + t * (a + t * (b + t * (c + t * d))), a + t * (2 * b + t * (3 * c + t * 4 * d)),
          2 * b + t * (6 * c + t * 12 * d)};
}

/// Newton's steps to the top of the surface through the scores, within a pixel of their middle.
Position climb(const Scores& scores, ShiftCandidate& candidate) {
  Position at;
  for (int step = 0; step < 8; ++step) {
    std::array<FitRow, 3> columns{};
    for (int y = 0; y < FIT_SIDE; ++y) {
      const std::array along = quartic(scores.at(y), at.x);
      for (int order = 0; order < 3; ++order) columns.at(order).at(y) = along.at(order);
    }
    const auto [value, slope_y, yy] = quartic(columns[0], at.y);
    const auto [slope_x, xy, unused] = quartic(columns[1], at.y);
    const double xx = quartic(columns[2], at.y)[0], apart = std::hypot(xx - yy, 2 * xy);
    candidate.score = std::min(value, 1.0);
    candidate.least_bend = (-xx - yy - apart) / 4 / value;
    candidate.most_bend = (-xx - yy + apart) / 4 / value;
    if (!(xx + yy + apart < 0)) break;
    const double determinant = xx * yy - xy * xy;
    at = {std::clamp(at.x - (yy * slope_x - xy * slope_y) / determinant, -1.0, 1.0),
          std::clamp(at.y - (xx * slope_y - xy * slope_x) / determinant, -1.0, 1.0)};
  }
  return at;
}

/// A score near 1 says more than its size, as it leaves little unexplained.
double fisher(double score, double highest) {
  return std::atanh(std::clamp(score, 0.0, highest));
}

/// The sum of the blocks' products over its own spread. Between unrelated pictures the blocks'
/// signs are random, so that seldom exceeds 4, however sparse or uneven the pictures are.
double agreement(const CandidateSums& sums, int merged, double& all_pairs) {
  const Size grid = sums.grid;
  double all_a = 0, all_b = 0;
  all_pairs = 0;
  std::for_each_n(sums.blocks, area(grid), [&](const cl_float4& block) {
    all_pairs += block.s[0], all_a += block.s[1], all_b += block.s[2];
  });
  const double mean_a = all_a / all_pairs, mean_b = all_b / all_pairs;
  double total = 0, squares = 0;
  for (int top = 0; top < grid.height; top += merged) {
    for (int left = 0; left < grid.width; left += merged) {
      double product = 0;
      for (int y = top; y < std::min(top + merged, grid.height); ++y) {
        for (int x = left; x < std::min(left + merged, grid.width); ++x) {
          const auto& [pairs, a, b, ab] = sums.blocks[y * grid.width + x].s;
          product += ab - mean_a * b - mean_b * a + pairs * mean_a * mean_b;
        }
      }
      total += product;
      squares += product * product;
    }
  }
  return squares > 0 ? total / std::sqrt(squares) : 0;
}

double bend_of_noise(PassBand band) {
  const std::vector<float> fine = gaussian(band.fine);
  const std::vector<float> coarse = band.coarse != 0 ? gaussian(band.coarse) : std::vector{0.0F};
  const auto overlap = [](const std::vector<float>& a, const std::vector<float>& b, int lag) {
    double sum = 0;
    for (int reach = static_cast<int>(a.size()) - 1, i = -reach; i <= reach; ++i) {
      const auto other = static_cast<std::size_t>(std::abs(i + lag));
      if (other < b.size()) sum += double{a[std::abs(i)]} * b[other];
    }
    return sum;
  };
  const auto correlation = [&](int lag) {
    const auto of = [&](const auto& a, const auto& b) {
      return overlap(a, b, lag) * overlap(a, b, 0);
    };
    return of(fine, fine) - 2 * of(fine, coarse) + of(coarse, coarse);
  };
  return 1 - correlation(1) / correlation(0);
}

/// In pixels: how far noise may move the peak of something that has not moved.
double standing_still(const ShiftCandidate& candidate) {
  return std::max(0.25, (1 - candidate.score) / 2);
}

double apart_by(Position a, Position b) {
  return std::hypot(a.x - b.x, a.y - b.y);
}

}  // namespace

BandFacts::BandFacts(PassBand band) : coarse(band.coarse), noise_bend(bend_of_noise(band)) {}

std::vector<float> gaussian(double sigma) {
  std::vector<double> weights{1};
  double total = 1;
  for (int i = 1; i <= blur_radius(sigma); ++i)
    total += 2 * weights.emplace_back(std::exp(-i * i / (2 * sigma * sigma)));
  for (double& weight : weights) weight /= total;
  return {weights.begin(), weights.end()};
}

ShiftCandidates choose_candidates(const CellPeaks* cells, std::size_t count,
                                  const ShiftRange& range) {
  const int bin = range.pattern.bin;
  const auto shift_of = [bin](const Peak& peak) {
    return Position{double{peak.x} * bin, double{peak.y} * bin};
  };
  // With `other`, the best that is another peak than that.
  const auto best_of = [&](std::initializer_list<Peak CellPeaks::*> kinds, const Peak* other) {
    Peak best{};
    for (const CellPeaks* cell = cells; cell != cells + count; ++cell) {
      for (const auto kind : kinds) {
        const Peak& peak = cell->*kind;
        if (peak.merit > best.merit && std::abs(peak.x) + std::abs(peak.y) < 0x1p29F &&
            (other == nullptr || apart_by(shift_of(peak), shift_of(*other)) > peak_radius))
          best = peak;
      }
    }
    return best;
  };
  const Peak best = best_of({&CellPeaks::best}, nullptr);
  const Peak rival = best_of({&CellPeaks::best, &CellPeaks::lone}, &best);
  const bool may_be_sensor = apart_by(shift_of(best), {}) < peak_radius;
  const std::array peaks{best, rival.merit > near_share * best.merit ? rival : Peak{},
                         may_be_sensor ? best_of({&CellPeaks::lone}, &best) : Peak{}};
  ShiftCandidates candidates;
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    const Position shift = shift_of(peaks.at(i));
    const Point whole{static_cast<int>(std::lround(shift.x)),
                      static_cast<int>(std::lround(shift.y))};
    if (peaks.at(i).merit > 0) candidates.at(i) = ShiftCandidate{within(whole, range)};
  }
  return candidates;
}

bool fit_candidate(ShiftCandidate& candidate, const CandidateSums& sums, const ShiftRange& range,
                   const BandFacts& band) {
  Scores scores{};
  Point best;
  double best_score = -1;
  for (int i = 0; i < FIT_SIDE * FIT_SIDE; ++i) {
    double pairs = 0, a = 0, b = 0, ab = 0, aa = 0, bb = 0;
    for (std::size_t strip = 0; strip < sums.strips; ++strip) {
      const PairSums& part = sums.shifts[strip * FIT_SIDE * FIT_SIDE + i];
      pairs += part.pairs, a += part.a, b += part.b, ab += part.ab, aa += part.aa, bb += part.bb;
    }
    const double spreads = (aa - a * a / pairs) * (bb - b * b / pairs);
    const double score = spreads > 0 ? (ab - a * b / pairs) / std::sqrt(spreads) : 0;
    const Point offset{i % FIT_SIDE - fit_middle, i / FIT_SIDE - fit_middle};
    scores.at(i / FIT_SIDE).at(i % FIT_SIDE) = score;
    if (score > best_score) std::tie(best_score, best) = std::pair(score, offset);
  }
  const Point centre = candidate.centre;
  const Position offset = climb(scores, candidate);
  candidate.shift = {std::clamp<double>(centre.x + offset.x, range.low.x, range.high.x),
                     std::clamp<double>(centre.y + offset.y, range.low.y, range.high.y)};
  // Blocks must be wider than the detail, or they would not be independent.
  const double widest = candidate.least_bend > 0.15 ? 1
                        : band.coarse == 0          ? 3
                                                    : std::ceil(band.coarse / 8);
  const int merged = static_cast<int>(std::min(widest, 3.0));
  const double score = candidate.score;
  candidate.evidence =
      agreement(sums, merged, candidate.pairs) * (score > 0 ? fisher(score, 0.999) / score : 0);
  if (std::max(std::abs(offset.x), std::abs(offset.y)) <= 0.65 && candidate.least_bend > 0)
    return true;
  candidate.centre = within({centre.x + best.x, centre.y + best.y}, range);
  return candidate.centre == centre;
}

Registration no_registration(ShiftStatus status) {
  return {NAN, NAN, NAN, 0, status};
}

Registration judge(const ShiftCandidates& candidates, const ShiftRange& range,
                   const BandFacts& band) {
  const auto& [first, second, lone] = candidates;
  if (!first || !(first->pairs > 0)) return no_registration(ShiftStatus::invalid);
  // Among more shifts, chance finds a better one.
  const double shifts = (range.high.x - range.low.x + 1.0) * (range.high.y - range.low.y + 1.0);
  const double enough = 0.6 + std::sqrt(2 * std::log(std::max(shifts / 16, 64.0)));
  const double noise_bend = band.noise_bend;
  const auto is_sound = [&](const ShiftCandidate& one) {
    // Noise moves a flat peak far, and stripes have only a ridge. Noise's own peak says over how
    // many pixels the band spreads it.
    const double samples = one.pairs * noise_bend / 1.5,
                 unexplained = 1.0001 - one.score * one.score;
    const double error =
        std::sqrt(noise_bend * unexplained / (2 * samples)) / (one.score * one.least_bend);
    return one.evidence > enough && one.least_bend > one.most_bend / 200 && error < 0.5;
  };
  const auto merit = [](const ShiftCandidate& one) {
    return fisher(one.score, 0.99) * std::sqrt(one.pairs);
  };

  const bool has_rival = second && apart_by(first->shift, second->shift) > peak_radius / 2;
  const ShiftCandidate* chosen = has_rival && merit(*second) > merit(*first) ? &*second : &*first;
  bool is_sure = !has_rival || std::min(merit(*first), merit(*second)) < 0.85 * merit(*chosen);
  if (chosen == &*first && apart_by(first->shift, {}) < peak_radius / 2) {
    // A sensor's pattern does not move, and is as fine as noise. A scene that is so fine, and has
    // not moved, is told from it only by a high score.
    const bool is_pattern = apart_by(first->shift, {}) < standing_still(*first) &&
                            first->score < 0.9 && first->most_bend > 0.72 * noise_bend;
    is_sure = is_sure && !is_pattern;
    if (lone && is_sound(*lone) && apart_by(first->shift, lone->shift) > peak_radius &&
        (is_pattern || (first->score < 0.75 && lone->score > 0.5 * first->score)))
      std::tie(chosen, is_sure) = std::pair(&*lone, true);
  }

  const Position shift = chosen->shift;
  // A pattern of columns or of rows leaves a ridge along an axis.
  const bool is_on_axis = std::min(std::abs(shift.x), std::abs(shift.y)) < standing_still(*chosen);
  if (is_on_axis && chosen->score < 0.9 &&
      chosen->most_bend > std::max(0.6 * noise_bend, 5 * chosen->least_bend))
    is_sure = false;
  const double room = std::min({shift.x - range.low.x, range.high.x - shift.x,
                                shift.y - range.low.y, range.high.y - shift.y});
  const ShiftStatus status = room < 0.5                     ? ShiftStatus::edge
                             : is_sure && is_sound(*chosen) ? ShiftStatus::ok
                                                            : ShiftStatus::outlier;
  return {shift.x, shift.y, static_cast<float>(chosen->score),
          static_cast<float>(chosen->pairs / range.smaller_area), status};
}

}  // namespace clpix::detail

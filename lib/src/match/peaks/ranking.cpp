#include "match/peaks/ranking.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <tuple>

namespace clpix::detail {
namespace {

/// The top of the quadratic through the nine scores, or else of a parabola along each axis.
std::array<double, 2> peak_offset(const Record& record, Method method) {
  const auto at = [&](int dx, int dy) {
    const double score = record.around[4 + 3 * dy + dx];
    return lower_is_better(method) ? -score : score;
  };
  const double slope_x = (at(1, 0) - at(-1, 0)) / 2, slope_y = (at(0, 1) - at(0, -1)) / 2;
  const double bend_x = 2 * at(0, 0) - at(1, 0) - at(-1, 0);
  const double bend_y = 2 * at(0, 0) - at(0, 1) - at(0, -1);
  const double twist = (at(1, -1) + at(-1, 1) - at(1, 1) - at(-1, -1)) / 4;
  const double determinant = bend_x * bend_y - twist * twist;
  // Every comparison with NaN, which stands for a missing neighbour, fails as it should.
  if (bend_x > 0 && determinant > 0) {
    const double x = (slope_x * bend_y - slope_y * twist) / determinant;
    const double y = (slope_y * bend_x - slope_x * twist) / determinant;
    if (std::abs(x) <= 1 && std::abs(y) <= 1) return {x, y};
  }
  const auto along = [](double slope, double bend) {
    return bend > 0 && std::isfinite(bend) ? std::clamp(slope / bend, -0.5, 0.5) : 0;
  };
  return {along(slope_x, bend_x), along(slope_y, bend_y)};
}

}  // namespace

uint key_of(float score, Method method) {
  uint bits = 0;
  std::memcpy(&bits, &score, sizeof bits);
  return key_of(bits, lower_is_better(method));
}

uint floor_of(const FindOptions& options, Method method) {
  return options.threshold ? key_of(*options.threshold, method) : 1;
}

bool Better::operator()(const Match& a, const Match& b) const {
  if (a.score != b.score) return (a.score < b.score) == lower_is_better(method);
  return std::tie(a.template_index, a.y, a.x) < std::tie(b.template_index, b.y, b.x);
}

Match to_match(const Record& record, Method method, bool subpixel) {
  const Place place = record.place;
  const auto offset = subpixel ? peak_offset(record, method) : std::array<double, 2>{};
  return {static_cast<std::size_t>(place.index),
          place.x,
          place.y,
          record.around[4],
          place.x + offset[0],
          place.y + offset[1],
          record.cover};
}

void move_hits(std::vector<Match>& hits, Point corner) {
  for (Match& hit : hits) {
    hit.x += corner.x;
    hit.y += corner.y;
    hit.subpixel_x += corner.x;
    hit.subpixel_y += corner.y;
  }
}

Rankings::Rankings(Method method, std::size_t templates, bool per_template, std::size_t wanted)
    : better_{method}, wanted_(wanted), rankings_(per_template ? templates : 1) {}

void Rankings::add(const Match& candidate) {
  Ranking& ranking = ranking_of(candidate.template_index);
  ranking.candidates.push_back(candidate);
  ranking.is_trimmed = false;
  if (ranking.candidates.size() / 2 > wanted_) trim(ranking);
}

void Rankings::trim(Ranking& ranking) const {
  std::vector<Match>& candidates = ranking.candidates;
  if (ranking.is_trimmed || candidates.size() < wanted_) return;
  const auto worst = candidates.begin() + static_cast<std::ptrdiff_t>(wanted_ - 1);
  std::nth_element(candidates.begin(), worst, candidates.end(), better_);
  candidates.resize(wanted_);
  ranking.is_trimmed = true;
}

const Match* Rankings::worst_kept(std::size_t template_index) {
  Ranking& ranking = ranking_of(template_index);
  trim(ranking);
  return ranking.is_trimmed ? &ranking.candidates.back() : nullptr;
}

std::vector<std::vector<Match>> Rankings::take(Pacer& pacer) {
  std::vector<std::vector<Match>> all;
  for (Ranking& ranking : rankings_) {
    trim(ranking);
    std::sort(ranking.candidates.begin(), ranking.candidates.end(), pacer.paced(better_));
    all.push_back(std::move(ranking.candidates));
  }
  return all;
}

}  // namespace clpix::detail

#include "match/peaks/ranking.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "match/peaks/suppression.hpp"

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
    : better_{method}, wanted_(wanted), rankings_(per_template ? templates : 1) {
  if (rankings_.size() == 1 && wanted <= 1024) rankings_[0].candidates.reserve(2 * wanted + 2);
}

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

// Few of the candidates are usually needed, so they are sorted and measured in growing batches.
std::vector<Match> Rankings::hits_among(std::vector<Match> candidates, const DifferenceLimit& limit,
                                        const std::vector<Size>& sizes, const FindOptions& options,
                                        Pacer& pacer) const {
  const std::size_t count = std::min(candidates.size(), wanted_);
  const std::size_t top = options.top != 0 ? std::min<std::size_t>(options.top, count) : count;
  const auto at = [&](std::size_t i) {
    return candidates.begin() + static_cast<std::ptrdiff_t>(i);
  };
  const auto differs = [&](const Match& hit) { return !limit.allows(hit, pacer); };
  std::vector<Match> hits;
  for (std::size_t next = 0, end = 0; next < count && hits.size() < top; next = end) {
    end = std::min(std::max(top + top / 2, 3 * next), count);
    std::nth_element(at(next), at(end), candidates.end(), pacer.paced(better_));
    std::sort(at(next), at(end), pacer.paced(better_));
    const auto allowed = std::remove_if(at(next), at(end), differs);
    if (next == 0 && end == count) {  // A long list is not copied.
      candidates.erase(allowed, candidates.end());
      hits.swap(candidates);
    } else {
      hits.insert(hits.end(), at(next), allowed);
    }
    suppress(hits, sizes, options, pacer);
  }
  return hits;
}

std::optional<std::vector<Match>> Rankings::take_hits(const DifferenceLimit& limit,
                                                      const std::vector<Size>& sizes,
                                                      const FindOptions& options, Pacer& pacer) {
  std::size_t count = 0;
  for (Ranking& ranking : rankings_) {
    const bool has_all = ranking.candidates.size() < wanted_;
    ranking.candidates = hits_among(std::move(ranking.candidates), limit, sizes, options, pacer);
    if (!has_all && ranking.candidates.size() != options.top) return {};
    count += ranking.candidates.size();
  }
  if (rankings_.size() == 1) return std::move(rankings_[0].candidates);
  std::vector<Match> all;
  all.reserve(count);
  for (Ranking& ranking : rankings_) {
    all.insert(all.end(), ranking.candidates.begin(), ranking.candidates.end());
    ranking = {};
  }
  std::sort(all.begin(), all.end(), pacer.paced(better_));
  return all;
}

}  // namespace clpix::detail

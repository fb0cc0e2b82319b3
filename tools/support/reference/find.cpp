#include "reference/find.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace clpix::reference {
namespace {

/// The one order of all windows: by score, then by template, then in row order.
struct Better {
  Method method;

  auto rank(const Match& m) const {
    return std::make_tuple(lower_is_better(method) ? m.score : -m.score, m.template_index, m.y,
                           m.x);
  }
  bool operator()(const Match& a, const Match& b) const { return rank(a) < rank(b); }
};

Match window_at(const std::vector<ScoreMap>& maps, std::size_t index, int x, int y) {
  const float score = row<float>(maps[index].scores, y)[x];
  return {index, x, y, score, static_cast<double>(x), static_cast<double>(y)};
}

bool beats_neighbours(const std::vector<ScoreMap>& maps, const Match& window, Better better) {
  const Size size = maps[window.template_index].scores.size();
  for (int y = std::max(window.y - 1, 0); y <= std::min(window.y + 1, size.height - 1); ++y) {
    for (int x = std::max(window.x - 1, 0); x <= std::min(window.x + 1, size.width - 1); ++x) {
      const Match neighbour = window_at(maps, window.template_index, x, y);
      if (!std::isnan(neighbour.score) && better(neighbour, window)) return false;
    }
  }
  return true;
}

bool passes(float score, Method method, const std::optional<float>& threshold) {
  if (!threshold) return !std::isnan(score);
  return lower_is_better(method) ? score <= *threshold : score >= *threshold;
}

double intersection_over_union(const Match& a, Size a_size, const Match& b, Size b_size) {
  const int width = std::min(a.x + a_size.width, b.x + b_size.width) - std::max(a.x, b.x);
  const int height = std::min(a.y + a_size.height, b.y + b_size.height) - std::max(a.y, b.y);
  if (width <= 0 || height <= 0) return 0;
  const std::size_t shared = area({width, height});
  return static_cast<double>(shared) / static_cast<double>(area(a_size) + area(b_size) - shared);
}

std::vector<Match> candidates(const std::vector<ScoreMap>& maps, Method method,
                              const FindOptions& options) {
  std::vector<Match> found;
  for (std::size_t index = 0; index < maps.size(); ++index) {
    for (int y = 0; y < maps[index].scores.height(); ++y) {
      for (int x = 0; x < maps[index].scores.width(); ++x) {
        const Match window = window_at(maps, index, x, y);
        if (!passes(window.score, method, options.threshold)) continue;
        if (options.overlap >= 1 || beats_neighbours(maps, window, {method}))
          found.push_back(window);
      }
    }
  }
  std::sort(found.begin(), found.end(), Better{method});
  return found;
}

std::string in_words(const std::vector<Match>& hits, std::size_t i) {
  if (i >= hits.size()) return "missing";
  return "template " + std::to_string(hits[i].template_index) + " at " +
         describe(Point{hits[i].x, hits[i].y}) + " scoring " + describe(hits[i].score + 0.0);
}

}  // namespace

std::vector<Match> find(const std::vector<ScoreMap>& maps, Method method,
                        const FindOptions& options,
                        const std::function<bool(const Match&)>& is_allowed) {
  std::vector<Match> hits;
  std::vector<std::vector<Match>> rankings(options.per_template ? maps.size() : 1);
  for (const Match& window : candidates(maps, method, options)) {
    std::vector<Match>& rivals = rankings[options.per_template ? window.template_index : 0];
    if (options.top != 0 && rivals.size() == options.top) continue;
    if (is_allowed && !is_allowed(window)) continue;
    const auto hides = [&](const Match& hit) {
      return intersection_over_union(hit, maps[hit.template_index].pattern, window,
                                     maps[window.template_index].pattern) > options.overlap;
    };
    if (options.overlap < 1 && std::any_of(rivals.begin(), rivals.end(), hides)) continue;
    rivals.push_back(window);
    hits.push_back(window);
  }
  return hits;
}

std::string difference(const std::vector<Match>& actual, const std::vector<Match>& expected) {
  for (std::size_t i = 0; i < std::max(actual.size(), expected.size()); ++i) {
    if (in_words(actual, i) == in_words(expected, i)) continue;
    return "hit " + std::to_string(i) + " of " + std::to_string(actual.size()) + " is " +
           in_words(actual, i) + "; that of the " + std::to_string(expected.size()) +
           " expected is " + in_words(expected, i);
  }
  return {};
}

}  // namespace clpix::reference

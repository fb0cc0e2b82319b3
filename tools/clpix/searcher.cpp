#include "searcher.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "channels.hpp"
#include "masks.hpp"

namespace clpix::tools {
namespace {

double intersection_over_union(Rect a, Rect b) {
  const double width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
  const double height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
  if (width <= 0 || height <= 0) return 0;
  const double shared = width * height;
  return shared / (1.0 * a.width * a.height + 1.0 * b.width * b.height - shared);
}

/// Only the ccoeff methods have several groups, so higher is better.
bool is_better(const Match& a, const Match& b) {
  return std::tuple(-a.score, a.template_index, a.y, a.x) <
         std::tuple(-b.score, b.template_index, b.y, b.x);
}

}  // namespace

Searcher::Searcher(Session& session, const std::vector<TemplateFile>& templates,
                   const Picture& image, Method method, const MatchOptions& options)
    : session_(session), extent_(options.extent) {
  std::vector<Pattern> patterns;
  for (const TemplateFile& file : templates) {
    const bool takes_off_mean = method == Method::ccoeff || method == Method::ccoeff_normed;
    const Pattern& pattern =
        patterns.emplace_back(pattern_of(session, file, image, takes_off_mean));
    if (pattern.is_flat) {
      session.note(named(file.picture) +
                   " is flat, so the ccoeff methods score 0 everywhere and find nothing; "
                   "--method sqdiff finds a plain colour");
    }
    auto group = std::find_if(groups_.begin(), groups_.end(), [&](const Group& other) {
      return other.is_flat == pattern.is_flat &&
             other.silhouette_colour == pattern.silhouette_colour;
    });
    if (group == groups_.end())
      group = groups_.insert(group, {pattern.is_flat, pattern.silhouette_colour, {}, std::nullopt});
    group->members.push_back(sizes_.size());
    sizes_.push_back(file.picture.size());
  }
  session.step("preparing the templates");
  for (Group& group : groups_) {
    group.matcher.emplace(session.queue(), views_of(patterns, group.members), method, options);
  }
}

std::vector<Match> Searcher::find_in(const Group& group, const Picture& image,
                                     const FindOptions& options) const {
  if (group.is_flat) return {};
  const Raster distance =
      group.silhouette_colour ? distance_from(image, *group.silhouette_colour) : Raster();
  std::vector<Match> hits = group.matcher->find(session_.queue(), searched(image, distance),
                                                options, session_.step("matching"));
  for (Match& hit : hits) hit.template_index = group.members[hit.template_index];
  return hits;
}

std::vector<Match> Searcher::find(const Picture& image, const FindOptions& options) const {
  if (groups_.size() == 1) return find_in(groups_.front(), image, options);
  const std::size_t top = options.per_template ? 0 : options.top;
  // A group's hits can fall to another's, so more are asked for until enough are certain.
  for (FindOptions asked = options;; asked.top *= 4) {
    std::vector<Match> hits;
    std::optional<Match> last_certain;
    for (const Group& group : groups_) {
      const std::vector<Match> found = find_in(group, image, asked);
      hits.insert(hits.end(), found.begin(), found.end());
      if (top != 0 && found.size() == asked.top &&
          (!last_certain || is_better(found.back(), *last_certain)))
        last_certain = found.back();
    }
    std::sort(hits.begin(), hits.end(), is_better);
    if (last_certain)
      hits.erase(std::upper_bound(hits.begin(), hits.end(), *last_certain, is_better), hits.end());
    if (!options.per_template && options.overlap < 1)
      hits = without_overlaps(hits, options.overlap);
    if (top != 0 && hits.size() > top) hits.resize(top);
    if (!last_certain || hits.size() == top) return hits;
  }
}

std::vector<Match> Searcher::without_overlaps(const std::vector<Match>& ranked,
                                              double overlap) const {
  // Hits that overlap lie in the same or in neighbouring cells of this side.
  int side = 1;
  for (const Size size : sizes_) side = std::max({side, size.width, size.height});
  std::map<std::pair<int, int>, std::vector<Rect>> cells;
  std::vector<Match> kept;
  for (const Match& hit : ranked) {
    const Size size = sizes_[hit.template_index];
    const Rect box{hit.x, hit.y, size.width, size.height};
    bool is_free = true;
    for (int i = 0; i < 9; ++i) {
      for (const Rect& other : cells[{hit.x / side + i % 3 - 1, hit.y / side + i / 3 - 1}])
        is_free = is_free && intersection_over_union(box, other) <= overlap;
    }
    if (!is_free) continue;
    cells[{hit.x / side, hit.y / side}].push_back(box);
    kept.push_back(hit);
  }
  return kept;
}

std::vector<Raster> Searcher::maps(const Picture& image) const {
  std::vector<Raster> scores;
  scores.reserve(sizes_.size());
  for (const Size size : sizes_)
    scores.emplace_back(map_size(image.size(), size, extent_), Format::gray32f);
  for (const Group& group : groups_) {
    std::vector<HostView> views;
    for (const std::size_t i : group.members) views.push_back(scores[i].view());
    const Raster distance =
        group.silhouette_colour ? distance_from(image, *group.silhouette_colour) : Raster();
    group.matcher->match(session_.queue(), searched(image, distance), views,
                         session_.step("scoring"));
  }
  return scores;
}

}  // namespace clpix::tools

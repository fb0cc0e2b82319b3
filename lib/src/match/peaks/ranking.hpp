// The order of windows, and the best of them so far. Nothing here needs a device.
#pragma once

#include <tuple>
#include <vector>

#include "clpix/match.hpp"
#include "match/peaks/difference.hpp"
#include "shared/search.h"

namespace clpix::detail {

uint key_of(float score, Method method);
/// The worst key that can be a hit.
uint floor_of(const FindOptions& options, Method method);

/// The one order of all windows: by score, then by template, then in row order.
struct Better {
  Method method;
  bool operator()(const Match& a, const Match& b) const {
    if (a.score != b.score) return (a.score < b.score) == lower_is_better(method);
    return std::tie(a.template_index, a.y, a.x) < std::tie(b.template_index, b.y, b.x);
  }
};

Match to_match(const Record& record, Method method, bool subpixel);

/// From the coordinates of a part of an image, which starts at `corner`, to those of the whole.
void move_hits(std::vector<Match>& hits, Point corner);

/// The best candidates of all templates together, or of each alone.
class Rankings {
 public:
  /// Each keeps its best `wanted`.
  Rankings(Method method, std::size_t templates, bool per_template, std::size_t wanted);

  std::size_t wanted() const { return wanted_; }
  void add(const Match& candidate);
  /// The window that a candidate of this template must beat, if its ranking is full.
  const Match* worst_kept(std::size_t template_index);
  /// The hits of all rankings, best first. Empty if one would need more than `wanted` candidates.
  /// A candidate that differs too much takes no place among the `top`, and hides no other.
  std::optional<std::vector<Match>> take_hits(const DifferenceLimit& limit,
                                              const std::vector<Size>& sizes,
                                              const FindOptions& options, Pacer& pacer);

 private:
  struct Ranking {
    std::vector<Match> candidates;
    bool is_trimmed = false;  ///< It holds just `wanted`, with the worst last.
  };

  Ranking& ranking_of(std::size_t index) { return rankings_[rankings_.size() > 1 ? index : 0]; }
  void trim(Ranking& ranking) const;
  std::vector<Match> hits_among(std::vector<Match> candidates, const DifferenceLimit& limit,
                                const std::vector<Size>& sizes, const FindOptions& options,
                                Pacer& pacer) const;

  Better better_;
  std::size_t wanted_;
  std::vector<Ranking> rankings_;
};

}  // namespace clpix::detail

// Dropping hits and poses that overlap better ones. Nothing here needs a device; `hides` in
// cl/match/pick.cl is the device's form of the rule.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "clpix/match.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {

/// The boxes that were kept so far. If they are many, they are filed by size and place.
class KeptBoxes {
 public:
  /// Tells whether the box that was kept as this number, from 0, really hides the candidate.
  using Confirm = std::function<bool(std::size_t)>;

  explicit KeptBoxes(double overlap) : overlap_(overlap) {}

  /// Keeps the box, unless its intersection over union with a kept one is above `overlap` and
  /// `confirm` agrees.
  bool try_keep(Rect box, const Confirm& confirm);
  std::size_t count() const { return count_; }
  std::size_t pairs_compared() const { return pairs_compared_; }

 private:
  struct Entry {
    Rect box;
    std::size_t number;
  };
  /// The boxes whose sides round up to the same powers of two, by their corners, in cells that hold
  /// only a few each.
  struct Grid {
    Size cell;
    Size least, largest;  ///< Of the sides that it holds.
    std::unordered_map<std::uint64_t, std::vector<Entry>> cells;
  };

  bool hides(const std::vector<Entry>& entries, Rect box, const Confirm& confirm);
  bool hides(const Grid& grid, Rect box, const Confirm& confirm);
  void file(const Entry& entry);

  double overlap_;
  std::vector<Entry> unfiled_;
  std::map<std::pair<int, int>, Grid, std::greater<>> grids_;  // The largest are soonest searched.
  std::size_t count_ = 0, pairs_compared_ = 0;
};

/// Takes items, best first, until it has `top`, or all if that is 0. It drops an item if its box
/// overlaps a kept one's by more than `overlap`, and `conflict(kept, item)` is true too. Returns
/// the number of pairs that it compared.
template <class Item, class BoxOf, class Conflict>
std::size_t suppress(std::vector<Item>& sorted, std::size_t top, double overlap,
                     const BoxOf& box_of, const Conflict& conflict, Pacer& pacer) {
  KeptBoxes kept(overlap);
  std::size_t next = 0;
  const KeptBoxes::Confirm confirm = [&](std::size_t i) {
    return conflict(sorted[i], sorted[next]);
  };
  for (; next < sorted.size() && (top == 0 || kept.count() < top); ++next) {
    pacer.step();
    const std::size_t place = kept.count();
    if (kept.try_keep(box_of(sorted[next]), confirm) && place != next)
      sorted[place] = std::move(sorted[next]);
  }
  sorted.resize(kept.count());
  return kept.pairs_compared();
}

/// For hits, whose boxes are their windows. `sizes` are the templates'.
std::size_t suppress(std::vector<Match>& sorted, const std::vector<Size>& sizes,
                     const FindOptions& options, Pacer& pacer);

/// A box for a circle of any size and place. If two circles meet, so do their boxes.
Rect box_around(double x, double y, double radius);

}  // namespace clpix::detail

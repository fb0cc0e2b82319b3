// Which windows of a field are neighbours, on a grid or in a list.
#pragma once

#include <algorithm>
#include <optional>

#include "shifts/nearest.hpp"
#include "shifts/windows.hpp"

namespace clpix::detail {

class Neighbourhood {
 public:
  explicit Neighbourhood(const Windows& windows);

  /// Whether `test` is true of any of the windows beside this one. The relation is mutual.
  template <class Test>
  bool any_near(std::uint32_t window, const Test& test) const {
    if (tree_) return std::any_of(listed_[window].begin(), listed_[window].end(), test);
    return any_on_grid(window, near_, test);
  }

  template <class Visit>
  void for_each_near(std::uint32_t window, const Visit& visit) const {
    any_near(window, [&](std::uint32_t other) { return visit(other), false; });
  }

  /// The nearest in each direction that share few pixels with this window, and so cannot share its
  /// false peaks.
  Neighbours apart(std::uint32_t window) const;

  /// Calls `visit` with the windows that are near, and then with those apart. Some may be both.
  template <class Visit>
  void for_each_around(std::uint32_t window, const Visit& visit) const {
    for_each_near(window, visit);
    if (tree_) {
      for (const std::uint32_t other : apart(window)) visit(other);
    } else {
      any_on_grid(window, apart_, [&](std::uint32_t other) { return visit(other), false; });
    }
  }

 private:
  /// The windows of a grid that lie some steps away in each of eight directions.
  struct Ring {
    Ring() = default;
    Ring(Size grid, Size steps);

    std::array<std::uint32_t, Neighbours::most> offsets{};  ///< Modulo 2^32.
    std::vector<std::uint8_t> inside;  ///< For each window, a bit for each that is on the grid.
  };

  template <class Test>
  static bool any_on_grid(std::uint32_t window, const Ring& ring, const Test& test) {
    const unsigned inside = ring.inside[window];
    if (inside == UINT8_MAX) {
      return std::any_of(ring.offsets.begin(), ring.offsets.end(),
                         [&](std::uint32_t offset) { return test(window + offset); });
    }
    for (std::size_t i = 0; i < ring.offsets.size(); ++i) {
      if ((inside >> i & 1U) != 0 && test(window + ring.offsets[i])) return true;
    }
    return false;
  }

  const Windows& windows_;
  Ring near_, apart_;              // Of a grid.
  std::optional<PointTree> tree_;  // Of a list.
  std::vector<std::vector<std::uint32_t>> listed_;
};

}  // namespace clpix::detail

// Which windows of a field are neighbours, on a grid or in a list.
#pragma once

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
    // One loop serves both kinds, so that compilers inline the test.
    const std::uint32_t* const first = tree_ ? listed_[window].data() : near_.of(window).begin();
    const std::size_t count = tree_ ? listed_[window].size() : near_.of(window).size();
    for (std::size_t i = 0; i < count; ++i) {
      if (test(window + first[i])) return true;
    }
    return false;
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
    for (const std::uint32_t other : apart(window)) visit(other);
  }

 private:
  /// The windows of a grid that lie some steps away in each of eight directions.
  struct Ring {
    Ring() = default;
    Ring(Size grid, Size steps);

    const Neighbours& of(std::uint32_t window) const { return offsets[open_sides[window]]; }

    /// For each window, a bit for each side on which the grid goes on that far.
    std::vector<std::uint8_t> open_sides;
    std::array<Neighbours, 16> offsets;  ///< For each set of those bits.
  };

  // An offset is what to add to a window's number, modulo 2^32.
  const Windows& windows_;
  Ring near_, apart_;                               // Of a grid.
  std::optional<PointTree> tree_;                   // Of a list.
  std::vector<std::vector<std::uint32_t>> listed_;  // Its offsets.
};

}  // namespace clpix::detail

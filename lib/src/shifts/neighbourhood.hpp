// Which windows of a field are neighbours, on a grid or in a list.
#pragma once

#include <optional>

#include "shifts/nearest.hpp"
#include "shifts/windows.hpp"

namespace clpix::detail {

class Neighbourhood {
 public:
  explicit Neighbourhood(const Windows& windows);

  /// Calls `visit` with each of the windows around this one. The relation is mutual.
  template <class Visit>
  void for_each_near(std::uint32_t window, const Visit& visit) const {
    if (tree_) {
      for (const std::uint32_t other : near_[window]) visit(other);
    } else if (is_inner_[window] != 0) {
      for (const std::uint32_t offset : offsets_) visit(window + offset);
    } else {
      for (const std::uint32_t other : on_grid(window, {1, 1})) visit(other);
    }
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
  Neighbours on_grid(std::uint32_t window, Size steps) const;

  const Windows& windows_;
  // Of a grid: which windows have all eight neighbours, and the way to those, modulo 2^32.
  std::vector<std::uint8_t> is_inner_;
  Neighbours offsets_;
  std::optional<PointTree> tree_;  // Of a list.
  std::vector<std::vector<std::uint32_t>> near_;
};

}  // namespace clpix::detail

// Finding the nearest of some points.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "clpix/locate.hpp"

namespace clpix::detail {

inline Position centre_of(Rect rect) {
  return {rect.x + (rect.width - 1) / 2.0, rect.y + (rect.height - 1) / 2.0};
}

/// The numbers of up to eight points.
class Neighbours {
 public:
  static constexpr std::size_t most = 8;

  void add(std::uint32_t number) { numbers_[count_++] = number; }
  std::size_t size() const { return count_; }
  const std::uint32_t* begin() const { return numbers_.data(); }
  const std::uint32_t* end() const { return numbers_.data() + count_; }

 private:
  std::array<std::uint32_t, most> numbers_{};
  std::size_t count_ = 0;
};

/// A k-d tree.
class PointTree {
 public:
  explicit PointTree(const std::vector<Position>& points);

  /// The `count` points that are nearest to `place`, nearest first, and at most Neighbours::most.
  Neighbours nearest(Position place, std::size_t count) const;

 private:
  struct Node {
    Position place;
    std::uint32_t number;
    bool splits_x;
  };
  struct Query;

  void build(std::size_t first, std::size_t end);
  void visit(std::size_t first, std::size_t end, Query& query) const;

  std::vector<Node> nodes_;  // The root of each range lies in its middle.
};

}  // namespace clpix::detail

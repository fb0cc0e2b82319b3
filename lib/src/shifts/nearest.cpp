#include "shifts/nearest.hpp"

#include <algorithm>
#include <cmath>

namespace clpix::detail {

struct PointTree::Query {
  Position place;
  std::size_t count;
  /// Squared distances and numbers, in order. The entry after the first `count` is spare.
  std::array<std::pair<double, std::uint32_t>, Neighbours::most + 1> best;
};

PointTree::PointTree(const std::vector<Position>& points) {
  nodes_.reserve(points.size());
  for (const Position place : points)
    nodes_.push_back({place, static_cast<std::uint32_t>(nodes_.size()), false});
  build(0, nodes_.size());
}

void PointTree::build(std::size_t first, std::size_t end) {
  if (end - first < 2) return;
  Node *const from = nodes_.data() + first, *const to = nodes_.data() + end;
  const auto along = [](double Position::*axis) {
    return [axis](const Node& a, const Node& b) { return a.place.*axis < b.place.*axis; };
  };
  const auto extent = [&](double Position::*axis) {
    const auto [least, most] = std::minmax_element(from, to, along(axis));
    return most->place.*axis - least->place.*axis;
  };
  const bool splits_x = extent(&Position::x) > extent(&Position::y);
  const std::size_t middle = (first + end) / 2;
  std::nth_element(from, nodes_.data() + middle, to, along(splits_x ? &Position::x : &Position::y));
  nodes_[middle].splits_x = splits_x;
  build(first, middle);
  build(middle + 1, end);
}

void PointTree::visit(std::size_t first, std::size_t end, Query& query) const {
  if (first == end) return;
  const std::size_t middle = (first + end) / 2;
  const Node& node = nodes_[middle];
  const double dx = query.place.x - node.place.x, dy = query.place.y - node.place.y;
  auto& best = query.best;
  best[query.count] = {dx * dx + dy * dy, node.number};
  for (std::size_t i = query.count; i > 0 && best[i] < best[i - 1]; --i)
    std::swap(best[i], best[i - 1]);
  const double beyond = node.splits_x ? dx : dy;
  beyond < 0 ? visit(first, middle, query) : visit(middle + 1, end, query);
  if (beyond * beyond >= best[query.count - 1].first) return;
  beyond < 0 ? visit(middle + 1, end, query) : visit(first, middle, query);
}

Neighbours PointTree::nearest(Position place, std::size_t count) const {
  Query query{place, std::min({count, nodes_.size(), Neighbours::most}), {}};
  query.best.fill({HUGE_VAL, 0});
  visit(0, nodes_.size(), query);
  Neighbours found;
  for (std::size_t i = 0; i < query.count; ++i) found.add(query.best[i].second);
  return found;
}

}  // namespace clpix::detail

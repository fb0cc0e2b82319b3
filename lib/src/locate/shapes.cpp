#include "locate/shapes.hpp"

#include <tuple>

#include "runtime/basics.hpp"

namespace clpix {
namespace detail {
namespace {

/// Above 0 if `point` lies to the right of the way from `from` to `to`, as seen.
double side_of(Position from, Position to, Position point) {
  return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

double area_of(const Outline& outline) {
  double twice = 0;
  for (std::size_t i = 2; i < outline.size(); ++i) {
    twice += side_of(outline[0], outline[i - 1], outline[i]);
  }
  return twice / 2;
}

/// The part of `outline` to the right of a line.
Outline clipped(const Outline& outline, Position from, Position to) {
  Outline rest;
  for (std::size_t i = 0; i < outline.size(); ++i) {
    const Position a = outline[i], b = outline[(i + 1) % outline.size()];
    const double of_a = side_of(from, to, a), of_b = side_of(from, to, b);
    if (of_a >= 0) rest.push_back(a);
    if ((of_a >= 0) == (of_b >= 0)) continue;
    const double share = of_a / (of_a - of_b);
    rest.push_back({a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)});
  }
  return rest;
}

/// Intersection over union.
double overlap_of(const Outline& a, const Outline& b) {
  Outline both = a;
  for (std::size_t i = 0; i < b.size() && !both.empty(); ++i) {
    both = clipped(both, b[i], b[(i + 1) % b.size()]);
  }
  const double shared = area_of(both);
  return shared / (area_of(a) + area_of(b) - shared);
}

double distance(Position a, Position b) {
  return std::hypot(a.x - b.x, a.y - b.y);
}

/// Of the circle through its corners.
double diameter_of(const Pose& pose) {
  return distance(pose.corners[0], pose.corners[2]);
}

/// Two leads have ended in one place.
bool is_same(const Pose& a, const Pose& b) {
  return a.template_index == b.template_index && distance(a.corners[0], b.corners[0]) < 0.5 &&
         distance(a.corners[2], b.corners[2]) < 0.5;
}

/// Appends those of `points`, which run along one side, at which the hull turns.
void add_side(const Outline& points, Outline& hull) {
  const std::size_t start = hull.size();
  for (const Position point : points) {
    while (hull.size() >= start + 2 && side_of(hull[hull.size() - 2], hull.back(), point) <= 0) {
      hull.pop_back();
    }
    hull.push_back(point);
  }
}

}  // namespace

Outline outline_of(const HostLevel& level) {
  Outline left, right;
  for (int y = 0; y < level.shape.height; ++y) {
    int first = 0, last = level.shape.width - 1;
    while (first <= last && std::isnan(*level.at(first, y))) ++first;
    while (first <= last && std::isnan(*level.at(last, y))) --last;
    if (first > last) continue;
    for (const double edge : {y - 0.5, y + 0.5}) {
      left.push_back({first - 0.5 - level.centre.x, edge - level.centre.y});
      right.push_back({last + 0.5 - level.centre.x, edge - level.centre.y});
    }
  }
  // Where two rows meet, only the outer of their corners matters.
  for (std::size_t i = 1; i < left.size(); ++i) {
    if (left[i].y != left[i - 1].y) continue;
    left[i].x = left[i - 1].x = std::min(left[i].x, left[i - 1].x);
    right[i].x = right[i - 1].x = std::max(right[i].x, right[i - 1].x);
  }
  std::reverse(left.begin(), left.end());
  Outline hull;
  add_side(right, hull);
  add_side(left, hull);
  return hull;
}

Outline posed(Outline outline, Position centre, double angle, double scale) {
  const double cosine = scale * std::cos(angle), sine = scale * std::sin(angle);
  for (Position& point : outline) {
    point = {centre.x + cosine * point.x + sine * point.y,
             centre.y + cosine * point.y - sine * point.x};
  }
  return outline;
}

}  // namespace detail

std::vector<Pose> best_poses(std::vector<Pose> poses, const LocateOptions& options) {
  using namespace detail;
  double reach = 1;
  for (const Pose& pose : poses) {
    if (!std::isfinite(pose.x + pose.y + pose.score)) reject("a pose is not finite");
    if (options.overlap < 1) reach = std::max(reach, diameter_of(pose));
  }
  std::stable_sort(poses.begin(), poses.end(), [](const Pose& a, const Pose& b) {
    return std::tuple(-a.score, a.template_index, a.y, a.x) <
           std::tuple(-b.score, b.template_index, b.y, b.x);
  });
  const auto conflict = [&](const Pose& a, const Pose& b) {
    return is_same(a, b) ||
           (options.overlap < 1 &&
            2 * distance({a.x, a.y}, {b.x, b.y}) < diameter_of(a) + diameter_of(b) &&
            overlap_of(a.outline, b.outline) > options.overlap);
  };
  keep_first(poses, reach, options.top != 0 ? options.top : SIZE_MAX, conflict);
  return poses;
}

}  // namespace clpix

#include "locate/shapes.hpp"

#include <random>
#include <tuple>

#include "match/peaks/suppression.hpp"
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

double shared_area(const Outline& a, const Outline& b) {
  Outline both = a;
  for (std::size_t i = 0; i < b.size() && !both.empty(); ++i) {
    both = clipped(both, b[i], b[(i + 1) % b.size()]);
  }
  return area_of(both);
}

double area_of(const Pose& pose) {
  if (!pose.shape) return area_of(pose.outline);
  return pose.shape->share() * side_of(pose.corners[0], pose.corners[1], pose.corners[3]);
}

bool holds(const Pose& pose, Position point) {
  if (pose.shape) {
    const auto& [origin, right, opposite, below] = pose.corners;
    const double whole = side_of(origin, right, below);
    return pose.shape->holds(
        {side_of(origin, point, below) / whole, side_of(origin, right, point) / whole});
  }
  const Outline& outline = pose.outline;
  for (std::size_t i = 0; i < outline.size(); ++i) {
    if (side_of(outline[i], outline[(i + 1) % outline.size()], point) < 0) return false;
  }
  return true;
}

/// The share of `a`, which has a shape, that lies on `b`.
double share_on(const Pose& a, const Pose& b) {
  const Position origin = a.corners[0], right = a.corners[1], below = a.corners[3];
  const std::vector<Position>& sample = a.shape->sample();
  const auto count = std::count_if(sample.begin(), sample.end(), [&](Position at) {
    return holds(b, {origin.x + at.x * (right.x - origin.x) + at.y * (below.x - origin.x),
                     origin.y + at.x * (right.y - origin.y) + at.y * (below.y - origin.y)});
  });
  return static_cast<double>(count) / static_cast<double>(sample.size());
}

/// Whether their intersection over union is above `most`.
bool overlap_by_more(const Pose& a, const Pose& b, double most) {
  const double of_a = area_of(a), of_b = area_of(b);
  const auto is_more = [&](double shared) { return shared > most * (of_a + of_b - shared); };
  if (!is_more(shared_area(a.outline, b.outline))) return false;
  if (!a.shape && !b.shape) return true;
  const bool samples_a = a.shape && (!b.shape || of_a <= of_b);
  return is_more(samples_a ? of_a * share_on(a, b) : of_b * share_on(b, a));
}

double distance(Position a, Position b) {
  return std::hypot(a.x - b.x, a.y - b.y);
}

/// Of the circle through its corners.
double diameter_of(const Pose& pose) {
  return distance(pose.corners[0], pose.corners[2]);
}

/// Two candidates have ended in one place.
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

Outline outline_of(const HostLevel& level, const std::function<bool(int x, int y)>& is_in) {
  Outline left, right;
  for (int y = 0; y < level.shape.height; ++y) {
    int first = 0, last = level.shape.width - 1;
    while (first <= last && !is_in(first, y)) ++first;
    while (first <= last && !is_in(last, y)) --last;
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

std::vector<cl_int2> rows_within(const Outline& outline, const HostLevel& level) {
  std::vector<cl_int2> rows(level.shape.height, {{INT32_MAX, -1}});
  for (std::size_t i = 0; i < outline.size(); ++i) {
    const Position from = outline[i], to = outline[(i + 1) % outline.size()];
    const double top = std::min(from.y, to.y) + level.centre.y;
    const double bottom = std::max(from.y, to.y) + level.centre.y;
    for (int y = static_cast<int>(std::ceil(top)); y < bottom; ++y) {
      const double share = (y - level.centre.y - from.y) / (to.y - from.y);
      const double x = level.centre.x + from.x + share * (to.x - from.x);
      const bool is_right = to.y > from.y;
      rows[y].s[is_right ? 1 : 0] = static_cast<int>(is_right ? std::floor(x) : std::ceil(x));
    }
  }
  return rows;
}

Shape::Shape(const HostLevel& level)
    : size_{level.shape.width, level.shape.height}, selected_(area(size_)) {
  for (std::size_t i = 0; i < selected_.size(); ++i) {
    selected_[i] = !std::isnan(
        *level.at(static_cast<int>(i % size_.width), static_cast<int>(i / size_.width)));
  }
  const std::size_t count = std::count(selected_.begin(), selected_.end(), true);
  share_ = static_cast<double>(count) / static_cast<double>(selected_.size());
  // One at random of each run of pixels, since even steps could fall into a pattern.
  std::minstd_rand random;  // NOLINT(cert-msc*): every Locator must choose the same.
  const std::size_t run = divide_up<std::size_t>(count, 2048);
  for (std::size_t i = 0, seen = 0, next = 0; i < selected_.size(); ++i) {
    if (!selected_[i] || seen++ != next) continue;
    const std::size_t x = i % size_.width, y = i / size_.width;
    sample_.push_back({(static_cast<double>(x) + 0.5) / size_.width,
                       (static_cast<double>(y) + 0.5) / size_.height});
    next = sample_.size() * run + random() % run;
  }
}

bool Shape::holds(Position place) const {
  const double x = place.x * size_.width, y = place.y * size_.height;
  return x >= 0 && y >= 0 && x < size_.width && y < size_.height &&
         selected_[static_cast<std::size_t>(y) * size_.width + static_cast<std::size_t>(x)];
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
  for (const Pose& pose : poses) {
    if (!std::isfinite(pose.x + pose.y + pose.score)) reject("a pose is not finite");
  }
  std::stable_sort(poses.begin(), poses.end(), [](const Pose& a, const Pose& b) {
    return std::tuple(-a.score, a.template_index, a.y, a.x) <
           std::tuple(-b.score, b.template_index, b.y, b.x);
  });
  const auto conflict = [&](const Pose& a, const Pose& b) {
    return is_same(a, b) ||
           (options.overlap < 1 &&
            2 * distance({a.x, a.y}, {b.x, b.y}) < diameter_of(a) + diameter_of(b) &&
            overlap_by_more(a, b, options.overlap));
  };
  const auto box_of = [&](const Pose& pose) {
    return box_around(pose.x, pose.y,
                      std::max(0.5, options.overlap < 1 ? diameter_of(pose) / 2 : 0));
  };
  Pacer pacer;
  suppress(poses, options.top, 0, box_of, conflict, pacer);
  return poses;
}

}  // namespace clpix

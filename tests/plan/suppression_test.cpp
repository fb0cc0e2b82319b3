// Dropping overlapping hits, which needs no device.
#include "match/peaks/suppression.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "reference/noise.hpp"

namespace clpix::detail {
namespace {

std::vector<Match> scattered(std::size_t count, const std::vector<Size>& sizes, int room,
                             reference::Random& random) {
  std::vector<Match> candidates(count);
  for (Match& candidate : candidates) {
    candidate.template_index = random.next() % sizes.size();
    candidate.x = random.between(-20, room);
    candidate.y = random.between(-20, room);
    candidate.score = static_cast<float>(count--);
  }
  return candidates;
}

bool overlaps(const Match& a, const Match& b, const std::vector<Size>& sizes, double overlap) {
  const Size p = sizes[a.template_index], q = sizes[b.template_index];
  const double shared = std::max(std::min(a.x + p.width, b.x + q.width) - std::max(a.x, b.x), 0) *
                        std::max(std::min(a.y + p.height, b.y + q.height) - std::max(a.y, b.y), 0);
  return shared / (p.width * p.height + q.width * q.height - shared) > overlap;
}

TEST(Suppression, KeepsWhatComparingEveryPairKeeps) {
  reference::Random random{1};
  for (int round = 0; round < 200; ++round) {
    std::vector<Size> sizes(random.between(1, 5));
    for (Size& size : sizes) {
      size = {random.between(1, 1 << random.between(1, 7)),
              random.between(1, 1 << random.between(1, 7))};
    }
    FindOptions options;
    options.top = 0;
    options.overlap = random.pick(std::array{0.0, 0.01, 0.25, 0.5, 0.9, random.unit()});
    std::vector<Match> hits =
        scattered(500, sizes, random.pick(std::array{0, 60, 300, 900}), random);
    std::vector<Match> expected;
    for (const Match& candidate : hits) {
      const auto hides = [&](const Match& hit) {
        return overlaps(hit, candidate, sizes, options.overlap);
      };
      if (std::none_of(expected.begin(), expected.end(), hides)) expected.push_back(candidate);
    }
    Pacer pacer;
    suppress(hits, sizes, options, pacer);
    ASSERT_TRUE(std::equal(hits.begin(), hits.end(), expected.begin(), expected.end(),
                           [](const Match& a, const Match& b) { return a.score == b.score; }))
        << "round " << round;
  }
}

TEST(Suppression, BoxesMissNoConflictOfCirclesOfAnySizeAndPlace) {
  struct Circle {
    double x, y, radius;
    bool operator==(const Circle& other) const { return x == other.x && y == other.y; }
  };
  const auto box_of = [](const Circle& one) { return box_around(one.x, one.y, one.radius); };
  const auto meet = [](const Circle& a, const Circle& b) {
    return std::hypot(a.x - b.x, a.y - b.y) < a.radius + b.radius;
  };
  reference::Random random{3};
  for (const double unit : {0.1, 1.0, 30.0, 1e7, 1e12}) {
    std::vector<Circle> circles(500), expected;
    for (Circle& circle : circles) {
      circle = {unit * (100 * random.unit() - 50), unit * (100 * random.unit() - 50),
                unit * std::exp2(5 * random.unit() - 2)};
      const auto hides = [&](const Circle& kept) { return meet(kept, circle); };
      if (std::none_of(expected.begin(), expected.end(), hides)) expected.push_back(circle);
    }
    Pacer pacer;
    suppress(circles, 0, 0, box_of, meet, pacer);
    EXPECT_TRUE(circles == expected) << unit;
  }
}

TEST(Suppression, ALargeTemplateDoesNotMakeSmallHitsQuadratic) {
  reference::Random random{2};
  const std::vector<Size> sizes{{4, 4}, {500, 500}};
  for (const double overlap : {0.0, 0.25, 0.9}) {
    FindOptions options;
    options.top = 0;
    options.overlap = overlap;
    std::vector<Match> hits = scattered(20'000, sizes, 1000, random);
    Pacer pacer;
    EXPECT_LT(suppress(hits, sizes, options, pacer), 30 * 20'000U) << overlap;
  }
}

}  // namespace
}  // namespace clpix::detail

// Locating by shape, and the affine fit. tests/tools/test_shapes.py has the realistic scenes.
#include <cmath>

#include "reference/locate.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

using reference::clouds;
using Poses = std::vector<Pose>;

constexpr Size side{48, 40};

LocatorOptions by_shape(Polarity polarity = Polarity::same) {
  LocatorOptions options{{0, 50}};
  options.method = LocateMethod::shape;
  options.polarity = polarity;
  options.alpha = false;
  return options;
}

Poses poses_in(const Pixels& picture, const View& pattern, const LocatorOptions& options,
               double threshold = 0.5) {
  return Locator(queue(), pattern, options)
      .locate(queue(), MaskedImage{Guarded{picture}}, {threshold});
}

/// A copy whose first `columns` are `gain` times as bright, plus an offset.
Pixels relit(const Pixels& pattern, int columns, double gain, double offset) {
  Pixels copy = reference::copy_of(pattern);
  for (const Point at : reference::sample_positions({columns, pattern.height()}, SIZE_MAX))
    reference::set_pixel(copy, at, reference::sample(pattern, at) * gain + offset);
  return copy;
}

TEST(LocateShape, EveryFormatGivesTheTruePoses) {
  for (const Format format : channel_formats()) {
    const Pixels pattern = clouds(side, format, 1), picture = clouds({140, 76}, format, 2);
    const Poses truth{{0, 36.3, 37.8, 31}, {0, 103.5, 38, 8.2}};
    for (const Pose& pose : truth) reference::place_part(pattern, pose, picture);
    const Poses found = poses_in(picture, pattern, by_shape());
    ASSERT_EQ(reference::difference(found, truth, side, 0.05), "") << to_string(format);
    EXPECT_GT(found[1].score, 0.98);
  }
}

TEST(LocateShape, TheScoreIsAboutTheShareThatIsSeen) {
  Random random{29};
  for (int i = 0; i < 10; ++i) {
    const Pixels pattern = clouds(side, Format::gray16, 10 + i), seen = reference::copy_of(pattern);
    const int hidden = random.between(1, side.width / 2);
    reference::paste(clouds({hidden, side.height}, Format::gray16, 30 + i), seen, {});
    const double scale = 0.7 + random.unit();
    const Pose pose{0, 60 + random.unit(), 60 + random.unit(), 360 * random.unit() - 180, scale};
    const Pixels picture = clouds({120, 120}, Format::gray16, 50 + i);
    reference::place_part(seen, pose, picture);
    LocatorOptions options = by_shape();
    options.angles = {-180, 180};
    options.scales = {scale / 1.1, scale * 1.05};
    const Poses found = poses_in(picture, pattern, options, 0.45);
    ASSERT_EQ(reference::difference(found, {pose}, side, 0.25), "") << i;
    EXPECT_NEAR(found[0].score, 1.05 - 1.0 * hidden / side.width, 0.12) << i;
  }
}

TEST(LocateShape, PolaritySaysWhichNegativesCount) {
  const Pixels pattern = clouds(side, Format::gray8, 1),
               picture = clouds({210, 76}, Format::gray8, 2);
  const Poses truth{{0, 36.3, 37.8, 31}, {0, 103.5, 38, 8.2}, {0, 172, 38.4, 44}};
  reference::place_part(relit(pattern, 20, 0.3, 0), truth[0], picture);
  reference::place_part(relit(pattern, side.width, -1, 255), truth[1], picture);
  reference::place_part(relit(pattern, side.width / 2, -1, 255), truth[2], picture);
  for (const Polarity polarity : {Polarity::same, Polarity::either, Polarity::any}) {
    const Poses wanted(truth.begin(), truth.begin() + 1 + static_cast<int>(polarity));
    EXPECT_EQ(reference::difference(poses_in(picture, pattern, by_shape(polarity), 0.8), wanted,
                                    side, 0.1),
              "");
  }
}

TEST(LocateShape, NeitherMagnitudeNorOffsetNorAnExtremePixelMatters) {
  const Pose pose{0, 37.2, 37.7, 20};
  const Pixels pattern = clouds(side, Format::gray32f, 1),
               picture = clouds({76, 76}, Format::gray32f, 2);
  reference::place_part(pattern, pose, picture);
  for (const auto& [gain, offset] : {std::pair{1e30, 0.0}, {1e-30, 0.0}, {30.0, 60000.0}}) {
    const Pixels image = relit(picture, picture.width(), gain, offset);
    reference::set_pixel(image, {40, 30}, -1e6 * gain);
    reference::set_pixel(image, {30, 40}, not_a_number);
    const Poses found = poses_in(image, relit(pattern, side.width, gain, offset), by_shape(), 0.8);
    EXPECT_EQ(reference::difference(found, {pose}, side, 0.1), "") << gain;
  }
}

TEST(LocateShape, EdgesBetweenEquallyBrightColoursCount) {
  const Pixels gray = clouds(side, Format::gray8, 1), pattern = flat(side, Format::rgb8, 0);
  for (const Point at : reference::sample_positions(side, SIZE_MAX)) {
    reference::set_sample(pattern, at, 1, reference::sample(gray, at));
    reference::set_sample(pattern, at, 2, 255 - reference::sample(gray, at));
  }
  const Pose pose{0, 37.2, 37.7, 20};
  const Pixels picture = clouds({76, 76}, Format::rgb8, 2);
  reference::place_part(pattern, pose, picture);
  EXPECT_EQ(reference::difference(poses_in(picture, pattern, by_shape(), 0.95), {pose}, side, 0.05),
            "");
}

TEST(LocateShape, WhatAMaskLeavesOutDoesNotMatter) {
  const Pixels pattern = clouds(side, Format::gray8, 1),
               picture = clouds({76, 76}, Format::gray8, 2);
  const Pixels mask = flat(side, Format::gray8, 1);
  reference::fill(mask.region({0, 0, 20, 25}), 0);
  reference::place_part({pattern, mask}, {0, 37.2, 37.7, 20}, picture);
  const Poses found = poses_in(picture, MaskedHostImage{pattern, mask}, by_shape(), 0.95);
  reference::fill(pattern.region({0, 0, 20, 25}), 255);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(
      reference::difference(poses_in(picture, MaskedHostImage{pattern, mask}, by_shape(), 0.95),
                            found, side, 0),
      "");
}

TEST(LocateShape, TilesChangeNoPoseAndKeepToTheBudget) {
  const Pixels pattern = clouds(side, Format::gray8, 1),
               picture = clouds({620, 310}, Format::gray8, 2);
  Poses truth;
  for (int i = 0; i < 9; ++i)
    truth.push_back({0, 40 + 66.3 * i, 40.0 + 37 * (i % 3) * (i % 4), 3.0 * i});
  for (const Pose& pose : truth) reference::place_part(pattern, pose, picture);
  LocatorOptions options = by_shape();
  options.scratch_budget = megabyte / 2;
  const Queue on = fresh_queue();
  const Poses found = Locator(on, pattern, options).locate(on, picture);
  EXPECT_EQ(reference::difference(found, truth, side, 0.05), "");
  EXPECT_LE(on.runtime().scratch().peak_bytes, options.scratch_budget);
}

TEST(LocateShape, AnAffineFitFollowsASqueezedPartByEitherMethod) {
  const Pixels pattern = clouds(side, Format::gray16, 1);
  // The part is 0.9 times as wide as its template, and sheared a little.
  const Matrix wanted{0.86, 0.33, 12, -0.26, 0.95, 25};
  const auto [a, b, x, c, d, y] = wanted;
  const double unit = 1 / (a * d - b * c);
  const Pixels picture{{80, 76}, Format::gray16};
  warp(queue(), pattern, picture,
       {d * unit, -b * unit, (b * y - d * x) * unit, -c * unit, a * unit, (c * x - a * y) * unit},
       {30000});
  for (const LocateMethod method : {LocateMethod::gray, LocateMethod::shape}) {
    LocatorOptions options = by_shape();
    options.method = method;
    options.affine = true;
    const Poses found = poses_in(picture, pattern, options, 0.9);
    ASSERT_EQ(found.size(), 1U);
    for (std::size_t i = 0; i < wanted.size(); ++i)
      EXPECT_NEAR(found[0].matrix.at(i), wanted.at(i), i % 3 == 2 ? 0.1 : 0.003) << i;
    EXPECT_NEAR(found[0].corners[2].x, 47.5 * a + 39.5 * b + x, 0.1);
    options.affine = false;
    EXPECT_TRUE(poses_in(picture, pattern, options, 0.98).empty());
  }
}

TEST(LocateShape, BadInputIsNamed) {
  const auto refuses = [](const Pixels& pattern, const LocatorOptions& options, const char* cause) {
    return fails([&] { const Locator locator(queue(), pattern, options); }, cause);
  };
  const Pixels speck = flat(side, Format::gray8, 9);
  reference::set_pixel(speck, {0, 0}, 10);
  EXPECT_TRUE(refuses(speck, by_shape(), "too few edges"));
  LocatorOptions options = by_shape(Polarity::any);
  options.method = LocateMethod::gray;
  EXPECT_TRUE(refuses(speck, options, "needs the shape method"));
  const Pixels pattern = clouds(side, Format::gray8, 1);
  for (const Size size : {Size{1, 1}, Size{300, 2}, Size{70, 70}})
    EXPECT_TRUE(poses_in(flat(size, Format::gray8, 77), pattern, by_shape(), 0).empty());
}

}  // namespace
}  // namespace clpix::test

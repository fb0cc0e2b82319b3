// Inputs on which other libraries have been reported to fail, each with others of its kind.
#include <cmath>

#include "reference/pointwise.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

using reference::sample;
using reference::set_pixel;

/// A 16x16 crop at `at` is the best match, on both engines.
void expect_crop_found(const Pixels& image, Point at, double tolerance = 0) {
  const Pixels pattern = crop(image, at, {16, 16});
  const Pixels map = check_match(queue(), {image, pattern, Method::ccoeff_normed});
  EXPECT_NEAR(sample(map, at), 1, tolerance) << label(image);
  const Matcher matcher = TemplateList{pattern}.matcher(queue(), Method::ccoeff_normed);
  const Match best = matcher.find(queue(), Guarded{image}).at(0);
  EXPECT_EQ(reference::describe(Point{best.x, best.y}), reference::describe(at)) << label(image);
}

TEST(PeerFaults, LowContrastOnABrightBackground) {
  expect_crop_found(noise({512, 512}, Format::gray8, 1, {200, 203}), {472, 472});
  expect_crop_found(noise({100, 100}, Format::bgr8, 2, {254, 255}), {80, 70});
}

TEST(PeerFaults, LowContrastInDeepImages) {
  for (const Format format : {Format::gray16, Format::gray32f}) {
    expect_crop_found(whole_noise({512, 512}, format, 3, {60000, 60015}), {472, 472});
    expect_crop_found(whole_noise({100, 100}, format, 4, {65534, 65535}), {80, 70});
  }
  expect_crop_found(noise({100, 100}, Format::gray16s, 5, {-32768, -32767}), {80, 70});
}

TEST(PeerFaults, MatchLargeScoresZeroAtTheCrop) {
  const Pixels pixels = noise({8000, 8000}, Format::gray16, 6);
  const Rect part{1234, 2345, 4000, 4000};
  const Guarded image{pixels, Placement::tight};
  const Guarded map{{4001, 4001}, Format::gray32f};
  match_template(queue(), image, image.region(part), map, Method::sqdiff).wait();
  const Pixels scores = map.read();
  EXPECT_EQ(sample(scores, {part.x, part.y}), 0);
  const reference::BruteForce truth{pixels, pixels.region(part), Method::sqdiff};
  EXPECT_EQ(truth.check(scores, reference::sample_positions(scores.size(), 10)), "");
  runtime().release_scratch();
}

TEST(PeerFaults, FaintFloatTexture) {
  // The template may be scaled apart from the image, which moves the score by less than 1e-6.
  expect_crop_found(noise({128, 128}, Format::gray32f, 7, {0.5, 0.501}), {100, 90}, 1e-6);
  expect_crop_found(noise({64, 64}, Format::gray32f, 8, {-1e-9, -0.999e-9}), {40, 9}, 1e-6);
}

TEST(PeerFaults, FlatWindowsUnderAMaskScoreZero) {
  for (const Format format : channel_formats()) {
    const Pixels image = noise({64, 64}, format, 9, {0, 255});
    reference::fill(image.region({32, 0, 32, 64}), 200);
    const Pixels pattern = crop(image, {5, 5}, {8, 8});
    for (const Pixels& mask :
         {flat({8, 8}, Format::gray8, 255), reference::random_mask({8, 8}, 10), Pixels{}}) {
      const Pixels map = check_match(queue(), {image, pattern, Method::ccoeff_normed, mask});
      EXPECT_TRUE(same(map.region({32, 0, 25, 57}), Pixels{{25, 57}, Format::gray32f}));
    }
  }
}

TEST(PeerFaults, AFlatTemplateScoresZeroEverywhere) {
  for (const Format format : channel_formats()) {
    const Pixels pattern = flat({7, 6}, format, 77);
    // Means are per channel, so a flat colour is flat too.
    for (const Point at : reference::sample_positions(pattern.size(), 42)) {
      reference::set_sample(pattern, at, 0, 31.3);
    }
    const Pixels map = check_match(queue(), {noise({40, 30}, format, 11), pattern});
    EXPECT_TRUE(same(map, Pixels{map.size(), Format::gray32f})) << to_string(format);
  }
}

TEST(PeerFaults, ABadPixelSpoilsOnlyTheWindowsThatUseIt) {
  for (const double bad : {not_a_number, infinity, -infinity}) {
    for (const Format format : {Format::gray32f, Format::bgr32f}) {
      const Pixels image = noise({32, 32}, format, 12);
      const Pixels pattern = crop(image, {1, 2}, {5, 4});
      reference::set_sample(image, {20, 15}, channels_of(format) - 1, bad);
      for (const Method method : all_methods) {
        const Pixels map = check_match(queue(), {image, pattern, method});
        int spoilt = 0;
        for (const Point at : reference::sample_positions(map.size(), 1024)) {
          spoilt += std::isnan(sample(map, at)) ? 1 : 0;
        }
        EXPECT_EQ(spoilt, 5 * 4);
        check_match(queue(), {image, pattern, method, reference::random_mask({5, 4}, 13)});
      }
    }
  }
}

TEST(PeerFaults, TwoCopiesInASmoothImageAreTwoHits) {
  for (const Format format : gray_formats()) {
    const Pixels image = reference::smooth_scene({200, 120}, format);
    const Pixels pattern = crop(image, {20, 30}, {48, 48});
    reference::paste(crop(image, {10, 20}, {68, 68}), image, {120, 40});
    const Matcher matcher = TemplateList{pattern}.matcher(queue(), Method::ccoeff_normed);
    const Guarded in{image};
    EXPECT_GT(matcher.find(queue(), in, find_options(0, 1, 0.9F)).size(), 8U);
    const std::vector<Match> hits = matcher.find(queue(), in, find_options(0, 0.25, 0.9F));
    ASSERT_EQ(hits.size(), 2U) << to_string(format);
    EXPECT_TRUE(same(hits, {{0, 20, 30, hits[0].score}, {0, 130, 50, hits[0].score}}));
  }
}

TEST(PeerFaults, MinMaxOfAConstantImageIsAtTheOrigin) {
  for (const Format format : gray_formats()) {
    EXPECT_EQ(reference::describe(minmax(queue(), Guarded{flat({5, 5}, format, 9)})),
              "min 9 at (0, 0), max 9 at (0, 0)");
  }
}

TEST(PeerFaults, MinMaxSkipsNan) {
  Random random{14};
  for (const int percent : {5, 50, 300}) {
    const Pixels image = noise({333, 77}, Format::gray32f, percent);
    set_pixel(image, {0, 0}, not_a_number);
    for (int i = 0; i < 333 * 77 * percent / 100; ++i) {
      set_pixel(image, random.point_in(image.size()), i % 2 == 0 ? not_a_number : -not_a_number);
    }
    check_minmax(queue(), image);
    check_minmax(queue(), image, reference::random_mask(image.size(), 15));
  }
}

TEST(PeerFaults, AHugeScalarSaturates) {
  for (const Format format : {Format::gray8, Format::bgr16, Format::rgba16s}) {
    const auto [low, high] = reference::limits_of(format);
    for (const double scalar : {3e9, -3e9, 1e300, -1e300}) {
      const Guarded image{noise({19, 3}, format, 16)};
      add(queue(), image, scalar, image).wait();
      EXPECT_TRUE(same(image.read(), flat(image.size(), format, scalar > 0 ? high : low)));
    }
  }
}

TEST(PeerFaults, ARampHasOneCircularCode) {
  for (const Format format : {Format::gray8, Format::gray16, Format::gray16s}) {
    const Pixels ramp{{100, 100}, format};
    for (const Point at : reference::sample_positions(ramp.size(), 10'000)) {
      set_pixel(ramp, at, reference::limits_of(format).high - 198 + at.x + at.y);
    }
    for (const LbpPattern& pattern : {LbpPattern{16, 2}, LbpPattern{8, 1}, LbpPattern{24, 3}}) {
      const Guarded codes{ramp.size(), pattern.code_format()};
      lbp(queue(), Guarded{ramp}, codes, pattern).wait();
      const Pixels inside = crop(codes.read(), {3, 3}, {94, 94});
      EXPECT_TRUE(same(inside, flat(inside.size(), inside.format(), sample(inside, {0, 0}))));
      check_lbp(queue(), ramp, pattern);
    }
  }
}

}  // namespace
}  // namespace clpix::test

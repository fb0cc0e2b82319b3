#include "reference/pointwise.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

using reference::describe;
using reference::random_mask;
using reference::set_pixel;

TEST(MinMax, EveryFormatSizeAndPlacement) {
  for (const Format format : gray_formats()) {
    for (const Size size : awkward_sizes) {
      for (const Placing& placing : all_placings()) {
        const Pixels image = noise(size, format, 1);
        ASSERT_NO_FATAL_FAILURE(check_minmax(queue(), image, {}, placing));
        ASSERT_NO_FATAL_FAILURE(check_minmax(queue(), image, random_mask(size, 2), placing));
      }
    }
  }
}

TEST(MinMax, KnownValues) {
  const std::array<std::int16_t, 6> values{5, -7, 9, 9, -7, 0};
  const Guarded image{ConstHostView{values.data(), {3, 2}, Format::gray16s}};
  EXPECT_EQ(describe(minmax(queue(), image)), "min -7 at (1, 0), max 9 at (2, 0)");
}

TEST(MinMax, EveryPositionCanWin) {
  const Size size{71, 3};
  for (const Format format : gray_formats()) {
    for (int i = 0; i < size.width * size.height; ++i) {
      const Pixels image = flat(size, format, 50);
      const Point at{i % size.width, i / size.width};
      set_pixel(image, at, 49);
      set_pixel(image, {size.width - 1 - at.x, size.height - 1 - at.y}, 51);
      ASSERT_NO_FATAL_FAILURE(check_minmax(queue(), image));
    }
  }
}

TEST(MinMax, TiesGoToTheFirstInRowOrder) {
  Random random{3};
  for (const Format format : gray_formats()) {
    for (const Placement placement : all_placements) {
      const Pixels image = noise({1531, 700}, format, 4, {10, 20});
      for (int i = 0; i < 40; ++i) set_pixel(image, random.point_in(image.size()), i % 2 * 30);
      ASSERT_NO_FATAL_FAILURE(check_minmax(queue(), image, {}, placement));
    }
  }
}

TEST(MinMax, ImagesThatHoldOnlyTheLimitsOfTheirType) {
  for (const Format format : gray_formats()) {
    const reference::Limits limits = reference::is_float(format)
                                         ? reference::Limits{-infinity, infinity}
                                         : reference::limits_of(format);
    for (const double value : {limits.low, limits.high}) {
      const Pixels image = flat({130, 9}, format, value);
      const Pixels mask{image.size(), Format::gray8};
      set_pixel(mask, {77, 4}, 1);
      set_pixel(mask, {129, 8}, 128);
      check_minmax(queue(), image);
      check_minmax(queue(), image, mask);
    }
  }
}

TEST(MinMax, NegativeZeroTiesWithZero) {
  for (const double first : {0.0, -0.0}) {
    const Pixels image = flat({100, 5}, Format::gray32f, -first);
    set_pixel(image, {0, 0}, first);
    check_minmax(queue(), image);
  }
}

TEST(MinMax, SaysWhenNoPixelIsLeft) {
  const Pixels nothing{{90, 7}, Format::gray8};
  for (const Format format : gray_formats()) {
    check_minmax(queue(), noise(nothing.size(), format, 5), nothing);
  }
  const Pixels spoilt = flat(nothing.size(), Format::gray32f, not_a_number);
  EXPECT_FALSE(minmax(queue(), Guarded{spoilt}).found);
  EXPECT_FALSE(minmax(queue(), spoilt).found);
  set_pixel(spoilt, {89, 6}, -3);
  check_minmax(queue(), spoilt);
  set_pixel(nothing, {4, 4}, 1);
  check_minmax(queue(), spoilt, nothing);
}

TEST(MinMax, FromTheHost) {
  for (const Format format : gray_formats()) {
    for (const Placing& placing : all_placings()) {
      const GuardedHost image{noise({257, 35}, format, 6), placing.first};
      const GuardedHost mask{random_mask(image.size(), 7), placing.second};
      EXPECT_EQ(describe(minmax(queue(), image)), describe(reference::minmax(image)));
      EXPECT_EQ(describe(minmax(queue(), image, mask)), describe(reference::minmax(image, mask)));
    }
  }
}

TEST(MinMax, LargeHostImagesKeepTiesAndMasksAcrossTheirParts) {
  const Pixels image = noise({4001, 5003}, Format::gray16, 8, {10, 60000});
  for (const int y : {2600, 3900, 5002}) {
    set_pixel(image, {4000 - y / 2, y}, 1);
    set_pixel(image, {y / 2, y - 1000}, 65000);
  }
  const std::string expected = describe(reference::minmax(image));
  EXPECT_EQ(describe(minmax(queue(), GuardedHost{image})), expected);
  EXPECT_EQ(describe(minmax(queue(), pinned(image))), expected);

  const Pixels mask{image.size(), Format::gray8};
  reference::fill(mask.region({0, 3800, 4001, 200}), 1);
  EXPECT_EQ(describe(minmax(queue(), image, mask)), describe(reference::minmax(image, mask)));
}

}  // namespace
}  // namespace clpix::test

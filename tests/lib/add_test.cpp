#include "reference/pointwise.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

/// Different for each channel, and large enough to saturate at both ends.
Scalar scalar_for(Format format) {
  const double step = reference::limits_of(format).high / 3;
  switch (channels_of(format)) {
    case 1: return step;
    case 3: return {step, -step, 0.1 * step};
    default: return {step, -step, 0.1 * step, -2 * step};
  }
}

double sum_of(Format format, double pixel, double scalar) {
  const Guarded image{flat({1, 1}, format, pixel)};
  add(queue(), image, scalar, image).wait();
  return reference::sample(image.read(), {0, 0});
}

TEST(Add, ImagesOfEveryFormatSizeAndPlacement) {
  for (const Format format : channel_formats()) {
    for (const Size size : awkward_sizes) {
      for (const Placing& placing : all_placings()) {
        ASSERT_NO_FATAL_FAILURE(
            check_add(queue(), noise(size, format, 1), noise(size, format, 2), placing));
      }
    }
  }
}

TEST(Add, ScalarsOnEveryFormatSizeAndPlacement) {
  for (const Format format : channel_formats()) {
    for (const Size size : awkward_sizes) {
      for (const Placing& placing : all_placings()) {
        ASSERT_NO_FATAL_FAILURE(
            check_add(queue(), noise(size, format, 3), scalar_for(format), placing));
      }
    }
  }
}

TEST(Add, ScalarsRoundHalfToEvenBeforeTheSum) {
  EXPECT_EQ(sum_of(Format::gray8, 11, 0.5), 11);
  EXPECT_EQ(sum_of(Format::gray8, 11, 1.5), 13);
  EXPECT_EQ(sum_of(Format::gray16, 11, 2.5), 13);
  EXPECT_EQ(sum_of(Format::gray16s, 11, -2.5), 9);
  EXPECT_EQ(sum_of(Format::gray16s, 11, -3.5), 7);
  EXPECT_EQ(sum_of(Format::gray8, 11, 0.5000000001), 12);
  EXPECT_EQ(sum_of(Format::gray32f, 11, 0.5), 11.5);
}

TEST(Add, ScalarsOfAnySizeSaturate) {
  for (const Format format : channel_formats()) {
    const Pixels image = extremes({67, 3}, format, 4);
    for (const double size : {0.0, 1.0, 255.0, 256.0, 32767.0, 32768.0, 40000.0, 65535.0, 65536.0,
                              0x1p31, 3e9, 0x1p32, 0x1p63, 1e30, infinity}) {
      ASSERT_NO_FATAL_FAILURE(check_add(queue(), image, size));
      ASSERT_NO_FATAL_FAILURE(check_add(queue(), image, -size));
    }
  }
}

TEST(Add, FloatsFollowIeee) {
  const Pixels a = noise({40, 2}, Format::gray32f, 5, {-3e38, 3e38});
  const Pixels b = noise({40, 2}, Format::gray32f, 6, {-3e38, 3e38});
  reference::set_pixel(a, {3, 0}, not_a_number);
  reference::set_pixel(a, {4, 0}, infinity);
  reference::set_pixel(b, {4, 0}, -infinity);
  check_add(queue(), a, b);
  check_add(queue(), a, not_a_number);
}

TEST(Add, IntoTheSecondInputAndOntoItself) {
  for (const Format format : channel_formats()) {
    const Pixels a = noise({131, 7}, format, 7);
    const Pixels b = noise({131, 7}, format, 8);
    const Guarded left{a};
    const Guarded right{b};
    add(queue(), left, right, right).wait();
    EXPECT_TRUE(same(right.read(), reference::add(a, b))) << label(a);
    add(queue(), left, left, left).wait();
    EXPECT_TRUE(same(left.read(), reference::add(a, a))) << label(a);
  }
}

TEST(Add, RegionsSideBySideInOneBufferDoNotOverlap) {
  const Pixels whole = noise({99, 20}, Format::bgr8, 9);
  const Guarded image{whole};
  const Rect a{0, 1, 33, 17}, b{33, 2, 33, 17}, sum{66, 3, 33, 17};
  add(queue(), image.region(a), image.region(b), image.region(sum)).wait();
  reference::paste(reference::add(whole.region(a), whole.region(b)), whole, {sum.x, sum.y});
  EXPECT_TRUE(same(image.read(), whole));
}

void check_on_host(const Pixels& a, const Pixels& b, const Placing& placing) {
  SCOPED_TRACE(label(a, placing));
  const Scalar scalar = scalar_for(a.format());
  const GuardedHost left{a, placing.first};
  const GuardedHost right{b, placing.second};
  const GuardedHost out{a.size(), a.format(), placing.output};
  add(queue(), left, right, out);
  ASSERT_TRUE(same(out.read(), reference::add(a, b)));
  ASSERT_TRUE(same(left.read(), a));
  ASSERT_TRUE(same(right.read(), b));

  const Pixels expected = reference::add(a, scalar);
  add(queue(), left, scalar, out);
  ASSERT_TRUE(same(out.read(), expected));
  add(queue(), left, scalar, left);
  ASSERT_TRUE(same(left.read(), expected)) << "in place";
}

TEST(Add, FromHostToHost) {
  for (const Format format : channel_formats()) {
    for (const Size size : {Size{1, 1}, Size{257, 35}}) {
      for (const Placing& placing : all_placings()) {
        ASSERT_NO_FATAL_FAILURE(
            check_on_host(noise(size, format, 10), noise(size, format, 11), placing));
      }
    }
  }
}

TEST(Add, LargeHostImagesOrdinaryAndPinned) {
  const Pixels a = noise({3001, 1201}, Format::rgb32f, 12);
  const Pixels b = noise(a.size(), a.format(), 13);
  check_on_host(a, b, Placement::odd);

  const HostImage sum = pinned(a);
  add(queue(), sum, b, sum);
  EXPECT_TRUE(same(sum, reference::add(a, b)));
}

}  // namespace
}  // namespace clpix::test

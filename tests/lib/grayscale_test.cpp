#include "reference/pointwise.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

TEST(Grayscale, EveryFormatSizeAndPlacement) {
  for (const Format format : colour_formats()) {
    for (const Size size : awkward_sizes) {
      for (const Placing& placing : all_placings()) {
        ASSERT_NO_FATAL_FAILURE(check_gray(queue(), noise(size, format, 1), placing));
      }
    }
  }
}

TEST(Grayscale, EveryEightBitColour) {
  const Pixels colours{{4096, 4096}, Format::bgr8};
  auto* out = reference::row<std::uint8_t>(colours, 0);
  for (std::uint32_t colour = 0; colour < 1U << 24; ++colour) {
    for (int shift = 0; shift < 24; shift += 8) *out++ = static_cast<std::uint8_t>(colour >> shift);
  }
  check_gray(queue(), colours, Placement::tight);
}

TEST(Grayscale, KnownValues) {
  const std::array<std::uint8_t, 12> primaries{255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255};
  const std::array<std::uint8_t, 4> from_rgb{76, 150, 29, 255};
  const std::array<std::uint8_t, 4> from_bgr{29, 150, 76, 255};
  const Guarded gray{{4, 1}, Format::gray8};
  grayscale(queue(), Guarded{ConstHostView{primaries.data(), {4, 1}, Format::rgb8}}, gray).wait();
  EXPECT_TRUE(same(gray.read(), {from_rgb.data(), {4, 1}, Format::gray8}));
  grayscale(queue(), Guarded{ConstHostView{primaries.data(), {4, 1}, Format::bgr8}}, gray).wait();
  EXPECT_TRUE(same(gray.read(), {from_bgr.data(), {4, 1}, Format::gray8}));
}

TEST(Grayscale, ExtremeValuesDoNotOverflow) {
  for (const Format format : colour_formats()) {
    ASSERT_NO_FATAL_FAILURE(check_gray(queue(), extremes({131, 9}, format, 2)));
  }
}

TEST(Grayscale, NanSpoilsOnlyItsPixelAndAlphaIsIgnored) {
  const Pixels source = noise({70, 3}, Format::rgba32f, 3);
  reference::set_sample(source, {5, 1}, 1, not_a_number);
  reference::set_sample(source, {6, 1}, 3, not_a_number);
  reference::set_sample(source, {7, 1}, 0, infinity);
  check_gray(queue(), source);
}

TEST(Grayscale, FromHostToHost) {
  for (const Format format : colour_formats()) {
    for (const Size size : {Size{1, 1}, Size{257, 35}}) {
      for (const Placing& placing : all_placings()) {
        const Pixels source = noise(size, format, 4);
        const GuardedHost in{source, placing.first};
        const GuardedHost out{size, make_format(element_of(format)), placing.output};
        grayscale(queue(), in, out);
        ASSERT_TRUE(same(out.read(), reference::grayscale(source))) << label(source, placing);
        ASSERT_TRUE(same(in.read(), source));
      }
    }
  }
}

TEST(Grayscale, LargeHostImagesOrdinaryAndPinned) {
  const Pixels source = noise({4001, 3001}, Format::bgr8, 5);
  const Pixels expected = reference::grayscale(source);
  const GuardedHost out{source.size(), Format::gray8};
  grayscale(queue(), GuardedHost{source}, out);
  EXPECT_TRUE(same(out.read(), expected));

  const HostImage pinned_out{runtime(), source.size(), Format::gray8};
  grayscale(queue(), pinned(source), pinned_out);
  EXPECT_TRUE(same(pinned_out, expected));
}

}  // namespace
}  // namespace clpix::test

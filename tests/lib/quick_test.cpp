// Tiny cases for slow devices and simulators: --gtest_filter='Quick.*'.
#include "support/matching.hpp"

namespace clpix::test {
namespace {

using reference::random_mask;

constexpr Size size{37, 5};
constexpr std::array placements{Placement::tight, Placement::at_end};

TEST(Quick, Grayscale) {
  for (const Format format : {Format::bgr8, Format::rgba8, Format::rgb16s, Format::bgra32f}) {
    for (const Placement placement : placements) {
      check_gray(queue(), noise(size, format, 1), placement);
    }
  }
}

TEST(Quick, Add) {
  for (const Format format : {Format::bgr8, Format::gray16, Format::rgba32f}) {
    for (const Placement placement : placements) {
      check_add(queue(), noise(size, format, 2), noise(size, format, 3), placement);
      check_add(queue(), noise(size, format, 4), 77, placement);
    }
  }
}

TEST(Quick, MinMax) {
  for (const Format format : gray_formats()) {
    for (const Placement placement : placements) {
      check_minmax(queue(), noise({150, 5}, format, 5), {}, placement);
      check_minmax(queue(), noise(size, format, 6), random_mask(size, 7), placement);
    }
  }
}

TEST(Quick, Lbp) {
  for (const Format format : {Format::gray8, Format::gray16s, Format::gray32f}) {
    for (const LbpPattern& pattern :
         {LbpPattern{}, LbpPattern{8, 1, LbpMapping::uniform}, LbpPattern{12, 2, LbpMapping::ror},
          LbpPattern{20, 1.5}, LbpPattern{4, 20, LbpMapping::nri_uniform}}) {
      for (const Placement placement : placements) {
        check_lbp(queue(), noise(size, format, 8), pattern, placement);
      }
    }
  }
}

TEST(Quick, Histogram) {
  for (const int points : {8, 14, 24}) {
    const LbpPattern pattern{points, 1};
    const Pixels codes = random_codes(size, pattern, 9);
    check_histogram(queue(), codes, pattern, {points == 24 ? 10 : 0, {}, {1, 1}, false});
    check_histogram(queue(), codes, pattern, {7, Range{3, 200}, {3, 2}, true}, Placement::at_end);
  }
  check_lbp_histogram(queue(), noise(size, Format::bgr8, 10), {}, {10, {}, {1, 1}, false});
}

TEST(Quick, MatchIntegers) {
  const Pixels image = noise({21, 13}, Format::gray8, 11);
  check_match(queue(), {image, crop(image, {9, 4}, {5, 3}), Method::ccoeff_normed});
  const Pixels deep = noise({21, 13}, Format::gray16, 12);
  check_match(queue(),
              {deep, crop(deep, {2, 1}, {17, 9}), Method::sqdiff, {}, 0, Placement::at_end});
}

TEST(Quick, MatchColourWithAMask) {
  const Pixels image = noise({14, 9}, Format::bgr8, 13);
  check_match(queue(),
              {image, crop(image, {3, 2}, {4, 3}), Method::ccoeff, random_mask({4, 3}, 14)});
}

TEST(Quick, MatchFloats) {
  const Pixels image = noise({14, 9}, Format::gray32f, 15);
  const Pixels pattern = crop(image, {3, 2}, {4, 3});
  reference::set_pixel(image, {12, 7}, not_a_number);
  check_match(queue(), {image, pattern, Method::sqdiff_normed});
}

TEST(Quick, MatchLongTransforms) {
  for (const Size part : {Size{260, 1}, Size{1, 260}}) {
    const Pixels image = noise({part.width + 2, part.height + 2}, Format::gray8, 16);
    check_match(queue(), {image, crop(image, {1, 1}, part), Method::ccorr});
  }
}

TEST(Quick, Find) {
  const Pixels image = noise({21, 13}, Format::gray8, 17);
  TemplateList templates{crop(image, {9, 4}, {5, 3})};
  templates.add(crop(image, {1, 7}, {3, 4}));
  check_find(queue(), image, templates, Method::ccoeff_normed,
             {find_options(1), find_options(4), find_options(0, 1, 0.5F)});

  FindOptions fine;
  fine.subpixel = true;
  EXPECT_TRUE(
      same(templates.matcher(queue(), Method::sqdiff).find(queue(), image, fine), {{0, 9, 4, 0}}));
}

}  // namespace
}  // namespace clpix::test

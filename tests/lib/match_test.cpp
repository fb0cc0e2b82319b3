#include "support/matching.hpp"

namespace clpix::test {
namespace {

using reference::random_mask;
using reference::sample;

TEST(Match, EveryMethodAndFormatWithAndWithoutAMask) {
  for (const Format format : channel_formats()) {
    const Pixels image = noise({61, 37}, format, 1);
    const Pixels pattern = crop(image, {30, 20}, {9, 6});
    for (const Method method : all_methods) {
      check_match(queue(), {image, pattern, method});
      check_match(queue(), {image, pattern, method, random_mask(pattern.size(), 2)});
      ASSERT_FALSE(HasFailure());
    }
  }
}

TEST(Match, KnownValues) {
  const std::array<std::uint8_t, 3> row{1, 2, 6};
  const std::array<std::uint8_t, 2> part{4, 3};
  const Pixels image = reference::copy_of({row.data(), {3, 1}, Format::gray8});
  const Pixels pattern = reference::copy_of({part.data(), {2, 1}, Format::gray8});
  const std::array expected{13.0, 0.41109610, 26.0, 0.82219219, -2.0, -1.0};
  for (std::size_t i = 0; i < all_methods.size(); ++i) {
    const Pixels map = check_match(queue(), {image, pattern, all_methods[i]});
    EXPECT_NEAR(sample(map, {1, 0}), expected[i], 1e-6) << name_of(all_methods[i]);
  }
}

TEST(Match, SingleRowsColumnsAndWindows) {
  const std::vector<std::pair<Size, Size>> shapes{
      {{1, 1}, {1, 1}},       {{300, 1}, {17, 1}},    {{1, 300}, {1, 17}},     {{40, 30}, {1, 1}},
      {{40, 30}, {40, 30}},   {{40, 30}, {40, 1}},    {{40, 30}, {1, 30}},     {{64, 64}, {33, 33}},
      {{65, 65}, {32, 32}},   {{128, 9}, {127, 2}},   {{9001, 3}, {5, 2}},     {{3, 9001}, {2, 5}},
      {{9001, 2}, {8500, 1}}, {{2, 9001}, {1, 8500}}, {{257, 257}, {256, 256}}};
  for (const auto& [size, part] : shapes) {
    for (const Format format : {Format::gray8, Format::gray16}) {
      for (const Method method : {Method::sqdiff, Method::ccoeff_normed}) {
        check_match(queue(), {noise(size, format, 3), noise(part, format, 4), method});
      }
    }
  }
}

TEST(Match, EveryPlacement) {
  for (const Format format : {Format::gray8, Format::bgr8, Format::gray16s, Format::rgba32f}) {
    for (const Placing& placing : all_placings()) {
      const Pixels image = noise({70, 33}, format, 5);
      const Pixels pattern = noise({7, 5}, format, 6);
      check_match(queue(), {image, pattern, Method::ccoeff, {}, 0, placing});
      check_match(queue(), {image, pattern, Method::sqdiff, random_mask({7, 5}, 7), 0, placing});
    }
  }
}

TEST(Match, TheTemplateMayBeARegionOfTheImage) {
  const Pixels pixels = noise({90, 70}, Format::gray16, 8);
  const Guarded image{pixels};
  const Guarded map{{80, 58}, Format::gray32f};
  match_template(queue(), image, image.region({41, 23, 11, 13}), map, Method::sqdiff).wait();
  const Pixels pattern = crop(pixels, {41, 23}, {11, 13});
  EXPECT_TRUE(same(map.read(), check_match(queue(), {pixels, pattern, Method::sqdiff})));
}

TEST(Match, ImagesOfManyTiles) {
  const std::vector engines{Engine::fft, Engine::direct, Engine::automatic};
  const Pixels frame = noise({1283, 719}, Format::gray8, 9);
  check_match(queue(), {frame, crop(frame, {1001, 600}, {16, 16})}, engines);
  const Pixels deep = noise({701, 533}, Format::gray16, 10);
  check_match(queue(), {deep, crop(deep, {333, 77}, {37, 23}), Method::sqdiff}, engines);
}

TEST(Match, ALargeTemplateScoresExactlyZeroAtItsCrop) {
  const Pixels image = noise({2000, 2000}, Format::gray16, 11);
  const Point at{777, 333};
  const Pixels map = check_match(queue(), {image, crop(image, at, {1000, 1000}), Method::sqdiff},
                                 {Engine::fft, Engine::automatic});
  EXPECT_EQ(sample(map, at), 0);
}

TEST(Match, AnExactCopyScoresExactlyOne) {
  for (const Format format : {Format::gray8, Format::bgr16, Format::rgba16s}) {
    for (int side = 2; side < 30; side += 3) {
      const Pixels image = noise({40, 35}, format, side);
      const Pixels pattern = crop(image, {7, 3}, {side, side + 1});
      for (const Method method :
           {Method::sqdiff_normed, Method::ccorr_normed, Method::ccoeff_normed}) {
        const Pixels map = score_map(queue(), {image, pattern, method}, Engine::automatic);
        EXPECT_EQ(sample(map, {7, 3}), lower_is_better(method) ? 0 : 1) << name_of(method);
      }
    }
  }
}

TEST(Match, ZeroDenominators) {
  for (const Format format : gray_formats()) {
    const Pixels image = whole_noise({30, 20}, format, 12, {0, 100});
    reference::fill(image.region({0, 0, 12, 20}), 0);
    for (const Method method : all_methods) {
      check_match(queue(), {image, crop(image, {20, 5}, {4, 4}), method});
      check_match(queue(), {image, Pixels{{4, 4}, format}, method});
      check_match(queue(), {Pixels{image.size(), format}, Pixels{{4, 4}, format}, method});
    }
  }
}

TEST(Match, AFullMaskChangesNothing) {
  const Pixels image = noise({80, 50}, Format::bgr8, 13);
  const Pixels pattern = noise({12, 9}, Format::bgr8, 14);
  const Pixels full = flat(pattern.size(), Format::gray8, 3);
  for (const Method method : all_methods) {
    EXPECT_TRUE(same(check_match(queue(), {image, pattern, method, full}),
                     check_match(queue(), {image, pattern, method})));
  }
}

TEST(Match, FloatsOfAnyMagnitude) {
  const std::array scales{1e-30, 1e-12, 1.0, 65536.0, 1e12, 1e30};
  for (const double image_scale : scales) {
    for (const double pattern_scale : scales) {
      const Pixels image = noise({33, 21}, Format::gray32f, 15, {-image_scale, image_scale});
      const Pixels pattern = noise({5, 4}, Format::gray32f, 16, {0, pattern_scale});
      for (const Method method : all_methods) check_match(queue(), {image, pattern, method});
      ASSERT_FALSE(HasFailure()) << image_scale << " by " << pattern_scale;
    }
  }
}

TEST(Match, WholeFloatsDoNotMove) {
  for (const double pattern_high : {3.0, 65535.0}) {
    const Pixels image = whole_noise({50, 40}, Format::gray32f, 17, {-65535, 65535});
    const Pixels pattern = whole_noise({8, 9}, Format::gray32f, 18, {0, pattern_high});
    for (const Method method : all_methods) check_match(queue(), {image, pattern, method});
  }
}

}  // namespace
}  // namespace clpix::test

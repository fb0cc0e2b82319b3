#include "reference/lbp.hpp"

#include "support/checks.hpp"

namespace clpix::test {
namespace {

constexpr std::array all_mappings{LbpMapping::plain, LbpMapping::ror, LbpMapping::uniform,
                                  LbpMapping::nri_uniform};

double centre_code(const std::array<std::uint8_t, 9>& pixels, const LbpPattern& pattern) {
  const Guarded codes{{3, 3}, pattern.code_format()};
  lbp(queue(), Guarded{ConstHostView{pixels.data(), {3, 3}, Format::gray8}}, codes, pattern).wait();
  return reference::sample(codes.read(), {1, 1});
}

TEST(Lbp, SquareOnEveryFormatSizeAndPlacement) {
  for (const Format format : gray_formats()) {
    for (const Size size : awkward_sizes) {
      for (const Placing& placing : all_placings()) {
        ASSERT_NO_FATAL_FAILURE(check_lbp(queue(), noise(size, format, 1), {}, placing));
      }
    }
  }
}

TEST(Lbp, CircularOnEveryFormatSizeAndPlacement) {
  for (const Format format : gray_formats()) {
    for (const Size size : awkward_sizes) {
      for (const Placement placement : all_placements) {
        ASSERT_NO_FATAL_FAILURE(
            check_lbp(queue(), noise(size, format, 2), {8, 1, LbpMapping::uniform}, placement));
        ASSERT_NO_FATAL_FAILURE(check_lbp(queue(), noise(size, format, 3), {12, 2.5}, placement));
      }
    }
  }
}

TEST(Lbp, BitOrder) {
  constexpr std::array weights{1, 2, 4, 8, 0, 16, 32, 64, 128};
  for (std::size_t i = 0; i < weights.size(); ++i) {
    std::array<std::uint8_t, 9> pixels{9, 9, 9, 9, 5, 9, 9, 9, 9};
    pixels[i] = 5;
    EXPECT_EQ(centre_code(pixels, {}), weights[i]);
  }
  // The circle starts on the right and turns anticlockwise.
  EXPECT_EQ(centre_code({0, 0, 0, 0, 5, 9, 0, 0, 0}, {4, 1}), 1);
  EXPECT_EQ(centre_code({0, 9, 0, 0, 5, 0, 0, 0, 0}, {4, 1}), 2);
  EXPECT_EQ(centre_code({0, 0, 0, 9, 5, 0, 0, 5, 0}, {4, 1}), 12);
}

TEST(Lbp, CodeCountsAndFormats) {
  EXPECT_EQ(LbpPattern{}.code_count(), 256U);
  EXPECT_EQ(LbpPattern(32, 1).code_count(), std::uint64_t{1} << 32);
  EXPECT_EQ(LbpPattern(8, 1, LbpMapping::uniform).code_count(), 10U);
  EXPECT_EQ(LbpPattern(8, 1, LbpMapping::nri_uniform).code_count(), 59U);
  EXPECT_EQ(LbpPattern(8, 1).code_format(), Format::gray8);
  EXPECT_EQ(LbpPattern(9, 1).code_format(), Format::gray16);
  EXPECT_EQ(LbpPattern(16, 1, LbpMapping::ror).code_format(), Format::gray16);
  EXPECT_EQ(LbpPattern(17, 1, LbpMapping::ror).code_format(), Format::gray32u);
  EXPECT_EQ(LbpPattern(32, 1, LbpMapping::uniform).code_format(), Format::gray8);
  EXPECT_EQ(LbpPattern(16, 1, LbpMapping::nri_uniform).code_format(), Format::gray8);
  EXPECT_EQ(LbpPattern(17, 1, LbpMapping::nri_uniform).code_format(), Format::gray16);
}

TEST(Lbp, EveryMappingAndPointCount) {
  // Noise has hardly any uniform patterns of many points; a smooth picture is full of them.
  const Pixels image = reference::smooth_scene({53, 31}, Format::gray16);
  reference::paste(noise({20, 20}, image.format(), 4), image);
  for (const LbpMapping mapping : all_mappings) {
    for (int points = 1; points <= 32; ++points) {
      ASSERT_NO_FATAL_FAILURE(check_lbp(queue(), image, {points, 1 + points / 8.0, mapping}));
    }
  }
}

TEST(Lbp, EveryMappingOnEveryType) {
  for (const Format format : gray_formats()) {
    for (const LbpMapping mapping : all_mappings) {
      for (const int radius : {1, 2, 3}) {
        ASSERT_NO_FATAL_FAILURE(
            check_lbp(queue(), noise({67, 21}, format, 5), {8 * radius, 1.0 * radius, mapping}));
      }
    }
  }
}

TEST(Lbp, RadiiFromTinyToBeyondTheImage) {
  for (const double radius : {0.001, 0.5, 0.99999, 1.5, 7.3, 16.0, 33.0, 90.5, 1000.0, 20000.0}) {
    check_lbp(queue(), noise({101, 75}, Format::gray8, 6), {8, radius});
    check_lbp(queue(), noise({101, 75}, Format::gray16s, 7), {11, radius});
  }
}

TEST(Lbp, IntegerTiesAndExtremesAreExact) {
  Random random{8};
  for (const Format format : {Format::gray8, Format::gray16, Format::gray16s}) {
    const auto [low, high] = reference::limits_of(format);
    for (const Pixels& image :
         {extremes({150, 40}, format, 9), noise({150, 40}, format, 10, {low, low + 2}),
          noise({150, 40}, format, 11, {high - 7, high})}) {
      check_lbp(queue(), image);
      check_lbp(queue(), image, {8, 1});
      check_lbp(queue(), image, {16, 2});
      check_lbp(queue(), image, {random.between(1, 32), 0.1 + 5 * random.unit()});
    }
  }
}

TEST(Lbp, AFlatFloatRegionSetsEveryBit) {
  for (const double value : {0.1, -0.7, 3e38, -3e38, 1e-30}) {
    for (const LbpPattern& pattern : {LbpPattern{8, 1}, LbpPattern{24, 3}, LbpPattern{7, 1.3}}) {
      const Guarded codes{{40, 12}, pattern.code_format()};
      lbp(queue(), Guarded{flat(codes.size(), Format::gray32f, value)}, codes, pattern).wait();
      const Pixels ones =
          flat({34, 6}, codes.format(), static_cast<double>(pattern.code_count() - 1));
      EXPECT_TRUE(same(codes.read().region({3, 3, 34, 6}), ones)) << value;
    }
  }
}

TEST(Lbp, NanClearsOnlyTheBitsThatUseIt) {
  const Pixels image = noise({40, 12}, Format::gray32f, 12);
  reference::set_pixel(image, {20, 6}, not_a_number);
  check_lbp(queue(), image);
  check_lbp(queue(), image, {8, 1});
  check_lbp(queue(), image, {8, 2});
}

// Sums that lie nearer to the centre than a float can tell, on either side of it.
TEST(Lbp, NearTiesOfDeepPixelsAreExact) {
  Random random{14};
  for (const Format format : {Format::gray16, Format::gray16s}) {
    for (const double radius : {1.00001, 1.99999, 2.5, 0.0001, 9.00002}) {
      // On a steep plane, only rounding decides the samples along its level lines.
      const Pixels plane{{70, 37}, format};
      for (int y = 0; y < plane.height(); ++y) {
        for (int x = 0; x < plane.width(); ++x) {
          const double value = 65535 - 600 * (x + y) - (random.one_in(9) ? 1 : 0);
          reference::set_pixel(plane, {x, y}, value + reference::limits_of(format).low);
        }
      }
      check_lbp(queue(), plane, {8, radius});
      check_lbp(queue(), plane, {24, radius});
    }
  }
}

TEST(Lbp, CirclesAroundTheLargestThatFitsATile) {
  for (const Format format : {Format::gray8, Format::gray32f}) {
    for (const double radius : {7.99999, 8.0, 8.00001, 9.0}) {
      for (const int points : {1, 3, 16}) {
        check_lbp(queue(), noise({135, 41}, format, 15), {points, radius}, Placement::at_end);
      }
    }
  }
}

TEST(Lbp, EachPictureOfAStackIsAsIfAlone) {
  for (const Format format : {Format::gray8, Format::gray16}) {
    for (const LbpPattern& pattern :
         {LbpPattern{}, LbpPattern{8, 1}, LbpPattern{16, 2}, LbpPattern{5, 11.5}}) {
      for (const Size size : {Size{1, 1}, Size{40, 2}, Size{48, 3}, Size{70, 33}}) {
        const Pixels stack = noise({size.width, 5 * size.height}, format, 16);
        const Guarded codes{stack.size(), pattern.code_format(), Placement::tight};
        lbp_stack(queue(), Guarded{stack, Placement::tight}, codes, 5, pattern).wait();
        ASSERT_TRUE(same(codes.read(), reference::lbp_stack(stack, 5, pattern))) << label(stack);
      }
    }
  }
}

TEST(Lbp, HostImagesGoInBandsOrInGroupsOfPictures) {
  RuntimeOptions options = runtime_options();
  options.tuning["transfer_threads"] = options.tuning["transfer_band_kib"] = 1;
  const Pixels stack = noise({50, 180}, Format::gray8, 17);
  for (const int zero_copy : {0, 1}) {
    options.tuning["zero_copy"] = zero_copy;
    const Queue on = fresh_queue(options);
    for (const LbpPattern& pattern : {LbpPattern{}, LbpPattern{12, 2.5}, LbpPattern{4, 45}}) {
      for (const int pictures : {1, 2, 20}) {
        const GuardedHost codes{stack.size(), pattern.code_format()};
        lbp_stack(on, GuardedHost{stack}, codes, pictures, pattern);
        EXPECT_TRUE(same(codes.read(), reference::lbp_stack(stack, pictures, pattern)));
      }
      if (pattern.is_square()) {
        EXPECT_LT(on.runtime().scratch().peak_bytes, 2 * reference::area(stack.size()));
      }
    }
  }
}

void check_variances(const Pixels& image, const LbpPattern& pattern,
                     Placement placement = Placement::odd) {
  const Guarded variances{image.size(), pattern.code_format(), placement};
  lbp(queue(), Guarded{image, placement}, variances, pattern).wait();
  EXPECT_EQ(reference::check_variances(variances.read(), image, pattern), "") << label(image);
}

TEST(Lbp, VarianceOnEveryFormatAndSize) {
  Random random{18};
  for (const Format format : gray_formats()) {
    for (const Size size : awkward_sizes) {
      const Point choice = random.point_in({32, 40});
      check_variances(noise(size, format, 18),
                      {choice.x + 1, 0.3 * (choice.y + 1), LbpMapping::var},
                      random.pick(all_placements));
    }
  }
}

TEST(Lbp, VarianceOfFaintTextureFlatRegionsAndHoles) {
  const LbpPattern pattern{8, 1, LbpMapping::var};
  check_variances(whole_noise({40, 20}, Format::gray16, 19, {65533, 65535}), pattern);
  check_variances(flat({20, 9}, Format::gray32f, 0.1), pattern);
  const Pixels spoiled = noise({20, 9}, Format::gray32f, 20);
  reference::set_pixel(spoiled, {4, 4}, not_a_number);
  reference::set_pixel(spoiled, {14, 4}, infinity);
  check_variances(spoiled, pattern);
  EXPECT_TRUE(fails([&] { lbp_histogram(queue(), spoiled, pattern); }, "no histogram"));
}

TEST(Lbp, VariancesOfAStackOnTheHost) {
  const LbpPattern pattern{12, 2.5, LbpMapping::var};
  const Pixels stack = noise({50, 3 * 37}, Format::gray8, 21),
               variances{stack.size(), Format::gray32f};
  lbp_stack(queue(), stack, variances, 3, pattern);
  for (const int top : {0, 37, 74}) {
    const Rect picture{0, top, 50, 37};
    EXPECT_EQ(reference::check_variances(variances.region(picture), stack.region(picture), pattern),
              "");
  }
}

TEST(Lbp, LargeImages) {
  const Pixels image = noise({2049, 515}, Format::gray8, 13);
  check_lbp(queue(), image, {}, Placement::tight);
  check_lbp(queue(), image, {8, 1, LbpMapping::uniform}, Placement::aligned);
}

}  // namespace
}  // namespace clpix::test

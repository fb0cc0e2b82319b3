// Templates whose masks hold weights. holes_test.cpp has them with holes and overhang.
#include <cmath>

#include "support/matching.hpp"

namespace clpix::test {
namespace {

using reference::limits_of;
using reference::random_weights;

Pixels row_of(const std::vector<double>& values, Format format) {
  Pixels row{{static_cast<int>(values.size()), 1}, format};
  for (int x = 0; x < row.width(); ++x) reference::set_pixel(row, {x, 0}, values[x]);
  return row;
}

TEST(Weights, GiveTheScoresOfOpenCv) {
  // From cv2.matchTemplate in OpenCV 4.6. The weights are whole 255ths of the largest.
  const std::vector<double> expected{17956.25,   0.088213444, 200875,
                                     0.98683608, 41136.672,   0.93462217};
  MatchCase job{row_of({10, 200, 35, 90}, Format::gray8),
                row_of({40, 150, 20, 130}, Format::gray8)};
  job.mask = row_of({0.5, 2.5, 1.5, 1}, Format::gray32f);
  for (std::size_t i = 0; i < all_methods.size(); ++i) {
    job.method = all_methods.at(i);
    EXPECT_NEAR(reference::sample(check_match(queue(), job), {0, 0}), expected[i],
                2e-6 * expected[i])
        << name_of(job.method);
  }
}

TEST(Weights, RandomSizesFormatsAndBudgets) {
  const std::uint64_t first = std::uint64_t{1000} * testing::GTEST_FLAG(random_seed);
  for (std::uint64_t seed = first; seed < first + 60; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random{seed};
    const int room = random.pick(std::array{6, 40, 130});
    const Size size{random.between(1, room), random.between(1, room)};
    const Size part{random.between(1, size.width), random.between(1, size.height)};
    const Point at = random.point_in(map_size(size, part));
    const Pixels image = noise(size, random.pick(channel_formats()), random.next());
    const MatchCase job{
        image, crop(image, at, part), random.pick(all_methods),
        random_weights(part, random.next(), random.pick(std::array{1.0, 255.5, 7000.5})),
        random.pick(std::array{0, 0, 4}) * megabyte};
    const double at_copy = reference::sample(check_match(queue(), job), at);
    if (lower_is_better(job.method)) {
      EXPECT_EQ(at_copy, 0);
    } else if (reference::is_normalised(job.method) && reference::area(part) > 9) {
      EXPECT_EQ(at_copy, 1);
    }
    ASSERT_FALSE(HasFailure());
  }
}

// The sums are as large as they can be, and the texture is lost unless the means come off exactly.
TEST(Weights, FaintTextureAtTheEndsOfEachRange) {
  for (const Format format : {Format::bgr8, Format::gray16, Format::gray16s, Format::gray32f}) {
    const reference::Limits ends =
        reference::is_float(format) ? reference::Limits{-65535, 65535} : limits_of(format);
    for (const double low : {ends.low, ends.high - 1}) {
      const Pixels image{{102, 93}, format};
      const Pixels bits = noise(image.size(), Format::gray8, 1, {0, 1});
      for (const Point at : reference::sample_positions(image.size(), SIZE_MAX))
        reference::set_pixel(image, at, low + reference::sample(bits, at));
      const Pixels weights = noise({100, 90}, Format::gray32f, 2, {250, 255});
      reference::set_pixel(weights, {0, 0}, 255);
      for (const Method method : all_methods) {
        check_match(queue(), {image, crop(image, {1, 2}, weights.size()), method, weights},
                    {Engine::fft, Engine::direct});
      }
    }
  }
}

TEST(Weights, FloatsOfVeryDifferentSizes) {
  const Pixels weights = random_weights({7, 5}, 3, 1e-12);
  for (const double of_image : {1e-3, 1.0, 3e5, 1e22}) {
    for (const double of_template : {1.0, 1e20}) {
      for (const Method method : all_methods) {
        check_match(
            queue(),
            {noise({20, 9}, Format::gray32f, 4, {-of_image, of_image}),
             noise({7, 5}, Format::gray32f, 5, {-of_template, of_template}), method, weights},
            {Engine::direct});
      }
    }
  }
}

TEST(Weights, AnExactCopyOfFloatsBesideALargerValue) {
  const Pixels image = noise({30, 20}, Format::gray32f, 6);
  reference::set_pixel(image, {0, 0}, 500);
  for (const Method method : {Method::sqdiff, Method::ccorr_normed, Method::ccoeff_normed}) {
    const MatchCase job{image, crop(image, {9, 7}, {8, 6}), method, random_weights({8, 6}, 7)};
    EXPECT_EQ(reference::sample(check_match(queue(), job), {9, 7}), method != Method::sqdiff);
  }
}

TEST(Weights, APixelWithNoWeightMayBeAnything) {
  const Pixels image = noise({30, 20}, Format::gray32f, 8), weights = random_weights({8, 6}, 9);
  reference::set_pixel(weights, {2, 2}, 0.001);  // It rounds to 0.
  const MatchCase job{image, crop(image, {9, 7}, {8, 6}), Method::ccoeff, weights};
  const Pixels clean = check_match(queue(), job);
  for (const double odd : {not_a_number, 1e30}) {
    reference::set_pixel(job.pattern, {2, 2}, odd);
    EXPECT_TRUE(same(check_match(queue(), job), clean));
  }
}

TEST(Weights, OtherTemplatesOfTheMatcherKeepTheirBits) {
  for (const Format format : {Format::bgr8, Format::gray32f}) {
    const Pixels image = noise({70, 50}, format, 10);
    std::vector<MatchCase> jobs;
    TemplateList templates;
    for (int i = 0; i < 9; ++i) {
      const Size size{9 + i / 6, 8};
      const std::array masks{random_weights(size, i, i + 1), Pixels{},
                             reference::random_mask(size, i)};
      jobs.push_back({image, crop(image, {5 * i, 4 * i}, size), Method::ccoeff, masks.at(i % 3)});
      templates.add(jobs.back().pattern, jobs.back().mask);
    }
    for (const Engine engine : exact_engines) {
      const Matcher matcher = templates.matcher(queue(), Method::ccoeff, {engine});
      const auto maps = templates.maps(queue(), matcher, Method::ccoeff, image);
      for (std::size_t i = 0; i < jobs.size(); ++i)
        EXPECT_TRUE(same(maps[i].scores, score_map(queue(), jobs[i], Engine::direct))) << i;
      FindOptions each;
      each.per_template = true;
      check_find(queue(), image, templates, Method::sqdiff,
                 {find_options(1), find_options(12), each}, {engine});
      check_streaming(image, templates, Method::ccoeff_normed, {engine});
    }
  }
}

TEST(Weights, TheClfftEngineLeavesThemToAnExactOne) {
  const Pixels image = noise({40, 30}, Format::gray16, 11);
  check_match(queue(),
              {image, crop(image, {3, 4}, {9, 9}), Method::sqdiff, random_weights({9, 9}, 12)},
              {Engine::direct, Engine::clfft});
}

TEST(Weights, CoverIsAShareOfTheSquaredWeights) {
  const Pixels image = noise({40, 30}, Format::gray8, 13),
               pattern = noise({20, 6}, Format::gray8, 14);
  // Only the last two columns lie in the image, but they hold most of the weight.
  const Pixels weights = flat(pattern.size(), Format::gray32f, 0.2);
  reference::fill(weights.region({18, 0, 2, 6}), 1);
  reference::paste(pattern.region({18, 0, 2, 6}), image, {0, 11});
  MatchOptions options;
  options.min_cover = 0.7;
  const std::vector<Match> hits =
      TemplateList{pattern, weights}.matcher(queue(), Method::sqdiff, options).find(queue(), image);
  ASSERT_TRUE(same(hits, {{0, -18, 11, 0}}));
  EXPECT_NEAR(hits[0].cover, 2 / (2 + 18 * 0.04), 1e-6);
}

TEST(Weights, TheLargestTemplateAndOneBeyond) {
  const Pixels image = flat({4097, 4096}, Format::gray32f, 65535);
  const Pixels weights = flat(image.size(), Format::gray32f, 0.5);
  const auto matcher = [&](int width) {
    const Rect part{0, 0, width, 4096};
    return Matcher{queue(),
                   MaskedHostImage{image.region(part), weights.region(part)},
                   Method::ccoeff,
                   {Engine::fft}};
  };
  EXPECT_TRUE(fails([&] { matcher(4097); }, "too large for weights"));
  // Each pixel of the left half is 65535 below the mean, and each of the right half that far above.
  reference::fill(image.region({0, 0, 2048, 4096}), -65535);
  const Pixels map{{2, 1}, Format::gray32f};
  matcher(4096).match(queue(), image, map);
  const double column = 4096 * 65535.0 * 65535 * 0.5 * 0.5;
  EXPECT_NEAR(reference::sample(map, {0, 0}) / column, 4096, 4096e-6);
  EXPECT_NEAR(reference::sample(map, {1, 0}) / column, 4094, 4094e-6);
}

}  // namespace
}  // namespace clpix::test

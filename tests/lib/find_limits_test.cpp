// FindOptions::region and max_difference. tests/python/test_limits.py has the latter on
// transparency, weights, holes and wide types.
#include <climits>
#include <cmath>

#include "cases/image_objects.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

using reference::sample;

void expect_same_hits(const std::vector<Match>& actual, const std::vector<Match>& expected) {
  ASSERT_TRUE(same(actual, expected));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    EXPECT_NEAR(actual[i].subpixel_x, expected[i].subpixel_x, 1e-4);
    EXPECT_NEAR(actual[i].subpixel_y, expected[i].subpixel_y, 1e-4);
    EXPECT_EQ(actual[i].cover, expected[i].cover);
  }
}

/// From either side, into a buffer, and as the frames of a film.
void expect_on_every_route(const Matcher& matcher, Method method, std::size_t templates,
                           const Pixels& image, const Pixels& mask, const FindOptions& options,
                           const std::vector<Match>& expected) {
  const Guarded pixels{image}, counted{mask};
  for (const View& view : {View{image, mask}, View{pixels, counted}}) {
    expect_same_hits(matcher.find(queue(), view, options), expected);
    std::size_t frames = 0;
    const auto take = [&](std::size_t, const std::vector<Match>& hits) {
      expect_same_hits(hits, expected);
      ++frames;
    };
    matcher.find_each(queue(), std::vector{view, view}, take, options);
    EXPECT_EQ(frames, 2U);
  }
  if (options.top == 0) return;
  expect_same_hits(hits_on_device(queue(), matcher, method, templates, {pixels, counted}, options),
                   expected);
}

TEST(FindInRegion, IsASearchOfTheCutPicture) {
  const Pixels image = reference::smooth_scene({90, 70}, Format::gray8, 0.3, 0.4);
  const Pixels model = reference::smooth_scene(image.size(), image.format());
  const Pixels holes = flat(image.size(), Format::gray8, 1);
  reference::fill(holes.region({40, 30, 3, 9}), 0);
  const std::vector<View> patterns{model.region({21, 12, 16, 16}), model.region({50, 40, 12, 20})};
  const Method method = Method::ccoeff_normed;
  // Each region is followed by its part inside the picture.
  for (const auto& [region, part] : {std::pair(Rect{20, 11, 50, 52}, Rect{20, 11, 50, 52}),
                                     std::pair(Rect{-9, 7, 80, INT_MAX}, Rect{0, 7, 71, 63})}) {
    const bool has_holes = region.x < 0;
    const Matcher matcher{queue(), patterns, method, {Engine::automatic, 0, has_holes ? 0.6 : 1}};
    const Pixels mask = has_holes ? holes : Pixels{};
    const View cut{image.region(part), has_holes ? Surface{holes.region(part)} : Surface{}};
    for (FindOptions options : {find_options(1), FindOptions{3, {}, 0.25, true},
                                FindOptions{2, {}, 0.25, false, true, true}}) {
      std::vector<Match> expected = matcher.find(queue(), cut, options);
      ASSERT_FALSE(expected.empty());
      for (Match& hit : expected) {
        hit = {hit.template_index,      hit.x + part.x,          hit.y + part.y, hit.score,
               hit.subpixel_x + part.x, hit.subpixel_y + part.y, hit.cover};
      }
      options.region = region;
      expect_on_every_route(matcher, method, 2, image, mask, options, expected);
      options.max_difference = infinity;
      expect_on_every_route(matcher, method, 2, image, mask, options, expected);
    }
  }
}

TEST(FindInRegion, WrongLimitsAreRefused) {
  const Guarded image{noise({40, 30}, Format::gray8, 1)}, out{{8, 1}, Format::gray32u};
  const View pattern = image.region({0, 0, 8, 8});
  const Matcher matcher{queue(), pattern, Method::sqdiff};
  const auto expect_refusal = [&](std::optional<Rect> region, double most, const char* cause) {
    const FindOptions options{1, {}, 0.25, false, false, false, region, most};
    EXPECT_TRUE(fails([&] { matcher.find(queue(), image, options); }, cause));
    EXPECT_TRUE(fails([&] { matcher.find_each(queue(), View{image}, {}, options); }, cause));
    EXPECT_TRUE(fails([&] { matcher.find_into(queue(), image, out.buffer(), 0, options); }, cause));
    EXPECT_TRUE(
        fails([&] { find_template(queue(), image, pattern, Method::sqdiff, options); }, cause));
  };
  expect_refusal(Rect{3, 3, 0, 9}, 1, "is empty");
  expect_refusal(Rect{3, 3, 9, -9}, 1, "is empty");
  expect_refusal(Rect{40, 0, 9, 9}, 1, "outside the image");
  expect_refusal(Rect{0, INT_MIN, 9, INT_MAX}, 1, "outside the image");
  expect_refusal(Rect{INT_MAX, 0, INT_MAX, 9}, 1, "outside the image");
  expect_refusal(Rect{33, 0, 20, 20}, 1, "larger than the part of the region");
  expect_refusal({}, -1, "max_difference");
  expect_refusal({}, not_a_number, "max_difference");
}

double root_mean_square(const Pixels& image, const Pixels& pattern, const Match& hit) {
  const int channels = channels_of(image.format());
  double sum = 0;
  for (int y = 0; y < pattern.height(); ++y) {
    for (int x = 0; x < pattern.width(); ++x) {
      for (int c = 0; c < channels; ++c)
        sum += std::pow(sample(image, {hit.x + x, hit.y + y}, c) - sample(pattern, {x, y}, c), 2);
    }
  }
  return std::sqrt(sum / static_cast<double>(reference::area(pattern.size()) * channels));
}

TEST(FindWithinDifference, DropsWindowsBeforeTheyCompete) {
  Random random{1};
  for (const Method method : all_methods) {
    const Format format = random.pick(std::array{Format::gray8, Format::bgr8, Format::gray16s});
    const Pixels image = noise({60, 50}, format, random.next(), {0, 100});
    const std::array patterns{crop(image, {20, 9}, {3, 4}), noise({4, 2}, format, 2, {0, 100})};
    TemplateList templates{patterns[0]};
    templates.add(patterns[1]);
    const Matcher matcher = templates.matcher(queue(), method);
    const auto maps = templates.maps(queue(), matcher, method, image);
    const float middling = reference::find(maps, method, find_options(60)).back().score;
    for (FindOptions options :
         {find_options(1), find_options(9, 0), find_options(20, 1), find_options(0, 0.1, middling),
          find_options(2, 0.25, middling), FindOptions{3, {}, 0.25, false, true}}) {
      const double most = 18 + 20 * random.unit();
      SCOPED_TRACE(testing::Message()
                   << name_of(method) << ", top " << options.top << ", " << most);
      options.max_difference = most;
      const auto is_close = [&](const Match& hit) {
        return root_mean_square(image, patterns.at(hit.template_index), hit) <= most;
      };
      expect_on_every_route(matcher, method, 2, image, {}, options,
                            reference::find(maps, method, options, is_close));
    }
  }
}

// All score 1, and the bright one comes last, after more candidates than a first list holds.
TEST(FindWithinDifference, OneBrightButtonAmongManyDimmed) {
  const Pixels dimmed = noise({8, 8}, Format::gray8, 3, {0, 80}),
               bright = reference::copy_of(dimmed);
  for (int i = 0; i < 64; ++i)
    reference::set_pixel(bright, {i % 8, i / 8}, 3 * sample(dimmed, {i % 8, i / 8}));
  const Pixels screen{{400, 300}, Format::gray8};
  for (int i = 0; i < 1200; ++i) reference::paste(dimmed, screen, {i % 40 * 10, i / 40 * 10});
  reference::paste(bright, screen, {390, 290});
  const cases::ImageObject object{runtime(), screen.size(), {CL_R, CL_UNORM_INT8}, screen.data()};
  const Method method = Method::ccoeff_normed;
  const Matcher matcher{queue(), bright, method};
  for (FindOptions options : {find_options(1), find_options(1, 0.25, 0.9F)}) {
    options.max_difference = 0;
    const std::vector<Match> button{{0, 390, 290, 1, 390, 290}};
    expect_on_every_route(matcher, method, 1, screen, {}, options, button);
    // So small a budget takes the picture through in blocks.
    expect_same_hits(
        find_template(queue(), screen, bright, method, options, {Engine::automatic, megabyte / 4}),
        button);
    options.region = {5, 6, 395, 294};
    expect_same_hits(find_template(queue(), object, Guarded{bright}, method, options), button);
    expect_same_hits(hits_on_device(queue(), matcher, method, 1, object, options), button);
    options.region->width -= 10;
    expect_on_every_route(matcher, method, 1, screen, {}, options, {});
  }
}

}  // namespace
}  // namespace clpix::test

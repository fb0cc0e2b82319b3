#include "reference/shifts.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

using reference::paste;
using reference::smooth_scene;

FindOptions each_alone(FindOptions options) {
  options.per_template = true;
  return options;
}

TEST(Find, TopAndOverlapForEveryMethod) {
  const Pixels image = noise({120, 90}, Format::gray8, 1);
  const TemplateList templates{crop(image, {50, 31}, {11, 8})};
  for (const Method method : all_methods) {
    for (const Engine engine : exact_engines) {
      check_find(queue(), image, templates, method,
                 {find_options(1), find_options(5), find_options(60, 0), find_options(60, 0.6),
                  find_options(60, 1), find_options(0), find_options(100'000, 1)},
                 {engine});
    }
  }
}

TEST(Find, ThresholdsIncludeEqualScores) {
  const Pixels image = noise({100, 80}, Format::gray16, 2);
  const TemplateList templates{crop(image, {9, 60}, {6, 6})};
  for (const Method method : all_methods) {
    const auto maps = templates.maps(queue(), templates.matcher(queue(), method), method, image);
    const float tenth = reference::find(maps, method, find_options(10)).back().score;
    const float unreachable = lower_is_better(method) ? -1 : 1e30F;
    check_find(
        queue(), image, templates, method,
        {find_options(0, 0.25, tenth), find_options(0, 1, tenth), find_options(3, 0.25, tenth),
         find_options(1, 0.25, unreachable), find_options(0, 0.25, unreachable)});
  }
}

TEST(Find, TiesGoByTemplateThenInRowOrder) {
  const Pixels image = noise({200, 120}, Format::gray8, 3);
  const Pixels part = noise({10, 10}, Format::gray8, 4);
  for (const Point at : {Point{5, 100}, Point{150, 7}, Point{20, 7}}) paste(part, image, at);
  TemplateList twins{part};
  twins.add(part);
  const Matcher matcher = twins.matcher(queue(), Method::ccoeff_normed);
  const Guarded in{image};
  const std::vector<Match> first{{0, 20, 7, 1}, {0, 150, 7, 1}, {0, 5, 100, 1}};
  EXPECT_TRUE(same(matcher.find(queue(), in), {first[0]}));
  EXPECT_TRUE(same(matcher.find(queue(), in, find_options(0, 0.25, 0.99F)), first));
  EXPECT_TRUE(
      same(matcher.find(queue(), in, each_alone(find_options(1))), {first[0], {1, 20, 7, 1}}));
}

TEST(Find, MapsFullOfTies) {
  const std::vector searches{find_options(1), find_options(7), find_options(700, 1),
                             find_options(0, 0.1), find_options(0, 1, 0.0F)};
  const Pixels level = flat({300, 260}, Format::gray8, 7);
  check_find(queue(), level, TemplateList{crop(level, {0, 0}, {4, 4})}, Method::sqdiff, searches);
  const Pixels coarse = noise({200, 160}, Format::gray8, 5, {0, 1});
  check_find(queue(), coarse, TemplateList{crop(coarse, {0, 0}, {2, 2})}, Method::ccoeff, searches);
}

// The best window of each cell of the search lies at its right edge, and is no peak.
TEST(Find, PeaksOnASlope) {
  const Pixels image = noise({900, 30}, Format::gray16, 11, {0, 40});
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      reference::row<std::uint16_t>(image, y)[x] += 50 * x + (x % 97 == 0 ? 90 : 0);
    }
  }
  check_find(queue(), image, TemplateList{flat({1, 1}, Format::gray16, 1)}, Method::ccorr,
             {find_options(1), find_options(3), find_options(12, 0.9), find_options(0)});
}

TEST(Find, HitsInCornersAndInTinyMaps) {
  for (const Size size : {Size{8, 8}, Size{9, 8}, Size{8, 200}, Size{200, 8}, Size{140, 75}}) {
    const Pixels image = noise(size, Format::gray16s, 6);
    for (const Point at : reference::sample_positions(map_size(size, {8, 8}), 4)) {
      const Matcher matcher =
          TemplateList{crop(image, at, {8, 8})}.matcher(queue(), Method::sqdiff);
      FindOptions options;
      options.subpixel = true;
      const std::vector<Match> hits = matcher.find(queue(), Guarded{image}, options);
      ASSERT_TRUE(same(hits, {{0, at.x, at.y, 0}}));
      EXPECT_NEAR(hits[0].subpixel_x, at.x, 0.5);
      EXPECT_NEAR(hits[0].subpixel_y, at.y, 0.5);
    }
  }
}

TEST(Find, TemplatesCompeteOrSearchAlone) {
  const Pixels image = smooth_scene({160, 120}, Format::gray16);
  TemplateList templates{crop(image, {40, 40}, {20, 20})};
  templates.add(crop(image, {42, 38}, {14, 26}));
  templates.add(crop(image, {100, 70}, {31, 9}), reference::random_mask({31, 9}, 7));
  for (const Method method : {Method::sqdiff_normed, Method::ccoeff_normed}) {
    check_find(queue(), image, templates, method,
               {find_options(1), find_options(12), find_options(0, 0.05), find_options(9, 1),
                each_alone(find_options(1)), each_alone(find_options(4, 0.1)),
                each_alone(find_options(0, 0.25, 0.5F))});
  }
}

TEST(Find, SuppressionThatRemovesMostOfManyPeaks) {
  const Pixels image = noise({640, 480}, Format::gray8, 8);
  check_find(queue(), image, TemplateList{crop(image, {300, 200}, {64, 64})}, Method::ccoeff_normed,
             {find_options(30, 0), find_options(1000, 0), find_options(5000, 0.9)});
}

TEST(Find, NanIsNeverAHit) {
  const Pixels image = noise({60, 40}, Format::gray32f, 9);
  const TemplateList templates{crop(image, {20, 20}, {5, 5})};
  reference::set_pixel(image, {25, 22}, not_a_number);
  for (const Method method : {Method::sqdiff, Method::ccorr}) {
    for (const Pixels& picture : {image, flat(image.size(), image.format(), infinity)}) {
      check_find(queue(), picture, templates, method,
                 {find_options(1), find_options(0), find_options(0, 1)});
    }
  }
}

TEST(Find, SubpixelPositionsAreWithinATenthOfAPixel) {
  const Pixels image = smooth_scene({150, 120}, Format::gray16);
  const Guarded in{image};
  Random random{10};
  for (int round = 0; round < 30; ++round) {
    const double x = 5 + 100 * random.unit();
    const double y = 5 + 70 * random.unit();
    const Method method = round % 2 == 0 ? Method::ccoeff_normed : Method::sqdiff;
    const Matcher matcher =
        TemplateList{smooth_scene({40, 40}, image.format(), x, y)}.matcher(queue(), method);
    FindOptions options;
    const Match whole = matcher.find(queue(), in, options).at(0);
    EXPECT_EQ(whole.subpixel_x, whole.x);
    EXPECT_EQ(whole.subpixel_y, whole.y);

    options.subpixel = true;
    const Match fine = matcher.find(queue(), in, options).at(0);
    EXPECT_NEAR(fine.subpixel_x, x, 0.1) << name_of(method);
    EXPECT_NEAR(fine.subpixel_y, y, 0.1) << name_of(method);
    const Match streamed = matcher.find(queue(), image, options).at(0);
    EXPECT_EQ(streamed.subpixel_x, fine.subpixel_x);
    EXPECT_EQ(streamed.subpixel_y, fine.subpixel_y);
    const Match left = hits_on_device(queue(), matcher, method, 1, in, options).at(0);
    EXPECT_NEAR(left.subpixel_x, fine.subpixel_x, 1e-4);
    EXPECT_NEAR(left.subpixel_y, fine.subpixel_y, 1e-4);
  }
}

TEST(Find, RefinedPositionsAreWithinAFiftiethOfAPixel) {
  for (const Format format : {Format::gray8, Format::bgr16, Format::gray32f}) {
    const Pixels model = reference::particles({200, 90}, format, 4);
    const Pixels image = reference::particles(model.size(), format, 4, 0.3, -0.4);
    const std::vector<Rect> parts{{150, 10, 32, 32}, {0, 40, 45, 50}, {60, 5, 70, 80}};
    TemplateList templates;
    for (const Rect part : parts) {
      const Pixels mask = flat({part.width, part.height}, Format::gray8, 1);
      if (part.x == 60) reference::fill(mask.region({20, 20, 20, 20}), 0);
      templates.add(reference::copy_of(model.region(part)), mask);
    }
    FindOptions options = each_alone(find_options(1));
    options.refine = true;
    const Method method = Method::ccoeff_normed;
    const Matcher matcher = templates.matcher(queue(), method);
    const Guarded in{image};
    for (const auto& hits :
         {matcher.find(queue(), in, options), matcher.find(queue(), image, options),
          hits_on_device(queue(), matcher, method, parts.size(), in, options)}) {
      ASSERT_EQ(hits.size(), parts.size());
      for (const Match& hit : hits) {
        EXPECT_NEAR(hit.subpixel_x, parts[hit.template_index].x + 0.3, 0.02) << to_string(format);
        EXPECT_NEAR(hit.subpixel_y, parts[hit.template_index].y - 0.4, 0.02) << to_string(format);
      }
    }
  }
}

TEST(Find, RefiningKeepsItsStartWhereNothingFixesThePosition) {
  const Pixels stripes{{60, 40}, Format::gray8};
  for (int x = 0; x < 60; ++x) reference::fill(stripes.region({x, 0, 1, 40}), x * x % 199);
  FindOptions options;
  options.refine = true;
  for (const Pixels& part : {crop(stripes, {20, 0}, {12, 12}), flat({12, 12}, Format::gray8, 3)}) {
    const Match hit =
        TemplateList{part}.matcher(queue(), Method::sqdiff).find(queue(), stripes, options).at(0);
    EXPECT_NEAR(hit.subpixel_x, hit.x, 1e-3);
    EXPECT_NEAR(hit.subpixel_y, hit.y, 1e-3);
  }
}

TEST(Find, HitsOnTheDeviceHaveLimitsThatAreNamed) {
  const Guarded image{noise({600, 500}, Format::gray8, 11)},
      out{{16, 1}, Format::gray32u, Placement::tight};
  const auto into = [&](std::size_t top, std::size_t budget) {
    Matcher{queue(), image.region({0, 0, 8, 8}), Method::sqdiff, {Engine::automatic, budget}}
        .find_into(queue(), image, out.buffer(), 0, find_options(top));
  };
  EXPECT_TRUE(fails([&] { into(0, 0); }, "top"));
  EXPECT_TRUE(fails([&] { into(3, 0); }, "result"));
  EXPECT_TRUE(fails([&] { into(2, megabyte); }, "budget", ErrorKind::out_of_memory));
}

}  // namespace
}  // namespace clpix::test

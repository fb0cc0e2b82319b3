// Matching only the pixels that count: masks on the image, nodata, edges and outliers.
#include <algorithm>
#include <cmath>

#include "support/matching.hpp"

namespace clpix::test {
namespace {

using reference::BruteForce;
using reference::paste;

struct HoledCase {
  Pixels image, image_mask, pattern, mask;
  Method method = Method::ccoeff_normed;
  MatchOptions options = {};

  BruteForce truth() const {
    return {image, pattern, method, mask, {image_mask, options.nodata, options.min_cover}};
  }
  Size map() const { return map_size(image.size(), pattern.size(), options.extent); }
  Matcher matcher() const { return TemplateList{pattern, mask}.matcher(queue(), method, options); }
};

Pixels map_in_one_call(const HoledCase& job) {
  const Guarded image{job.image}, image_mask{job.image_mask}, pattern{job.pattern}, mask{job.mask};
  const Guarded map{job.map(), Format::gray32f};
  match_template(queue(), {image, image_mask}, {pattern, mask}, map, job.method,
                 without_transparency(job.options))
      .wait();
  return map.read();
}

/// Every exact engine and every way of calling gives the same bits, which agree with brute force.
Pixels check_maps(HoledCase job) {
  job.options.engine = Engine::fft;
  Pixels first = map_in_one_call(job);
  const Point origin = reference::origin_of(job.options.extent, job.pattern.size());
  const std::size_t affordable = 100'000 / reference::area(job.pattern.size()) + 20;
  EXPECT_EQ(job.truth().check(first, reference::sample_positions(job.map(), affordable), origin),
            "");
  for (const Engine engine : {Engine::fft, Engine::direct, Engine::automatic}) {
    SCOPED_TRACE(name_of(engine));
    job.options.engine = engine;
    const Matcher matcher = job.matcher();
    const Guarded image{job.image}, image_mask{job.image_mask}, map{job.map(), Format::gray32f};
    matcher.match(queue(), {image, image_mask}, {map}).wait();
    EXPECT_TRUE(same(map.read(), first));
    const GuardedHost streamed{job.map(), Format::gray32f};
    matcher.match(queue(), {job.image, job.image_mask}, {streamed});
    EXPECT_TRUE(same(streamed.read(), first)) << "streamed";
  }
  return first;
}

/// The hits are those of the full map, on the device and from the host.
void check_hits(HoledCase job, const FindOptions& search) {
  job.options.extent = job.options.min_cover < 1 ? Extent::full : Extent::valid;
  const Point origin = reference::origin_of(job.options.extent, job.pattern.size());
  std::vector<Match> expected =
      reference::find({{map_in_one_call(job), job.pattern.size()}}, job.method, search);
  for (Match& hit : expected) hit = {0, hit.x + origin.x, hit.y + origin.y, hit.score};
  const Matcher matcher = job.matcher();
  const Guarded image{job.image}, image_mask{job.image_mask};
  const std::vector<Match> hits = matcher.find(queue(), {image, image_mask}, search);
  EXPECT_TRUE(same(hits, expected));
  EXPECT_TRUE(same(matcher.find(queue(), {job.image, job.image_mask}, search), expected));
  const Guarded pattern{job.pattern}, mask{job.mask};
  EXPECT_TRUE(same(find_template(queue(), {image, image_mask}, {pattern, mask}, job.method, search,
                                 without_transparency(job.options)),
                   expected));
  const BruteForce truth = job.truth();
  const std::vector<Match> left =
      hits_on_device(queue(), matcher, job.method, 1, {image, image_mask}, search);
  EXPECT_TRUE(same(left, expected));
  for (const Match& hit : left) EXPECT_NEAR(hit.cover, truth.cover_at({hit.x, hit.y}), 1e-6);
  for (const Match& hit : hits) EXPECT_NEAR(hit.cover, truth.cover_at({hit.x, hit.y}), 1e-6);
}

Rect random_rect(Random& random, Size within) {
  const Point at = random.point_in(within);
  return {at.x, at.y, random.between(1, std::min(9, within.width - at.x)),
          random.between(1, std::min(9, within.height - at.y))};
}

HoledCase random_case(Random& random) {
  const Format format = random.pick(channel_formats());
  const int room = random.pick(std::array{12, 40, 150});
  const Size size{random.between(1, room), random.between(1, room)};
  HoledCase job{
      noise(size, format, random.next()), {}, {}, {}, random.pick(reference::all_methods)};
  job.options.min_cover = random.pick(std::array{1.0, 0.9, 0.5, 0.1, 1e-9, random.unit()});
  job.options.extent = random.pick(std::array{Extent::valid, Extent::same, Extent::full});
  job.options.scratch_budget = random.pick(std::array{0, 0, 2}) * megabyte;
  Size part{random.between(1, 20), random.between(1, 20)};
  if (job.options.extent == Extent::valid || job.options.min_cover == 1) {
    part = {std::min(part.width, size.width), std::min(part.height, size.height)};
  }
  const bool is_crop = part.width <= size.width && part.height <= size.height && random.one_in(2);
  job.pattern = is_crop ? crop(job.image, random.point_in(map_size(size, part)), part)
                        : noise(part, format, random.next());
  if (random.one_in(3)) job.mask = reference::random_mask(part, random.next());
  if (random.one_in(2)) {
    job.image_mask = random.one_in(2) ? reference::random_mask(size, random.next())
                                      : flat(size, Format::gray8, 1);
    reference::fill(job.image_mask.region(random_rect(random, size)), 0);
  }
  if (random.one_in(2)) {
    job.options.nodata = reference::is_float(format) ? random.pick(std::array{0.0, -9999.0}) : 7;
    reference::fill(job.image.region(random_rect(random, size)), *job.options.nodata);
    reference::set_sample(job.image, random.point_in(size), 0, *job.options.nodata);
  }
  for (int left = reference::is_float(format) ? random.between(0, 3) : 0; left > 0; --left) {
    const double odd = random.pick(std::array{not_a_number, infinity, 3e3, 1e6, -1e15, -3.4e38});
    reference::set_sample(job.image, random.point_in(size), channels_of(format) - 1, odd);
  }
  return job;
}

void check_random_cases(bool weighted) {
  const std::uint64_t first = std::uint64_t{1000} * testing::GTEST_FLAG(random_seed);
  for (std::uint64_t seed = first; seed < first + 80; ++seed) {
    Random random{seed};
    HoledCase job = random_case(random);
    if (weighted) {
      job.mask = reference::random_weights(job.pattern.size(), random.next(),
                                           random.pick(std::array{1.0, 255.0, 0.03}));
    }
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << name_of(job.method) << " of "
                                    << to_string(job.pattern.size()) << " in " << label(job.image)
                                    << ", cover " << job.options.min_cover);
    check_maps(job);
    job.options.engine = random.pick(exact_engines);
    check_hits(job, find_options(random.between(1, 12), random.unit()));
    ASSERT_FALSE(testing::Test::HasFailure());
  }
}

TEST(Holes, RandomMasksCoversExtentsAndBudgets) {
  check_random_cases(false);
}

TEST(Holes, RandomWeightsCoversExtentsAndBudgets) {
  check_random_cases(true);
}

TEST(Holes, FullWindowsKeepTheirBits) {
  for (const Format format : {Format::gray8, Format::bgr16, Format::gray32f}) {
    for (const Method method : all_methods) {
      const Pixels image = noise({40, 30}, format, 1);
      HoledCase job{image, {}, crop(image, {9, 7}, {8, 5}), {}, method};
      const Pixels plain = map_in_one_call(job);
      job.options.min_cover = 0.3;
      job.options.extent = Extent::full;
      EXPECT_TRUE(same(map_in_one_call(job).region({7, 4, 33, 26}), plain)) << name_of(method);
    }
  }
}

TEST(Holes, TemplatesOfSeveralSizesOverhangEachByItsOwn) {
  const Pixels scene = noise({90, 70}, Format::gray8, 2);
  const Pixels image = crop(scene, {10, 10}, {60, 50});
  TemplateList templates{crop(scene, {6, 20}, {12, 12})};
  templates.add(crop(scene, {50, 50}, {13, 15}), reference::random_mask({13, 15}, 3));
  templates.add(crop(scene, {5, 5}, {80, 60}));
  templates.add(crop(scene, {64, 8}, {12, 12}));
  templates.add(noise({200, 200}, Format::gray8, 4));  // It never has enough cover.
  MatchOptions options;
  options.min_cover = 0.4;
  FindOptions each;
  each.per_template = true;
  for (const Engine engine : exact_engines) {
    options.engine = engine;
    EXPECT_TRUE(same(templates.matcher(queue(), Method::sqdiff, options).find(queue(), image, each),
                     {{0, -4, 10, 0}, {1, 40, 40, 0}, {2, -5, -5, 0}, {3, 54, -2, 0}}));
  }
}

HoledCase terrain_with_a_border(double border) {
  const Pixels terrain = noise({96, 128}, Format::gray32f, 5, {750, 850});
  reference::fill(terrain.region({0, 0, 6, 128}), border);
  return {terrain, {}, crop(terrain, {70, 40}, {24, 24}), {}};
}

TEST(Holes, ADistantOutlierChangesNothing) {
  const Pixels clean = map_in_one_call(terrain_with_a_border(800));
  for (const double border : {-3.4e38, 1e9}) {
    const HoledCase job = terrain_with_a_border(border);
    const Rect beyond{6, 0, clean.width() - 6, clean.height()};
    EXPECT_TRUE(same(check_maps(job).region(beyond), clean.region(beyond)));
    EXPECT_TRUE(same(job.matcher().find(queue(), Guarded{job.image}), {{0, 70, 40, 1}}));
    EXPECT_TRUE(same(job.matcher().find(queue(), job.image), {{0, 70, 40, 1}}));
  }
}

// Their units are used only around them. They lie in corners of the survey's cells and of the
// image.
TEST(Holes, OutliersInALargeImage) {
  HoledCase job{noise({500, 340}, Format::gray32f, 1), {}, noise({7, 5}, Format::gray32f, 2), {}};
  // No unit rounds these.
  for (int y = 0; y < 340; ++y) {
    float* const row = reference::row<float>(job.image, y);
    std::transform(row, row + 500, row, [](float value) { return std::round(value * 256) / 256; });
  }
  const std::array<Point, 4> outliers{{{0, 0}, {320, 159}, {127, 256}, {499, 339}}};
  for (const Extent extent : {Extent::valid, Extent::full}) {
    job.options = {Engine::automatic, 0, extent == Extent::full ? 0.01 : 1, {}, extent};
    for (const Point at : outliers) reference::set_pixel(job.image, at, 1);
    const Pixels expected = map_in_one_call(job);
    for (const Point at : outliers) reference::set_pixel(job.image, at, std::exp2(20 + at.y / 8));
    const GuardedHost streamed{job.map(), Format::gray32f};
    job.matcher().match(queue(), job.image, {streamed});
    const Pixels map = map_in_one_call(job);
    EXPECT_TRUE(same(streamed.read(), map));

    const Point origin = reference::origin_of(extent, job.pattern.size());
    std::vector<Point> near;
    for (int y = 0; y < map.height(); ++y) {
      for (int x = 0; x < map.width(); ++x) {
        const auto meets = [&](Point at) {
          const Point in{at.x - x - origin.x, at.y - y - origin.y};
          return in.x >= 0 && in.x < 7 && in.y >= 0 && in.y < 5;
        };
        if (std::any_of(outliers.begin(), outliers.end(), meets)) near.push_back({x, y});
      }
    }
    EXPECT_EQ(job.truth().check(map, near, origin), "");
    for (const Point at : near) reference::set_pixel(expected, at, reference::sample(map, at));
    EXPECT_TRUE(same(map, expected));
  }
}

TEST(Holes, EveryMagnitudeInOneImageAndAmongTheTemplates) {
  const Pixels image{{12 * 9, 10}, Format::gray32f};
  TemplateList templates;
  for (int band = 0; band < 9; ++band) {
    const double scale = std::pow(1e4, band - 4);
    paste(noise({12, 10}, image.format(), band, {-scale, scale}), image, {12 * band, 0});
    templates.add(crop(image, {12 * band + 2, 3}, {5, 4}));
  }
  for (const Engine engine : exact_engines) {
    const Matcher matcher = templates.matcher(queue(), Method::ccoeff_normed, {engine});
    const auto maps = templates.maps(queue(), matcher, Method::ccoeff_normed, image);
    for (int band = 0; band < 9; ++band)
      EXPECT_EQ(reference::sample(maps[band].scores, {12 * band + 2, 3}), 1);
  }
}

TEST(Holes, NodataIsLeftOut) {
  HoledCase job = terrain_with_a_border(-9999);
  job.options.nodata = -9999;
  EXPECT_TRUE(std::isnan(reference::sample(check_maps(job), {5, 0})));
  job.options.min_cover = 0.5;
  job.pattern = crop(terrain_with_a_border(800).image, {0, 9}, {24, 24});
  const std::vector<Match> hits = job.matcher().find(queue(), job.image);
  ASSERT_TRUE(same(hits, {{0, 0, 9, 1}}));
  EXPECT_EQ(hits[0].cover, 0.75);
}

TEST(Holes, AButtonThatIsPartlyOffTheScreen) {
  const Pixels screen = flat({300, 80}, Format::bgr8, 230);
  const Pixels button = noise({57, 20}, Format::bgr8, 6), other = reference::copy_of(button);
  reference::fill(other.region({20, 5, 9, 9}), 0);
  paste(other, screen, {40, 30});
  paste(button.region({0, 0, 42, 20}), screen, {258, 30});
  HoledCase job{screen, {}, button, {}};
  EXPECT_EQ(job.matcher().find(queue(), screen).at(0).x, 40);
  job.options.min_cover = 0.5;
  const std::vector<Match> hits = job.matcher().find(queue(), screen);
  ASSERT_TRUE(same(hits, {{0, 258, 30, 1}}));
  EXPECT_NEAR(hits[0].cover, 42.0 / 57, 1e-6);
}

TEST(Holes, TwoTilesThatOverlapInPart) {
  const Pixels picture = noise({478, 293}, Format::gray16, 7);
  HoledCase job{crop(picture, {0, 0}, {256, 256}), {}, crop(picture, {222, 37}, {256, 256}), {}};
  job.options.min_cover = 0.1;
  EXPECT_TRUE(same(job.matcher().find(queue(), Guarded{job.image}), {{0, 222, 37, 1}}));
  std::swap(job.image, job.pattern);
  EXPECT_TRUE(same(job.matcher().find(queue(), job.image), {{0, -222, -37, 1}}));
}

TEST(Holes, WrongArgumentsAreNamed) {
  const HoledCase right{noise({20, 20}, Format::gray8, 8), {}, noise({4, 4}, Format::gray8, 9), {}};
  for (const double cover : {0.0, -1.0, 1.01, not_a_number}) {
    HoledCase job = right;
    job.options.min_cover = cover;
    EXPECT_TRUE(fails([&] { job.matcher(); }, "cover"));
  }
  HoledCase job = right;
  job.image_mask = flat({20, 19}, Format::gray8, 1);
  EXPECT_TRUE(fails([&] { map_in_one_call(job); }, "image's mask must have the size 20x20"));
  job = right;
  job.options.extent = Extent::same;
  const Guarded map{{17, 17}, Format::gray32f};
  EXPECT_TRUE(fails([&] { job.matcher().match(queue(), Guarded{job.image}, map); }, "20x20"));
}

}  // namespace
}  // namespace clpix::test

// A bounded search gives the hits of an exhaustive one, which a named engine always makes.
#include <cfloat>
#include <cmath>
#include <map>

#include "reference/photograph.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

using reference::photograph;
using reference::Random;
using reference::with_noise;

/// To the bit, in all fields.
testing::AssertionResult identical(const std::vector<Match>& actual,
                                   const std::vector<Match>& expected) {
  if (testing::AssertionResult result = same(actual, expected); !result) return result;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Match &a = actual[i], &b = expected[i];
    if (a.subpixel_x != b.subpixel_x || a.subpixel_y != b.subpixel_y || a.cover != b.cover ||
        std::signbit(a.score) != std::signbit(b.score)) {
      return testing::AssertionFailure() << "the fit, cover or sign of hit " << i << " differs";
    }
  }
  return testing::AssertionSuccess();
}

/// A picture of the same size and format, whose samples are `change(place, channel)`.
template <class Change>
Pixels changed(const Pixels& picture, const Change& change) {
  Pixels result{picture.size(), picture.format()};
  for (int y = 0; y < picture.height(); ++y) {
    for (int x = 0; x < picture.width(); ++x) {
      for (int c = 0; c < channels_of(picture.format()); ++c) {
        reference::set_sample(result, {x, y}, c, change(Point{x, y}, c));
      }
    }
  }
  return result;
}

class Bounds : public testing::Test {
 protected:
  explicit Bounds(int cost_percent = 0) : on(queue_with(cost_percent)) {}

  Queue queue_with(int cost_percent) {
    RuntimeOptions options = runtime_options();
    options.tuning["bound_cost_percent"] = cost_percent;
    options.trace = [this](const char* kernel, cl_event) { ++launches[kernel]; };
    return fresh_queue(options);
  }

  /// Searches both ways, and counts the searches in which no map was scored.
  std::vector<Match> compare(const Matcher& bounded, const Matcher& exhaustive, const View& image,
                             const FindOptions& search) {
    SCOPED_TRACE(testing::Message()
                 << "top " << search.top << ", overlap " << search.overlap << ", threshold "
                 << reference::describe(search.threshold.value_or(NAN)));
    std::vector<Match> expected = exhaustive.find(on, image, search);
    launches.clear();
    EXPECT_TRUE(identical(bounded.find(on, image, search), expected));
    ++searches;
    settled += scored_maps() ? 0 : 1;
    return expected;
  }

  bool scored_maps() { return launches["find_best"] + launches["fused"] != 0; }

  /// Some searches at random, and then some whose thresholds are at and beside a hit's score.
  void check(const View& image, const std::vector<View>& templates, Method method, Random& random,
             MatchOptions options = {}) {
    SCOPED_TRACE(testing::Message() << name_of(method) << ", " << to_string(image.image.format()));
    options.alpha = false;
    const Matcher bounded{on, templates, method, options};
    if (!bounded.flat_templates().empty()) return;
    const Matcher exhaustive{
        on, templates, method, {Engine::direct, 0, options.min_cover, options.nodata, {}, false}};
    const auto any_search = [&](std::size_t top) {
      FindOptions search = find_options(top, random.pick(std::array{0.0, 0.25, 0.9, 1.0}));
      search.subpixel = random.one_in(2);
      search.per_template = random.one_in(2);
      return search;
    };
    compare(bounded, exhaustive, image, any_search(1));
    const std::vector<Match> hits =
        compare(bounded, exhaustive, image, any_search(random.between(2, 6)));
    if (hits.empty()) return;
    for (const float score : {hits[0].score, random.pick(hits).score}) {
      FindOptions search = any_search(random.pick(std::array{0, 0, 1, 3}));
      search.threshold =
          random.one_in(4) ? std::nextafter(score, random.one_in(2) ? FLT_MAX : -FLT_MAX) : score;
      compare(bounded, exhaustive, image, search);
    }
  }

  /// With crops of `source` as the templates, by every method.
  void check_crops(const Pixels& image, const Pixels& source, Random& random, int count = 1) {
    for (const Method method : all_methods) {
      std::vector<View> templates;
      templates.reserve(count);
      for (int i = 0; i < count; ++i) templates.emplace_back(any_part(source, random));
      check(image, templates, method, random);
    }
  }

  static ConstHostView any_part(const Pixels& source, Random& random) {
    const Size size{random.between(16, 42), random.between(12, 26)};
    const Point at = random.point_in(map_size(source.size(), size));
    return source.region({at.x, at.y, size.width, size.height});
  }

  /// Otherwise the comparisons would say little about the bounds.
  void expect_settled(double share) const { EXPECT_GE(settled, share * searches); }

  std::map<std::string, int> launches;
  Queue on;
  int searches = 0, settled = 0;
};

constexpr Size small{75, 46};

TEST_F(Bounds, PhotographsOfEveryType) {
  Random random{1};
  for (const Format format : {Format::gray8, Format::bgr8, Format::rgba8, Format::gray16,
                              Format::gray16s, Format::gray32f, Format::rgb32f}) {
    const Pixels clean = photograph(small, format, random.next());
    check_crops(with_noise(clean, 2, random.next()), clean, random, random.between(1, 3));
  }
  expect_settled(0.5);
}

// A bound is tight where the blocks' means leave nothing of the pixels, or the window is a copy.
TEST_F(Bounds, ExactAndNearTiesInPeriodicPictures) {
  Random random{2};
  for (const Format format : {Format::gray8, Format::gray16, Format::bgr16, Format::gray32f}) {
    for (const int step : {1, 4}) {
      const Pixels source = photograph(small, format, random.next());
      const Size period{step * random.between(3, 7), step * random.between(2, 5)};
      const Pixels clean = changed(source, [&](Point at, int c) {
        const Point cell{at.x % period.width / step * 9, at.y % period.height / step * 9};
        return reference::sample(source, cell, c);
      });
      const Pixels image = reference::copy_of(clean);
      for (int i = 0; i < 3; ++i) {
        const Point at = random.point_in(small);
        const double value = reference::sample(image, at);
        reference::set_sample(
            image, at, 0,
            reference::is_float(format) ? value * (1 + 0x1p-22) : std::abs(value - 1));
      }
      check_crops(image, clean, random);
    }
  }
  expect_settled(0.5);
}

// All of these windows' scores come from texture whose energy is lost when that of the steps below
// it is rounded. Only the kernels' margin keeps them.
TEST_F(Bounds, TextureBelowTheRoundingOfSteepSteps) {
  const auto checker = [](Point at) { return (at.x + at.y) % 2 == 0 ? 1 : -1; };
  const Pixels steps = noise({40, 24}, Format::gray16, 20, {1, 65534});
  const Pixels image = changed({{160, 96}, Format::gray16}, [&](Point at, int) {
    const bool is_textured = at.x % 32 < 24 && at.y % 32 < 24;
    return reference::sample(steps, {at.x / 4, at.y / 4}) + (is_textured ? checker(at) : 0);
  });
  const Pixels pattern =
      changed({{24, 24}, Format::gray16}, [&](Point at, int) { return 200 + 100 * checker(at); });
  const Matcher bounded{on, pattern, Method::ccoeff};
  compare(bounded, {on, pattern, Method::ccoeff, {Engine::direct}}, image,
          find_options(0, 1, 24 * 24 * 100.0F));
  expect_settled(1);
}

// A copy's loss is 0, which leaves no room for rounding.
TEST_F(Bounds, NoCopyIsLostToRounding) {
  Random random{11};
  const Pixels image = photograph({130, 110}, Format::gray16, 19);
  std::vector<View> templates;
  std::vector<Match> copies;
  for (std::size_t i = 0; i < 300; ++i) {
    const Size size{random.between(65, 110), random.between(65, 100)};
    const Point at = random.point_in(map_size(image.size(), size));
    templates.emplace_back(image.region({at.x, at.y, size.width, size.height}));
    copies.push_back({i, at.x, at.y, 0});
  }
  const Matcher matcher{on, templates, Method::sqdiff};
  EXPECT_TRUE(same(matcher.find(on, image, find_options(0, 1, 0.0F)), copies));
  EXPECT_FALSE(scored_maps());
}

TEST_F(Bounds, FaintTextureOnABrightOrFlatGround) {
  Random random{3};
  for (const Format format : {Format::gray16, Format::bgr16, Format::gray32f}) {
    for (const int levels : {16, 64}) {
      const Pixels source = photograph(small, make_format(Element::u8, layout_of(format)), levels);
      const Pixels image = changed({small, format}, [&](Point at, int c) {
        const bool is_flat = at.x > 50 || at.y > 36;
        return 65000 + (is_flat ? 0 : std::floor(reference::sample(source, at, c) / levels));
      });
      check_crops(image, image, random);
    }
  }
  expect_settled(0.4);
}

TEST_F(Bounds, ExtremeFloats) {
  Random random{4};
  const Pixels source = photograph(small, Format::gray32f, 5);
  const auto times = [&](double factor, double offset = 0) {
    return changed(
        source, [&](Point at, int) { return (reference::sample(source, at) + offset) * factor; });
  };
  for (const double factor : {1e37, 1e18, -3.0, 1e-19, 1e-27, 1e-39})
    check_crops(times(factor), times(factor), random);
  // Units of their own, and texture in the last bits.
  for (const double ratio : {300.0, 1e-3, 1e-7, 1e5}) check_crops(times(ratio), source, random);
  check_crops(times(1, 1e5), times(1, 1e5), random);
  for (const double outlier : {500.0, 1e30, double{INFINITY}, double{NAN}}) {
    const Pixels image = times(1e-3);
    reference::set_pixel(image, random.point_in(small), outlier * 1e-3);
    check_crops(image, times(1e-3), random);
  }
  expect_settled(0.3);
}

TEST_F(Bounds, MasksWeightsAndHoles) {
  Random random{5};
  for (const Format format : {Format::gray8, Format::bgr8, Format::gray16, Format::gray32f}) {
    for (const Method method : all_methods) {
      const Pixels clean = photograph(small, format, random.next());
      const Pixels image = with_noise(clean, random.between(0, 1), random.next());
      const Point at = random.point_in({40, 15});
      constexpr Size size{34, 30};
      const bool weighs = random.one_in(2);
      const Pixels mask =
          changed({size, weighs ? Format::gray32f : Format::gray8}, [&](Point place, int) {
            const double distance = std::hypot(place.x - 16, place.y - 15);
            return distance > 17 ? 0 : weighs ? 3 - distance / 12 : 1 + place.x;
          });
      const Pixels pattern = crop(clean, at, size);
      reference::set_pixel(pattern, {0, 0}, reference::is_float(format) ? NAN : 0);
      const Pixels holes =
          changed({small, Format::gray8}, [&](Point, int) { return random.one_in(2500) ? 0 : 1; });
      MatchOptions options;
      if (random.one_in(3)) options.nodata = reference::sample(image, random.point_in(small));
      check({image, random.one_in(2) ? Surface{holes} : Surface{}},
            {{pattern, mask}, any_part(clean, random)}, method, random, options);
    }
  }
  expect_settled(0.3);
}

TEST_F(Bounds, LargeTemplatesGoThroughEveryLevel) {
  Random random{6};
  for (const auto& [format, method] :
       {std::pair{Format::gray16, Method::sqdiff}, std::pair{Format::gray8, Method::ccorr_normed},
        std::pair{Format::gray32f, Method::ccoeff_normed}}) {
    const Pixels clean = photograph({545, 300}, format, 7);
    check(with_noise(clean, 2, 8), {clean.region({11, 6, 530, 281})}, method, random);
  }
  expect_settled(0.5);
}

// A CPU's tables hold words for the first size of each pair, and black and white nearly fill those.
TEST_F(Bounds, TheLargestTemplatesOfNarrowTables) {
  for (const auto& [method, side] :
       {std::pair{Method::sqdiff, 354}, std::pair{Method::sqdiff, 380},
        std::pair{Method::ccorr, 173}, std::pair{Method::ccorr, 190}}) {
    const Pixels source = noise({side + 20, side + 9}, Format::gray8, side);
    const int least_white = method == Method::sqdiff ? 128 : 4;
    const Pixels image = changed(source, [&](Point at, int) {
      return reference::sample(source, at) < least_white ? 0 : 255;
    });
    const View pattern = image.region({13, 6, side, side});
    compare({on, pattern, method}, {on, pattern, method, {Engine::fft}}, image, find_options(1));
  }
  expect_settled(1);
}

TEST_F(Bounds, BlocksKeepToASmallBudget) {
  Random random{7};
  const Pixels clean = photograph({700, 500}, Format::gray8, 9);
  const Pixels image = reference::copy_of(clean);
  const Pixels pattern = crop(clean, {5, 5}, {20, 17});
  // Blocks are halves of halves of the map, so these lie on their borders.
  for (const Point at : {Point{340, 241}, Point{341, 120}, Point{170, 363}, Point{680, 483}})
    reference::paste(pattern, image, at);
  const Guarded on_device{image};
  MatchOptions options;
  options.scratch_budget = 400'000;
  const std::vector<View> templates{pattern, clean.region({300, 200, 16, 24})};
  const Queue own = queue_with(0);
  launches.clear();
  Matcher{own, templates, Method::sqdiff, options}.find(own, image);
  EXPECT_GT(launches["patch_sums"], 4);
  EXPECT_LE(own.runtime().scratch().peak_bytes, options.scratch_budget);
  check(image, templates, Method::ccoeff_normed, random, options);
  check(ImageView{on_device}, templates, Method::sqdiff, random, options);
  expect_settled(0.5);
}

TEST_F(Bounds, TemplatesWithNoBoundAreSearchedBesideTheOthers) {
  Random random{8};
  const Pixels clean = photograph(small, Format::gray8, 10), image = with_noise(clean, 1, 11);
  const Pixels sparse = reference::random_mask({20, 20}, 12);
  const std::vector<View> templates{any_part(clean, random),
                                    clean.region({40, 9, 5, 4}),
                                    any_part(clean, random),
                                    {clean.region({3, 2, 20, 20}), sparse}};
  for (const Method method : {Method::sqdiff, Method::ccoeff_normed}) {
    check(image, templates, method, random);
    EXPECT_GT(launches["bound_finely"], 0);
    EXPECT_TRUE(scored_maps());
  }
}

TEST_F(Bounds, ATemplateThatIsNotPrepared) {
  const Pixels clean = photograph(small, Format::gray16, 13);
  const Guarded image{clean};
  const std::vector<Match> hits =
      find_template(on, image, image.region({31, 7, 24, 20}), Method::ccoeff_normed);
  EXPECT_TRUE(same(hits, {{0, 31, 7, 1}}));
  EXPECT_FALSE(scored_maps());
}

TEST_F(Bounds, HitsThatStayOnTheDevice) {
  Random random{9};
  for (const Format format : {Format::gray8, Format::gray32f}) {
    const Pixels clean = photograph(small, format, 16);
    const Guarded image{with_noise(clean, 2, 17)};
    const std::vector<View> templates{any_part(clean, random), any_part(clean, random)};
    constexpr Method method = Method::ccoeff_normed;
    const Matcher bounded{on, templates, method}, exhaustive{on, templates, method, {Engine::fft}};
    for (FindOptions search : {find_options(1), find_options(3, 0.25, 0.9F)}) {
      search.per_template = format == Format::gray8;
      search.refine = search.top == 1;
      const auto expected = hits_on_device(on, exhaustive, method, 2, ImageView{image}, search);
      launches.clear();
      EXPECT_TRUE(
          identical(hits_on_device(on, bounded, method, 2, ImageView{image}, search), expected));
      // Mesa cannot leave work to a thread.
      const bool has_threads = on.runtime().device().platform.find("rusticl") == std::string::npos;
      EXPECT_EQ(launches["pick_hit"] == 0, has_threads);
    }
  }
}

TEST_F(Bounds, ManySurvivorsAreScoredOnTheDevice) {
  Random random{10};
  const Pixels image = reference::smooth_scene({500, 400}, Format::gray8);
  const std::vector<View> templates{any_part(image, random), any_part(image, random)};
  const Matcher bounded{on, templates, Method::ccoeff_normed};
  const Matcher exhaustive{on, templates, Method::ccoeff_normed, {Engine::fft}};
  for (const double overlap : {0.25, 1.0}) {
    FindOptions search = find_options(0, overlap, 0.8F);
    search.subpixel = true;
    EXPECT_GT(compare(bounded, exhaustive, image, search).size(), overlap < 1 ? 4U : 200U);
  }
  expect_settled(1);
}

// Too many windows tie in the periodic patches for the list of survivors, whose room is a share of
// the budget.
TEST_F(Bounds, CrowdedTilesAreScoredWhole) {
  Random random{12};
  const Pixels clean = photograph({900, 400}, Format::gray8, 23);
  const Pixels image = changed(clean, [&](Point at, int) {
    const bool is_periodic = (at.x < 160 && at.y < 150) || (at.x > 630 && at.y > 230);
    return reference::sample(clean, is_periodic ? Point{at.x % 3 * 50, at.y % 2 * 90} : at);
  });
  // Copies lie on each side of the first tiles' borders, and of their neighbours'.
  const Pixels pattern = crop(image, {0, 0}, {24, 20});
  for (int i = 0; i < 5; ++i) reference::paste(pattern, image, {254 + i, 30 * i});
  const Guarded on_device{image};
  const std::vector<View> templates{pattern, image.region({650, 250, 20, 16}),
                                    image.region({400, 100, 30, 30})};
  MatchOptions options;
  options.scratch_budget = 4'000'000;
  const Matcher bounded{on, templates, Method::sqdiff, options};
  const Matcher exhaustive{on, templates, Method::sqdiff, {Engine::fft}};
  for (const std::size_t top : {0, 1, 4}) {
    for (const bool per_template : {false, true}) {
      FindOptions search = find_options(top, random.pick(std::array{0.25, 0.99}), 20000.0F);
      search.subpixel = top != 1 || per_template;
      search.per_template = per_template;
      compare(bounded, exhaustive, per_template ? View{image} : View{on_device}, search);
      // Once for all, once for the census, and once more without the crowded tiles.
      EXPECT_GE(launches["list_patches"], 3);
      EXPECT_TRUE(scored_maps());
    }
  }
}

TEST_F(Bounds, PartialWindowsAreSearchedBesideTheOthers) {
  Random random{13};
  for (const Format format : {Format::gray8, Format::bgr16, Format::gray32f}) {
    for (const Method method : {Method::sqdiff, Method::ccoeff_normed}) {
      const Pixels clean = photograph({200, 130}, format, random.next());
      // The image lacks the rim of the picture that the templates come from.
      const Pixels image = with_noise(crop(clean, {8, 6}, {184, 118}), 1, random.next());
      const Pixels holes = changed({image.size(), Format::gray8}, [](Point, int) { return 1; });
      const Point hole = random.point_in(image.size());
      const bool is_float = reference::is_float(format), has_hole = method == Method::sqdiff;
      if (has_hole) reference::set_pixel(is_float ? image : holes, hole, is_float ? NAN : 0);
      std::vector<View> templates;
      for (const Point at : {Point{8 + random.between(-2, 2), 50}, Point{90, 104},
                             Point{std::min(hole.x, 176), std::min(hole.y, 110)}, Point{60, 40}}) {
        templates.emplace_back(clean.region({at.x, at.y, random.between(22, 24), 20}));
      }
      const Pixels weights = changed({templates[3].image.size(), Format::gray32f},
                                     [](Point at, int) { return 1 + at.x / 64.0; });
      if (is_float) templates[3].mask = weights;
      MatchOptions options;
      options.min_cover = random.pick(std::array{0.3, 0.6});
      const View view{image, is_float ? Surface{} : Surface{holes}};
      check(view, templates, method, random, options);
      launches.clear();
      Matcher{on, templates[2], method, options}.find(on, view);
      EXPECT_EQ(launches["find_holes"], 1);
      EXPECT_EQ(launches["bound_coarsely"], 1);
    }
  }
}

// The device shortens its list of candidates for such searches.
TEST(Find, ManyHitsAmongManyMorePeaks) {
  for (const double levels : {255.0, 1.0}) {  // The second is full of ties.
    const Pixels image = noise({520, 300}, Format::gray8, 18, {0, levels});
    check_find(queue(), image, TemplateList{crop(image, {7, 9}, {4, 3})}, Method::sqdiff,
               {find_options(20), find_options(100), find_options(300, 1)});
  }
}

/// With the library's own estimates of what pays.
class BoundsByCost : public Bounds {
 protected:
  BoundsByCost() : Bounds(100) {}

  const Pixels clean = photograph({1920, 1080}, Format::gray16, 14);
};

TEST_F(BoundsByCost, AreTriedOnlyWhereTheyMayPay) {
  const Guarded image{with_noise(clean, 2, 15)};
  const Matcher matcher{on, clean.region({900, 500, 64, 64}), Method::ccoeff_normed};
  const Pixels tiny = photograph({40, 40}, Format::gray8, 22);
  Matcher{on, tiny.region({3, 5, 20, 20}), Method::ccoeff_normed}.find(on, tiny);
  EXPECT_EQ(launches["patch_sums"], 0);
  matcher.find(on, image, find_options(300, 1, 0.1F));
  EXPECT_EQ(launches["patch_sums"], 0);

  launches.clear();
  EXPECT_EQ(matcher.find(on, image).at(0).x, 900);
  EXPECT_FALSE(scored_maps());

  // The best hit in another picture is too poor for a bound, so the second search tries none. That
  // is remembered for each kind of search.
  const Guarded other{noise(clean.size(), Format::gray16, 21)};
  launches.clear();
  for (int i = 0; i < 6; ++i) matcher.find(on, other, find_options(1 + i % 2));
  EXPECT_EQ(launches["patch_sums"], 4);
}

TEST_F(BoundsByCost, PoorSeedsEndTheTrialBeforeAnyPatchIsListed) {
  const Guarded image{clean};
  const Pixels other = photograph({200, 200}, Format::gray16, 25);
  const auto expect_early_end = [&](const View& pattern, Method method, std::size_t top) {
    const Matcher matcher{on, pattern, method};
    launches.clear();
    EXPECT_EQ(matcher.find(on, image, find_options(top)).size(), top);
    EXPECT_EQ(launches["pick_seeds"], 1);
    EXPECT_EQ(launches["list_patches"], 0);
  };
  expect_early_end(other.region({70, 90, 64, 64}), Method::sqdiff, 1);
  // One copy sets no bar for a hundred hits. A CPU has the time to score the seeds all the same.
  expect_early_end(clean.region({900, 500, 64, 64}), Method::ccoeff_normed, 100);
  EXPECT_TRUE(launches["window_sums"] == 0 || launches["box_sums"] != 0);
}

TEST_F(BoundsByCost, FineTextureInOnePatch) {
  const Pixels image = reference::copy_of(clean), fine = noise({300, 200}, Format::gray16, 24);
  reference::paste(fine, image, {1000, 600});
  const View pattern = fine.region({250, 20, 48, 48});
  const Matcher bounded{on, pattern, Method::ccoeff_normed};
  const Matcher exhaustive{on, pattern, Method::ccoeff_normed, {Engine::fft}};
  EXPECT_EQ(compare(bounded, exhaustive, image, find_options(0, 0.25, 0.9F)).size(), 1U);
  // Only a CPU's shapes take a census for so short a search, and then go on with the bounds.
  EXPECT_TRUE(launches["list_patches"] == 0 || launches["bound_coarsely"] == 2);
}

}  // namespace
}  // namespace clpix::test

// Prepared templates, several at once, scratch budgets and streaming from the host.
#include <algorithm>
#include <cstdlib>
#include <thread>

#include "call_counts.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

TemplateList assorted_templates(const Pixels& image) {
  TemplateList templates;
  templates.add(crop(image, {5, 9}, {16, 16}));
  templates.add(crop(image, {60, 20}, {3, 41}));
  templates.add(crop(image, {33, 40}, {16, 16}), reference::random_mask({16, 16}, 1));
  templates.add(crop(image, {70, 2}, {16, 16}));
  templates.add(crop(image, {21, 30}, {50, 7}));
  return templates;
}

TEST(Matcher, ServesFramesOfDifferentSizes) {
  for (const Format format : {Format::gray8, Format::bgr16, Format::gray32f}) {
    const TemplateList templates{noise({13, 11}, format, 2)};
    for (const Engine engine : exact_engines) {
      const Matcher matcher = templates.matcher(queue(), Method::ccoeff_normed, {engine});
      for (const Size size : {Size{100, 60}, Size{13, 11}, Size{300, 200}, Size{100, 60}}) {
        templates.maps(queue(), matcher, Method::ccoeff_normed, noise(size, format, size.width));
      }
    }
  }
}

TEST(Matcher, ServesFloatFramesOfDifferentMagnitudes) {
  const TemplateList templates{noise({9, 9}, Format::gray32f, 3)};
  for (const Engine engine : exact_engines) {
    const Matcher matcher = templates.matcher(queue(), Method::sqdiff, {engine});
    for (const double scale : {1.0, 1e6, 1e-6, 1.0}) {
      templates.maps(queue(), matcher, Method::sqdiff,
                     noise({50, 40}, Format::gray32f, 4, {0, scale}));
    }
  }
}

TEST(Matcher, KeepsItsOwnCopyOfTheTemplate) {
  const Pixels image = noise({80, 60}, Format::gray8, 5);
  const Guarded pattern{crop(image, {31, 17}, {10, 10})};
  const Guarded mask{reference::random_mask(pattern.size(), 6)};
  const Matcher matcher{queue(), Template{pattern, mask}, Method::sqdiff};
  pattern.write(Pixels{pattern.size(), Format::gray8});
  mask.write(Pixels{pattern.size(), Format::gray8});
  EXPECT_TRUE(same(matcher.find(queue(), Guarded{image}), {{0, 31, 17, 0}}));
}

TEST(Matcher, TemplatesOfDifferentSizesAndMasksTogether) {
  for (const Format format : {Format::gray8, Format::bgr16s, Format::gray32f}) {
    const Pixels image = noise({150, 90}, format, 7);
    const TemplateList templates = assorted_templates(image);
    for (const Method method : {Method::sqdiff, Method::ccoeff_normed}) {
      for (const Engine engine : {Engine::fft, Engine::direct, Engine::automatic}) {
        SCOPED_TRACE(name_of(engine));
        templates.maps(queue(), templates.matcher(queue(), method, {engine}), method, image);
      }
    }
  }
}

TEST(Matcher, ManyTemplatesEachFindThemselves) {
  const Pixels image = noise({300, 200}, Format::gray8, 8);
  TemplateList templates;
  std::vector<Match> expected;
  for (int i = 0; i < 40; ++i) {
    const Point at{i % 8 * 35, i / 8 * 40};
    templates.add(crop(image, at, {20, 20}));
    expected.push_back({expected.size(), at.x, at.y, 1});
  }
  for (const std::size_t budget : {std::size_t{0}, 4 * megabyte}) {
    const Matcher matcher =
        templates.matcher(queue(), Method::ccoeff_normed, {Engine::fft, budget});
    EXPECT_TRUE(same(matcher.find(queue(), Guarded{image}, find_options(40)), expected));
  }
}

TEST(Budget, IsKeptAndChangesNoResult) {
  const Pixels image = noise({1500, 1100}, Format::gray16, 9);
  const Pixels pattern = crop(image, {1201, 903}, {48, 40});
  const Pixels expected = check_match(queue(), {image, pattern}, {Engine::fft});
  for (const std::size_t budget : {2 * megabyte, 16 * megabyte}) {
    const Queue own = fresh_queue();
    const MatchCase job{image, pattern, Method::ccoeff_normed, {}, budget};
    EXPECT_TRUE(same(score_map(own, job, Engine::fft), expected));
    EXPECT_GT(own.runtime().scratch().peak_bytes, 0U);
    EXPECT_LE(own.runtime().scratch().peak_bytes, budget);
  }
}

TEST(Budget, IsKeptWhileSizesVary) {
  const Queue own = fresh_queue();
  const std::size_t budget = 600'000;
  const Pixels pixels = noise({260, 200}, Format::gray8, 12);
  for (int step = 0; step < 30; ++step) {
    const Pixels image = crop(pixels, {0, 0}, {260 - step * 37 % 130, 200 - step * 23 % 100});
    const MatchCase job{image, crop(image, {5, 5}, {12, 12}), Method::ccoeff_normed, {}, budget};
    score_map(own, job, Engine::fft);
  }
  EXPECT_LE(own.runtime().scratch().peak_bytes, budget);
}

TEST(Budget, IsKeptByFindOnTheDeviceAndFromTheHost) {
  const Pixels image = noise({2100, 1500}, Format::gray16, 10);
  const TemplateList templates{crop(image, {1999, 1400}, {32, 32})};
  const std::size_t budget = 4 * megabyte;
  for (const bool from_host : {false, true}) {
    const Queue own = fresh_queue();
    const Matcher matcher = templates.matcher(own, Method::sqdiff, {Engine::automatic, budget});
    EXPECT_TRUE(same(from_host ? matcher.find(own, image) : matcher.find(own, Guarded{image}),
                     {{0, 1999, 1400, 0}}));
    EXPECT_LE(own.runtime().scratch().peak_bytes, budget);
  }
}

TEST(Budget, TheOneThatTheErrorNamesIsEnough) {
  const Pixels image = noise({700, 700}, Format::gray8, 13);
  const TemplateList templates{crop(image, {2, 1}, {697, 697})};
  const auto find_with = [&](std::size_t budget) {
    return templates.matcher(queue(), Method::sqdiff, {Engine::fft, budget}).find(queue(), image);
  };
  std::string message;
  try {
    find_with(1000);
  } catch (const Error& error) {
    message = error.what();
  }
  EXPECT_TRUE(same(find_with(std::stoull(message.substr(message.rfind(' ')))), {{0, 2, 1, 0}}));
}

TEST(Streaming, TheNextBlockArrivesWhileOneIsScored) {
  RuntimeOptions options = runtime_options();
  options.tuning["zero_copy"] = 0;
  options.tuning["transfer_band_kib"] = 4;
  const Queue own = fresh_queue(options);
  const Pixels image = noise({600, 300}, Format::gray8, 14);
  const TemplateList templates{crop(image, {571, 260}, {20, 20})};
  const Matcher matcher = templates.matcher(own, Method::sqdiff, {Engine::fft, megabyte});
  const Pixels map{map_size(image.size(), {20, 20}), Format::gray32f};
  int blocks = 0;
  const long before = call_counts().uploaded_bytes;
  matcher.match(own, image, map, [&](double) { ++blocks; });
  ASSERT_GT(blocks, 2);
  // While the caller is held before the last block, that block's pixels must still arrive.
  const long after_two_calls = 2 * call_counts().uploaded_bytes - before;
  matcher.match(own, image, map, [&](double) {
    if (--blocks != 1) return;
    for (int tries = 0; tries < 2000 && call_counts().uploaded_bytes < after_two_calls; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
    EXPECT_EQ(call_counts().uploaded_bytes, after_two_calls);
  });
  EXPECT_TRUE(same(map, score_map(own, {image, crop(image, {571, 260}, {20, 20}), Method::sqdiff},
                                  Engine::fft)));
  EXPECT_TRUE(same(matcher.find(own, image), {{0, 571, 260, 0}}));
  EXPECT_THROW(matcher.find(own, image, {}, [](double) { throw std::logic_error("stop"); }),
               std::logic_error);
}

TEST(Budget, TooSmallIsAnErrorThatSaysSo) {
  const Pixels image = noise({200, 200}, Format::gray16, 11);
  const MatchCase job{image, crop(image, {0, 0}, {100, 100}), Method::sqdiff, {}, 100};
  EXPECT_TRUE(
      fails([&] { score_map(queue(), job, Engine::fft); }, "budget", ErrorKind::out_of_memory));
}

TEST(Streaming, GivesTheResultsOfAnImageOnTheDevice) {
  for (const Format format : {Format::gray16, Format::bgr8}) {
    const Pixels image = noise({501, 411}, format, 12);
    check_streaming(image, assorted_templates(image), Method::ccoeff_normed,
                    {Engine::fft, 2 * megabyte});
    check_streaming(image, TemplateList{crop(image, {9, 9}, {5, 4})}, Method::sqdiff,
                    {Engine::direct, megabyte});
  }
  const Pixels small = noise({9, 7}, Format::gray8, 13);
  check_streaming(small, TemplateList{small}, Method::ccorr, {});
}

TEST(Streaming, FloatTilesShareOneScale) {
  const Pixels image = noise({700, 900}, Format::gray32f, 14);
  const TemplateList templates{crop(image, {100, 100}, {12, 12})};
  reference::set_pixel(image, {690, 890}, 1000);
  reference::set_pixel(image, {350, 450}, not_a_number);
  check_streaming(image, templates, Method::ccoeff_normed, {Engine::automatic, 2 * megabyte});
}

TEST(Streaming, TileEdgesMakeNoPeaks) {
  const Pixels image = reference::smooth_scene({900, 800}, Format::gray16);
  check_streaming(image, TemplateList{crop(image, {400, 300}, {12, 12})}, Method::ccoeff_normed,
                  {Engine::automatic, megabyte});
}

// CTest runs this with PoCL's largest allocation cut to 256 MiB.
TEST(SmallDevice, HostImagesBeyondTheLargestAllocation) {
  const Pixels image{{11601, 11600}, Format::gray16};
  if (std::getenv("POCL_MEMORY_LIMIT") != nullptr &&
      runtime().device().platform == "Portable Computing Language") {
    ASSERT_GT(image.pitch() * image.height(), runtime().device().max_allocation);
  }
  const Pixels part = noise({3, 3}, Format::gray16, 16, {1, 60000});
  reference::paste(part, image, {11598, 11597});
  const Matcher matcher = TemplateList{part}.matcher(queue(), Method::sqdiff);
  EXPECT_TRUE(same(matcher.find(queue(), image), {{0, 11598, 11597, 0}}));

  add(queue(), image, 5, image);
  const MinMax limits = minmax(queue(), image);
  EXPECT_EQ(limits.min, 5);
  EXPECT_EQ(limits.max, reference::sample(image, limits.max_at));
  EXPECT_GE(limits.max_at.y, 11597);
}

TEST(Streaming, ReportsProgressAndCanBeCancelled) {
  const Pixels image = noise({1500, 1500}, Format::gray16, 15);
  const TemplateList templates{crop(image, {1400, 1450}, {20, 20})};
  const Matcher matcher =
      templates.matcher(queue(), Method::sqdiff, {Engine::automatic, 2 * megabyte});
  struct Cancelled {};
  EXPECT_THROW(matcher.find(queue(), image, {}, [](double) { throw Cancelled{}; }), Cancelled);

  for (const bool with_map : {false, true}) {
    std::vector<double> reports;
    const Progress note = [&](double done) { reports.push_back(done); };
    if (with_map) {
      const Pixels map{map_size(image.size(), {20, 20}), Format::gray32f};
      matcher.match(queue(), image, {map}, note);
    } else {
      EXPECT_TRUE(same(matcher.find(queue(), image, {}, note), {{0, 1400, 1450, 0}}));
    }
    ASSERT_GE(reports.size(), 3U);
    EXPECT_TRUE(std::is_sorted(reports.begin(), reports.end()));
    EXPECT_GE(reports.front(), 0);
    EXPECT_EQ(reports.back(), 1);
  }
}

}  // namespace
}  // namespace clpix::test

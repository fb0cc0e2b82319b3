// How much a match does: its launches, waits and memory, counted rather than timed.
#include <cstring>
#include <future>
#include <map>

#include "call_counts.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

using Trace = std::function<void(const std::string& kernel)>;

Queue traced_queue(const Trace& trace) {
  RuntimeOptions options = runtime_options();
  options.trace = [trace](const char* kernel, cl_event) { trace(kernel); };
  return fresh_queue(options);
}

/// Crops of about 8 by 8 pixels, each a pixel on from the last.
std::vector<Template> crops_of(const ImageView& image, int count, int sizes = 1) {
  std::vector<Template> crops;
  crops.reserve(count);
  for (int i = 0; i < count; ++i)
    crops.emplace_back(image.region({i % 60, i / 60, 8 - i % sizes, 8}));
  return crops;
}

void expect_each_found(const std::vector<Match>& hits, std::size_t count) {
  std::vector<Match> expected;
  for (std::size_t i = 0; i < count; ++i) {
    expected.push_back({i, static_cast<int>(i % 60), static_cast<int>(i / 60), 0});
  }
  EXPECT_TRUE(same(hits, expected));
}

FindOptions best_of_each() {
  FindOptions options;
  options.per_template = true;
  return options;
}

TEST(Work, AUnitOfFloatsIsUsedOnlyWhereItIsNeeded) {
  int passes = 0;
  const Queue on =
      traced_queue([&](const std::string& kernel) { passes += kernel == "score_float"; });
  const Pixels image = noise({600, 400}, Format::gray32f, 1);
  reference::set_pixel(image, {599, 399}, 1e20);
  const Matcher matcher{
      on, image.region({9, 7, 6, 6}), Method::sqdiff, {Engine::direct, 1'000'000}};
  int blocks = 0;
  matcher.match(on, image, {Pixels{{595, 395}, Format::gray32f}}, [&](double) { ++blocks; });
  EXPECT_GT(blocks, 8);
  EXPECT_LE(passes, blocks + 4);
}

TEST(Work, ManyTemplatesTakeNoLaunchOrWaitEach) {
  for (const Format format : {Format::gray8, Format::gray32f}) {
    const Guarded image{noise({70, 20}, format, 1)};
    for (const Engine engine : {Engine::automatic, Engine::fft, Engine::direct}) {
      const CallCounts before = call_counts();
      const Matcher matcher{
          queue(), crops_of(image, 600, engine == Engine::fft ? 1 : 4), Method::sqdiff, {engine}};
      expect_each_found(matcher.find(queue(), image, best_of_each()), 600);
      EXPECT_LT(call_counts().launches - before.launches, 150) << name_of(engine);
      EXPECT_LT(call_counts().reads - before.reads, 6) << name_of(engine);
    }
  }
}

TEST(Work, ThousandsOfFloatTemplatesKeepToASmallBudget) {
  const Pixels pixels = noise({68, 58}, Format::gray32f, 2);
  const Guarded image{pixels};
  const Queue own = fresh_queue();
  constexpr std::size_t budget = 128 * std::size_t{1024};
  const Matcher matcher{own, crops_of(image, 3000), Method::sqdiff, {Engine::automatic, budget}};
  const std::vector<Match> hits = matcher.find(own, image.region({0, 0, 9, 9}), find_options(4, 1));
  EXPECT_TRUE(same(hits, {{0, 0, 0, 0}, {1, 1, 0, 0}, {60, 0, 1, 0}, {61, 1, 1, 0}}));
  EXPECT_LE(own.runtime().scratch().peak_bytes, budget);
}

TEST(Work, EachTemplateAloneOnAHostImageIsReadInBatches) {
  const Pixels pixels = noise({70, 60}, Format::gray8, 3);
  const Guarded image{pixels};
  const Matcher matcher{queue(), crops_of(image, 3000), Method::sqdiff};
  const CallCounts before = call_counts();
  expect_each_found(matcher.find(queue(), pixels, best_of_each()), 3000);
  EXPECT_LT(call_counts().reads - before.reads, 100);
}

TEST(Work, TemplatesOfVeryDifferentSizesTogether) {
  const Pixels image = noise({232, 232}, Format::gray8, 4);
  TemplateList templates{crop(image, {50, 60}, {4, 4})};
  templates.add(crop(image, {1, 2}, {230, 230}));
  for (const Engine engine : {Engine::automatic, Engine::fft, Engine::direct}) {
    check_find(queue(), image, templates, Method::ccoeff_normed,
               {find_options(2, 0), find_options(0, 0.25, 0.6F)}, {engine});
  }
}

TEST(Work, ASearchForMoreHitsDoesNotScoreAgain) {
  std::map<std::string, int> launches;
  const Queue own = traced_queue([&](const std::string& kernel) { ++launches[kernel]; });
  const Guarded image{noise({320, 240}, Format::gray8, 5)};
  const Matcher matcher{own, image.region({9, 9, 64, 64}), Method::ccoeff_normed, {Engine::fft}};
  EXPECT_LT(matcher.find(own, image, find_options(20, 0)).size(), 20U);
  EXPECT_GT(launches["find_best"], 1);
  EXPECT_EQ(launches["score"] + launches["score_usual"] + launches["box_scores"], 1);
}

TEST(Work, ANonsenseCountFromTheDeviceIsAnError) {
  struct LastBuffer : CallWatcher {
    void passing(const void* argument, std::size_t bytes) override {
      if (bytes == sizeof(cl_mem)) std::memcpy(&buffer, argument, bytes);
    }
    cl_mem buffer = nullptr;
  } last;
  cl_command_queue raw = nullptr;
  const Queue own = traced_queue([&](const std::string& kernel) {
    const cl_uint count = 0x7fffffff;
    if (kernel != "find_gather") return;
    clEnqueueFillBuffer(raw, last.buffer, &count, sizeof count, 0, sizeof count, 0, nullptr,
                        nullptr);
  });
  raw = own.get();
  const Pixels image = noise({50, 40}, Format::gray8, 6);
  const Matcher matcher = TemplateList{crop(image, {1, 2}, {5, 5})}.matcher(own, Method::sqdiff);
  watch_calls(&last);
  EXPECT_TRUE(fails([&] { matcher.find(own, image, find_options(5)); }, "cannot be right",
                    ErrorKind::opencl));
  watch_calls(nullptr);
}

TEST(Work, ThreadsWhoseSizeIsPreparedDoNotWaitForAnother) {
  std::promise<void> preparing, served;
  std::atomic<bool> hold{false};
  const Queue own = traced_queue([&](const std::string& kernel) {
    if (kernel != "ntt_load" || !hold.exchange(false)) return;
    preparing.set_value();
    EXPECT_EQ(served.get_future().wait_for(std::chrono::seconds{60}), std::future_status::ready);
  });
  const Guarded image{noise({600, 200}, Format::gray8, 7)};
  const ImageView small = image.region({0, 0, 30, 30});
  const Matcher matcher{own, image.region({3, 4, 20, 20}), Method::sqdiff, {Engine::fft}};
  const std::vector<Match> crop{{0, 3, 4, 0}};
  EXPECT_TRUE(same(matcher.find(own, small), crop));
  hold = true;
  auto other =
      std::async(std::launch::async, [&] { return matcher.find(Queue{own.runtime()}, image); });
  preparing.get_future().wait();
  EXPECT_TRUE(same(matcher.find(own, small), crop));
  served.set_value();
  EXPECT_TRUE(same(other.get(), crop));
}

}  // namespace
}  // namespace clpix::test

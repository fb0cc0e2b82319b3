// clFFT is wrong on some drivers, so the engine must be right or say that it cannot be.
#ifdef CLPIX_TEST_WITH_CLFFT
#include <clFFT.h>
#endif

#include <algorithm>
#include <cmath>

#include "support/matching.hpp"

namespace clpix::test {
namespace {

void expect_close(const Pixels& map, const Pixels& exact) {
  double largest = 0;
  double worst = 0;
  for (const Point at : reference::sample_positions(map.size(), reference::area(map.size()))) {
    const double wanted = reference::sample(exact, at);
    const double got = reference::sample(map, at);
    ASSERT_EQ(std::isnan(got), std::isnan(wanted)) << reference::describe(at);
    if (std::isnan(wanted)) continue;
    largest = std::max(largest, std::abs(wanted));
    worst = std::max(worst, std::abs(got - wanted));
  }
  EXPECT_LE(worst, 1e-3 * largest);
}

void right_or_refused(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    const std::string message = error.what();
    EXPECT_NE(message.find("clFFT"), std::string::npos) << message;
#ifdef CLPIX_TEST_WITH_CLFFT
    EXPECT_NE(message.find(runtime().device().name), std::string::npos) << message;
    EXPECT_FALSE(clfft_is_known_good()) << message;
#endif
  }
}

// All cases have one size, since planning takes seconds.
constexpr Size image_size{60, 50};
constexpr Size part_size{12, 9};

TEST(Clfft, IsCloseToTheExactEngines) {
  for (const Format format : {Format::gray8, Format::gray16, Format::bgr16s, Format::gray32f}) {
    const Pixels image = noise(image_size, format, 1);
    const Pixels pattern = crop(image, {30, 20}, part_size);
    if (reference::is_float(format)) reference::set_pixel(image, {3, 3}, not_a_number);
    for (const Method method : all_methods) {
      for (const Pixels& mask : {Pixels{}, reference::random_mask(part_size, 2)}) {
        const MatchCase job{image, pattern, method, mask};
        SCOPED_TRACE(label(job));
        right_or_refused([&] {
          expect_close(score_map(queue(), job, Engine::clfft),
                       score_map(queue(), job, Engine::fft));
        });
        ASSERT_FALSE(HasFailure());
      }
    }
  }
}

TEST(Clfft, FindsACropOnTheDeviceAndFromTheHost) {
  const Pixels image = noise(image_size, Format::gray8, 3);
  const TemplateList templates{crop(image, {41, 7}, part_size)};
  right_or_refused([&] {
    const Matcher matcher = templates.matcher(queue(), Method::ccoeff_normed, {Engine::clfft});
    for (const Match& hit :
         {matcher.find(queue(), Guarded{image}).at(0), matcher.find(queue(), image).at(0)}) {
      EXPECT_EQ((Point{hit.x, hit.y}), (Point{41, 7}));
      EXPECT_NEAR(hit.score, 1, 1e-3);
    }
  });
}

TEST(Clfft, TwoQueuesOfOneRuntimeDoNotSpoilEachOther) {
  const std::array queues{Queue{runtime()}, Queue{runtime()}};
  std::vector<Guarded> images, maps;
  for (int i = 0; i < 2; ++i) images.emplace_back(noise({240, 240}, Format::gray8, 6 + i));
  while (maps.size() < 40) maps.emplace_back(Size{225, 225}, Format::gray32f);
  right_or_refused([&] {
    const auto enqueue = [&](std::size_t i) {
      const Guarded& image = images.at(i % 2);
      match_template(queues.at(i % 2), image, image.region({9, 9, 16, 16}), maps[i],
                     Method::ccoeff_normed, {Engine::clfft});
      clFlush(queues.at(i % 2).get());
    };
    for (std::size_t i = 0; i < maps.size(); ++i) {
      enqueue(i);
      if (i < 2) queues.at(i).finish();  // These two run alone.
    }
    for (const Queue& on : queues) on.finish();
    for (std::size_t i = 2; i < maps.size(); ++i)
      EXPECT_TRUE(same(maps[i].read(), maps[i % 2].read()));
  });
}

#ifdef CLPIX_TEST_WITH_CLFFT
TEST(Clfft, LeavesTheApplicationsOwnPlansAlone) {
  clfftSetupData setup{};
  clfftInitSetupData(&setup);
  ASSERT_EQ(clfftSetup(&setup), CLFFT_SUCCESS);
  clfftPlanHandle plan = 0;
  std::size_t length = 48;
  ASSERT_EQ(clfftCreateDefaultPlan(&plan, runtime().context(), CLFFT_1D, &length), CLFFT_SUCCESS);

  const Pixels image = noise(image_size, Format::gray8, 4);
  right_or_refused([&] {
    score_map(fresh_queue(), {image, crop(image, {1, 2}, part_size)}, Engine::clfft);
  });

  length = 0;
  EXPECT_EQ(clfftGetPlanLength(plan, CLFFT_1D, &length), CLFFT_SUCCESS);
  EXPECT_EQ(length, 48U);
  EXPECT_EQ(clfftDestroyPlan(&plan), CLFFT_SUCCESS);
}

void outlive_a_teardown() {
  const Pixels image = noise(image_size, Format::gray8, 5);
  const MatchCase job{image, crop(image, {1, 2}, part_size)};
  std::vector<clfftPlanHandle> plans(3);
  {
    const Queue idle = fresh_queue(), busy = fresh_queue();
    for (const Queue& on : {idle, busy})
      right_or_refused([&] { score_map(on, job, Engine::clfft); });
    clfftTeardown();
    // These plans get the numbers that a runtime's had.
    const std::size_t length = 48;
    for (clfftPlanHandle& plan : plans) {
      ASSERT_EQ(clfftCreateDefaultPlan(&plan, runtime().context(), CLFFT_1D, &length),
                CLFFT_SUCCESS);
    }
    right_or_refused([&] {
      expect_close(score_map(busy, job, Engine::clfft), score_map(busy, job, Engine::fft));
    });
  }
  for (clfftPlanHandle& plan : plans) EXPECT_EQ(clfftDestroyPlan(&plan), CLFFT_SUCCESS);
}

// In a process of its own, because clFFT does not survive a second teardown after this one.
TEST(Clfft, SurvivesTheApplicationsTeardown) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  EXPECT_EXIT((outlive_a_teardown(), std::_Exit(HasFailure() ? 1 : 0)), testing::ExitedWithCode(0),
              "");
}
#endif

}  // namespace
}  // namespace clpix::test

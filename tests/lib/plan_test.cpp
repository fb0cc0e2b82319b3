// The planner and the prime fields, which need no device.
#include "match/plan.hpp"

#include <gtest/gtest.h>

#include <random>

#include "match/primes.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

DeviceInfo firepro() {
  DeviceInfo device;
  device.kind = DeviceKind::discrete_gpu;
  device.compute_units = 44;
  device.max_group_size = 256;
  device.local_memory = 32 * kib;
  device.max_allocation = 1024 * mib;
  return device;
}

Plan plan_for(Size image, Size pattern, Format format, std::size_t budget, bool gpu = true) {
  const std::vector<PatternShape> shapes{{pattern, area(pattern)}};
  const Problem problem{{format, Method::sqdiff}, shapes, image, Engine::automatic, budget};
  return make_plan(problem, firepro(), choose_settings(firepro(), {}, {{"gpu_shapes", gpu}}));
}

int product_digits(Format format, Method method, Size size) {
  return list_sums({format, method}, {size, area(size)}, Engine::fft).back().planes.digits;
}

TEST(Primes, AreDistinctPrimesWithRootsOfTheLongestTransform) {
  for (const std::uint32_t p : primes) {
    for (std::uint32_t divisor = 2; divisor * divisor <= p; ++divisor) ASSERT_NE(p % divisor, 0U);
    EXPECT_LT(p, 1U << 30);
    EXPECT_EQ(field_of(p).inverse * p, 1U);
    const std::vector<Factor> roots = twiddle_table(p, false), inverses = twiddle_table(p, true);
    for (std::size_t block = 0; block < 2048; ++block) {
      const std::uint64_t left = roots[2 * block].value, right = roots[2 * block + 1].value;
      ASSERT_EQ(left * left % p, roots[block].value);
      ASSERT_EQ(right * right % p, p - roots[block].value);
      ASSERT_EQ(left * inverses[2 * block].value % p, 1U);
    }
  }
  EXPECT_TRUE(primes[0] > primes[1] && primes[1] > primes[2]);
}

TEST(Primes, AsFewAsTheRangeNeeds) {
  EXPECT_EQ(product_digits(Format::gray8, Method::ccoeff_normed, {128, 128}), 1);
  EXPECT_EQ(product_digits(Format::gray8, Method::sqdiff, {32766, 1}), 1);
  EXPECT_EQ(product_digits(Format::gray8, Method::sqdiff, {32767, 1}), 2);
  EXPECT_EQ(product_digits(Format::gray16, Method::sqdiff, {4000, 4000}), 2);
  EXPECT_EQ(product_digits(Format::gray16, Method::ccorr, {20000, 20000}), 3);
  EXPECT_EQ(product_digits(Format::gray32f, Method::ccorr, {3, 3}), 3);
}

TEST(Plan, TinyTemplatesGoDirectAndLargeOnesThroughOneTile) {
  constexpr std::size_t budget = 2'000'000'000;
  EXPECT_EQ(plan_for({8000, 8000}, {3, 3}, Format::gray8, budget).engine, Engine::direct);
  const Plan large = plan_for({8000, 8000}, {4000, 4000}, Format::gray16, budget);
  EXPECT_EQ(large.engine, Engine::fft);
  EXPECT_EQ(large.block, (Size{4001, 4001}));
  EXPECT_EQ(large.piece, (Size{4000, 4000}));
}

TEST(Plan, RandomProblemsFitTheirTilesBuffersAndBudgets) {
  std::mt19937 random(7);
  const auto up_to = [&](int most) {
    return 1 + static_cast<int>(random() % std::min(most, 2 << random() % 17));
  };
  for (int round = 0; round < 2000; ++round) {
    const Size image{up_to(100'000), up_to(100'000)};
    const Size pattern{up_to(std::min(image.width, 12'000)), up_to(std::min(image.height, 12'000))};
    const std::size_t budget = 4 * mib << random() % 10;
    SCOPED_TRACE(to_string(pattern) + " in " + to_string(image) + ", " + std::to_string(budget));
    Plan plan;
    try {
      plan = plan_for(image, pattern, Format::gray16, budget, round % 2 == 0);
    } catch (const Error& error) {
      ASSERT_EQ(error.kind(), ErrorKind::out_of_memory);
      ASSERT_LT(budget, 64 * mib) << error.what();
      continue;
    }
    const Workspace& w = plan.workspace;
    ASSERT_LE(w.tile + w.spectra + w.planes + w.columns + w.bands + w.terms + w.weights, budget);
    ASSERT_LE(std::max({w.spectra, w.planes, w.columns, w.terms}), firepro().max_allocation);
    if (plan.engine != Engine::fft) continue;
    ASSERT_LE(plan.step.width + plan.piece.width - 1, 1 << plan.log_width);
    ASSERT_LE(plan.step.height + plan.piece.height - 1, 1 << plan.log_height);
  }
}

TEST(Plan, BlocksCoverTheMapOnce) {
  std::size_t covered = 0;
  for (const Rect block : list_blocks({101, 37}, {16, 9}, false)) {
    EXPECT_TRUE(block.x + block.width <= 101 && block.y + block.height <= 37);
    covered += area({block.width, block.height});
  }
  EXPECT_EQ(covered, area({101, 37}));
}

}  // namespace
}  // namespace clpix::detail

// The planner and the prime fields, which need no device.
#include "match/plan/plan.hpp"

#include <gtest/gtest.h>

#include <random>

#include "match/engines/direct_engine.hpp"
#include "match/engines/fft_engine.hpp"
#include "match/run/job_list.hpp"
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

Problem problem_of(Size image, const std::vector<Size>& patterns, Format format,
                   std::size_t budget = 2'000'000'000) {
  JobRuns runs;
  for (const Size size : patterns)
    append_job(runs, make_job(0, {}, size), false, static_cast<int>(runs.size()));
  return {
      {format, Method::sqdiff}, std::make_shared<JobRuns>(runs), image, Engine::automatic, budget};
}

Plan plan_for(const Problem& problem, bool gpu = true) {
  return make_plan(problem, firepro(), choose_settings(firepro(), {}, {{"gpu_shapes", gpu}}));
}

const FftEnginePlan& fft_plan(const Plan& plan) {
  return dynamic_cast<const FftEnginePlan&>(*plan.passes.at(0).engine_plan);
}

int product_digits(Format format, Method method, Size size) {
  return list_sums({format, method}, {size, area(size)}, Engine::fft).back().planes.digits;
}

TEST(Primes, AreDistinctPrimesWithRootsOfTheLongestTransform) {
  for (const std::uint32_t p : primes) {
    for (std::uint32_t divisor = 2; divisor * divisor <= p; ++divisor) ASSERT_NE(p % divisor, 0U);
    EXPECT_LT(p, 1U << 30);
    EXPECT_EQ(prime_field(p).inverse * p, 1U);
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

TEST(Primes, WeightedProductsAreSplitOnlyWhereTheirTermsAreTooLarge) {
  const auto digits_of_parts = [](Format format, Method method, Size size) {
    std::vector<int> digits;
    for (const Sum& sum :
         list_sums({format, method}, {size, area(size), true, true}, Engine::fft)) {
      if (sum.image_term == TERM_VALUE && kind_of(sum.template_term) == TERM_VALUE)
        digits.push_back(sum.planes.digits);
    }
    return digits;
  };
  EXPECT_EQ(digits_of_parts(Format::gray8, Method::ccorr, {4096, 4096}), std::vector{2});
  EXPECT_EQ(digits_of_parts(Format::gray16, Method::sqdiff, {64, 64}), std::vector{2});
  EXPECT_EQ(digits_of_parts(Format::gray16, Method::sqdiff, {128, 128}), std::vector{3});
  EXPECT_EQ(digits_of_parts(Format::gray16, Method::ccorr, {32, 32}), (std::vector{2, 1}));
  EXPECT_EQ(digits_of_parts(Format::gray32f, Method::ccorr, {32, 32}), (std::vector{3, 2}));
}

TEST(Plan, WeightedTemplatesLeaveTheOthersTheirEngine) {
  Problem problem = problem_of({1920, 1080}, {}, Format::gray8);
  JobRuns runs;
  Job job = make_job(0, {}, {8, 8});
  append_job(runs, job, false, 0);
  set_largest_weight(job, 1);
  append_job(runs, job, true, 1);
  problem.runs = std::make_shared<JobRuns>(runs);
  for (const Engine engine : {Engine::automatic, Engine::fused}) {
    problem.engine = engine;
    const Plan plan = plan_for(problem);
    ASSERT_EQ(plan.passes.size(), 2U);
    EXPECT_EQ(plan.passes[0].engine_plan->engine, Engine::fused);
    EXPECT_NE(plan.passes[1].engine_plan->engine, Engine::fused);
  }
}

TEST(Plan, TinyTemplatesGoDirectAndLargeOnesThroughOneTile) {
  EXPECT_EQ(
      plan_for(problem_of({8000, 8000}, {{3, 3}}, Format::gray16)).passes.at(0).engine_plan->engine,
      Engine::direct);
  const Plan large = plan_for(problem_of({8000, 8000}, {{4000, 4000}}, Format::gray16));
  EXPECT_EQ(fft_plan(large).blocking.block, (Size{4001, 4001}));
  EXPECT_EQ(fft_plan(large).tiling.piece, (Size{4000, 4000}));
}

// Each is an H100's faster engine by a fifth or more.
TEST(Plan, MatrixProductsYieldToTransformsOnlyOnLargeImages) {
  DeviceInfo device = firepro();
  device.compute_units = 132;
  Settings settings = choose_settings(device, {}, {});
  settings.products = PRODUCTS_MATRIX;
  const auto engine_for = [&](Size image, int side) {
    Problem problem = problem_of(image, {{side, side}}, Format::gray8);
    problem.samples = {Format::gray8, Method::ccoeff_normed};
    return make_plan(problem, device, settings).passes.at(0).engine_plan->engine;
  };
  EXPECT_EQ(engine_for({1920, 1080}, 64), Engine::fused);
  EXPECT_EQ(engine_for({8000, 8000}, 28), Engine::fused);
  EXPECT_EQ(engine_for({8000, 8000}, 65), Engine::fft);
}

TEST(Plan, TemplatesTogetherNeverCostMuchMoreThanApart) {
  std::mt19937 random(3);
  for (int round = 0; round < 60; ++round) {
    const Size image{632 + static_cast<int>(random() % 2000), 632};
    std::vector<Size> sizes{{4, 4}, {630, 630}};
    for (int more = round % 4; more > 0; --more) {
      sizes.push_back({1 + static_cast<int>(random() % 600), 1 + static_cast<int>(random() % 600)});
    }
    const auto estimate = [&](const std::vector<Size>& patterns) {
      Problem problem = problem_of(image, patterns, round % 5 == 0 ? Format::bgr8 : Format::gray16);
      problem.engine = std::array{Engine::automatic, Engine::fft, Engine::direct}.at(round % 3);
      problem.goal = Goal::search;
      return plan_for(problem, round % 2 == 0).nanoseconds;
    };
    double apart = 0;
    for (const Size size : sizes) apart += estimate({size});
    EXPECT_LE(estimate(sizes), 1.001 * apart) << "round " << round;
  }
}

TEST(Plan, TemplatesOfOneSizeGoInBatches) {
  Problem problem = problem_of({300, 200}, {}, Format::gray32f);
  JobRuns runs;
  for (int i = 0; i < 500; ++i) append_job(runs, make_job(i, {}, {20, 20}), false, 0);
  problem.runs = std::make_shared<JobRuns>(runs);
  problem.goal = Goal::search;
  for (const Engine engine : {Engine::fft, Engine::direct}) {
    problem.engine = engine;
    EXPECT_LE(plan_for(problem).passes.at(0).batches.size(), 10U);
  }
}

TEST(Plan, NoLaunchOfTheDirectEngineIsLongEnoughToTripAWatchdog) {
  for (const int side : {3, 40, 96, 700, 4000}) {
    Problem problem = problem_of({8000, 8000}, {{side, side}}, Format::gray8);
    problem.engine = Engine::direct;
    const Plan plan = plan_for(problem);
    const auto& engine_plan = dynamic_cast<const DirectEnginePlan&>(*plan.passes.at(0).engine_plan);
    EXPECT_LE(
        area(engine_plan.blocking.block) * area(engine_plan.piece) * engine_plan.blocking.jobs,
        12'000'000'000U)
        << side;
  }
}

TEST(Plan, IsKeptForTheSameProblem) {
  PlanCache cache;
  const auto kept_for = [&](Size image) {
    return cache.plan_for(problem_of(image, {{9, 9}}, Format::gray8), firepro(), {});
  };
  const auto first = kept_for({100, 100});
  EXPECT_NE(kept_for({100, 101}), first);
  EXPECT_EQ(kept_for({100, 100}), first);
}

TEST(Plan, OverhangingWindowsWrapRoundOneTile) {
  Problem problem = problem_of({1024, 1024}, {{1024, 1024}}, Format::gray16);
  problem.goal = Goal::search;
  problem.min_cover = 0.1;
  problem.samples.has_holes = problem.samples.partial = true;
  EXPECT_EQ(fft_plan(plan_for(problem)).tiling.tile(), (Size{2048, 2048}));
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
      plan = plan_for(problem_of(image, {pattern}, Format::gray16, budget), round % 2 == 0);
    } catch (const Error& error) {
      ASSERT_EQ(error.kind(), ErrorKind::out_of_memory);
      ASSERT_LT(budget, 64 * mib) << error.what();
      continue;
    }
    const EnginePlan& engine_plan = *plan.passes.at(0).engine_plan;
    ASSERT_LE(engine_plan.memory.scratch, budget);
    ASSERT_LE(engine_plan.memory.largest_buffer, firepro().max_allocation);
    if (engine_plan.engine != Engine::fft) continue;
    const FftEnginePlan& fft = fft_plan(plan);
    ASSERT_LE(fft.tile_bytes + fft.spectra_bytes + fft.planes_bytes + fft.boxes.columns_bytes +
                  fft.boxes.bands_bytes,
              budget);
    ASSERT_LE(fft.tiling.step.width + fft.tiling.piece.width - 1, fft.tiling.tile().width);
    ASSERT_LE(fft.tiling.step.height + fft.tiling.piece.height - 1, fft.tiling.tile().height);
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

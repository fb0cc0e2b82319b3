// The two exact engines and brute force agree, on random cases and at the edges of the arithmetic.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "call_counts.hpp"
#include "shared/transform.h"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

Pixels random_picture(Random& random, Size size, Format format) {
  const std::uint64_t seed = random.next();
  const auto [low, high] = reference::limits_of(format);
  const double narrow = reference::is_float(format) ? 0.01 : 3;
  switch (random.between(0, 4)) {
    case 0: return extremes(size, format, seed);
    case 1: return noise(size, format, seed, {high - narrow, high});
    case 2: return noise(size, format, seed, {low, low + narrow});
    default: return noise(size, format, seed);
  }
}

MatchCase random_case(std::uint64_t seed) {
  Random random{seed};
  const Format format = random.pick(channel_formats());
  const int reach = random.pick(std::array{4, 12, 40});
  const Size part{random.between(1, reach), random.between(1, reach)};
  const int room = random.pick(std::array{3, 40, 40, 260});
  const Size positions{random.between(1, room), random.between(1, room)};

  MatchCase job;
  job.image = random_picture(
      random, {part.width + positions.width - 1, part.height + positions.height - 1}, format);
  job.pattern = random.one_in(2) ? crop(job.image, random.point_in(positions), part)
                                 : random_picture(random, part, format);
  job.method = random.pick(all_methods);
  if (random.one_in(3)) job.mask = reference::random_mask(part, random.next());
  job.budget = random.pick(std::array{0, 0, 4, 16}) * megabyte;
  job.placing = random.pick(all_placings());
  if (reference::is_float(format) && random.one_in(3)) {
    job.pattern = random_picture(random, part, format);
    reference::set_sample(job.image, random.point_in(job.image.size()), 0, not_a_number);
  }
  return job;
}

/// --gtest_random_seed=N gives other cases.
std::uint64_t first_seed() {
  return std::uint64_t{1000} * testing::GTEST_FLAG(random_seed);
}

TEST(MatchProperty, RandomSizesTypesMasksAndBudgets) {
  for (std::uint64_t seed = first_seed(); seed < first_seed() + 200; ++seed) {
    check_match(queue(), random_case(seed));
    ASSERT_FALSE(HasFailure()) << "seed " << seed;
  }
}

TEST(MatchProperty, RandomTemplatesTogetherOnTheDeviceAndStreamed) {
  for (std::uint64_t seed = first_seed(); seed < first_seed() + 10; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random{seed};
    const Format format = random.pick(channel_formats());
    const Size size{random.between(1, 300), random.between(1, 300)};
    const Pixels image = random_picture(random, size, format);
    TemplateList templates;
    for (int left = random.between(1, 3); left > 0; --left) {
      const int reach = random.pick(std::array{6, 40, 400});
      const Size part{random.between(1, std::min(reach, size.width)),
                      random.between(1, std::min(reach, size.height))};
      const Pixels pattern = crop(image, random.point_in(map_size(size, part)), part);
      templates.add(pattern, random.one_in(3) ? reference::random_mask(part, seed) : Pixels{});
    }
    const Method method = random.pick(all_methods);
    const MatchOptions options{random.one_in(2) ? Engine::fft : Engine::automatic,
                               random.pick(std::array{2, 3, 8}) * megabyte};
    check_find(queue(), image, templates, method,
               {find_options(1), find_options(random.between(2, 50), random.unit())}, options);
    check_streaming(image, templates, method, options);
    ASSERT_FALSE(HasFailure());
  }
}

/// Notes the sides of the tiles that the fft engine transforms.
class TileSides : CallWatcher {
 public:
  TileSides() { watch_calls(this); }
  TileSides(const TileSides&) = delete;
  TileSides& operator=(const TileSides&) = delete;
  ~TileSides() override { watch_calls(nullptr); }

  std::set<int> widths, heights, middle_levels;

 private:
  void passing(const void* argument, std::size_t bytes) override {
    if (bytes == sizeof tiles_) std::memcpy(&tiles_, argument, bytes);
  }
  void launching(cl_kernel kernel) override {
    std::array<char, 64> name{};
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
    if (name.data() != std::string("ntt_middle")) return;
    widths.insert(1 << tiles_.log_width);
    heights.insert(1 << tiles_.log_height);
    middle_levels.insert(tiles_.middle_levels);
  }

  detail::Tiles tiles_{};
};

void check_every_transform_length(const std::vector<Engine>& engines) {
  const TileSides seen;
  for (int length = 32; length <= 16384; length *= 2) {
    // A template of just over half the image makes one tile of this length the cheapest plan.
    for (const Size size : {Size{length, 9}, Size{9, length}}) {
      const Pixels image = noise(size, Format::gray8, length);
      const Size part{size.width / 2 + 1, size.height / 2 + 1};
      check_match(queue(), {image, crop(image, {3, 2}, part), Method::ccorr}, engines);
    }
  }
  // The GPU's shapes have no tile narrower than 256.
  const int narrowest = *seen.widths.begin();
  EXPECT_TRUE(narrowest == 32 || narrowest == 256);
  for (int length = 32; length <= 1 << detail::LONGEST_TRANSFORM_LOG2; length *= 2) {
    EXPECT_EQ(seen.widths.count(length), length >= narrowest ? 1U : 0U) << length;
    EXPECT_EQ(seen.heights.count(length), 1U) << length;
  }
}

TEST(MatchProperty, EveryTransformLengthOnEachAxis) {
  check_every_transform_length({Engine::fft});
}

TEST(MatchProperty, DirectAgreesOnLongThinTemplates) {
  check_every_transform_length({Engine::fft, Engine::direct});
}

TEST(MatchProperty, ColumnLevelsInTheMiddlePass) {
  const TileSides seen;
  for (const Size size : {Size{4096, 512}, Size{1024, 1024}, Size{1024, 2048}}) {
    const Pixels image = noise(size, Format::gray8, size.height);
    const Size part{size.width / 2 + 1, size.height / 2 + 1};
    check_match(queue(), {image, crop(image, {3, 2}, part), Method::ccorr}, {Engine::fft});
  }
  EXPECT_EQ(seen.middle_levels, (std::set{1, 2, 3}));
}

// On a GPU they start afresh along each row, and from bands of rows where the window is tall.
TEST(MatchProperty, WindowSumsAcrossGroupsAndBands) {
  const std::array<std::pair<Size, Size>, 5> sizes{{{{1, 2}, {1500, 10}},
                                                    {{33, 1}, {1500, 9}},
                                                    {{258, 3}, {1600, 3}},
                                                    {{2, 161}, {5, 310}},
                                                    {{3, 1030}, {4, 1300}}}};
  for (const Format format : {Format::gray8, Format::gray16s, Format::bgr8, Format::gray32f}) {
    for (const auto& [part, size] : sizes) {
      const Pixels image = noise(size, format, part.width);
      check_match(queue(), {image, crop(image, {1, 0}, part)}, {Engine::fft, Engine::direct});
    }
  }
}

TEST(MatchProperty, TemplatesWhoseSpectraAreNeverStored) {
  const Pixels image = noise({250, 60}, Format::bgr16, 5);
  TemplateList templates;
  for (int i = 0; i < 24; ++i) templates.add(crop(image, {3 * i, i}, {130, 33}));
  struct : CallWatcher {
    void passing(const void* argument, std::size_t bytes) override {
      const detail::Factors swapped{1, 0, 0};
      saw_swap |= bytes == sizeof swapped && std::memcmp(argument, &swapped, bytes) == 0;
    }
    bool saw_swap = false;
  } watcher;
  // The budget is too small to keep them all.
  const Matcher matcher = templates.matcher(queue(), Method::ccoeff, {Engine::fft, 4 * megabyte});
  watch_calls(&watcher);
  templates.maps(queue(), matcher, Method::ccoeff, image);
  watch_calls(nullptr);
  EXPECT_TRUE(watcher.saw_swap);
}

TEST(MatchProperty, TemplatesLargerThanTheBudgetAreTakenInPieces) {
  for (const Format format : {Format::gray16, Format::bgr8, Format::gray32f}) {
    const Pixels image = noise({700, 650}, format, 3);
    MatchCase job{image, crop(image, {31, 17}, {601, 555}), Method::ccoeff_normed};
    if (format == Format::bgr8) job.mask = reference::random_mask(job.pattern.size(), 4);
    const Pixels whole = check_match(queue(), job, {Engine::fft});
    job.budget = 2 * megabyte;
    const TileSides seen;
    EXPECT_TRUE(same(score_map(queue(), job, Engine::fft), whole)) << label(job);
    EXPECT_TRUE(*seen.widths.rbegin() < 601 || *seen.heights.rbegin() < 555) << label(job);
  }
}

/// The windows that give the largest and the smallest sums, however an engine centres the data:
/// all low, all high, and a mixture beside its negative.
void check_extreme_sums(Size part, Format format, reference::Limits limits) {
  const Pixels low = flat(part, format, limits.low);
  const Pixels high = flat(part, format, limits.high);
  const Pixels mixed = flat(part, format, limits.low);
  const Pixels negative = flat(part, format, limits.high);
  const Rect half{0, 0, (part.width + 1) / 2, part.height};
  reference::fill(mixed.region(half), limits.high);
  reference::fill(negative.region(half), limits.low);

  const std::vector<Pixels> windows{low, high, mixed, negative};
  const Pixels image{{part.width, 4 * part.height}, format};
  std::vector<Point> corners;
  for (const Pixels& window : windows) {
    corners.push_back({0, static_cast<int>(corners.size()) * part.height});
    reference::paste(window, image, corners.back());
  }
  for (const Pixels& pattern : {low, high, mixed}) {
    for (const Method method : {Method::sqdiff, Method::ccoeff}) {
      const MatchCase job{image, pattern, method};
      const Pixels map = check_match(queue(), job);
      ASSERT_EQ(reference::BruteForce(image, pattern, method).check(map, corners), "")
          << label(job);
    }
  }
}

// Primes lie a little under 2^30, and the direct engine has 32-bit partial sums. Products of 8-bit
// samples outgrow them between 2^13 and 2^17 samples, just under or over a power of two.
TEST(MatchProperty, EightBitSumsThatNeedASecondPrime) {
  for (const int width : {256, 512, 1024, 2048}) {
    for (const int height : {29, 30, 31, 32, 33}) {
      check_extreme_sums({width, height}, Format::gray8, {0, 255});
      ASSERT_FALSE(HasFailure());
    }
  }
  for (const int height : {10, 11, 21, 22})
    check_extreme_sums({512, height}, Format::bgr8, {0, 255});
}

TEST(MatchProperty, SixteenBitSumsThatNeedASecondPrime) {
  for (const Format format : {Format::gray16, Format::gray16s}) {
    const reference::Limits limits = reference::limits_of(format);
    for (const int width : {1, 2, 3, 5, 300}) check_extreme_sums({width, 1}, format, limits);
    // An engine may count primes from the values that it meets, not from their type.
    for (const double span : {511, 1023, 1983, 2047, 2048, 3967, 4095, 4096, 8191}) {
      check_extreme_sums({32, 16}, format, {limits.high - span, limits.high});
      ASSERT_FALSE(HasFailure()) << "span " << span;
    }
  }
}

TEST(MatchProperty, FloatSumsThatNeedAThirdPrime) {
  const double largest = std::nextafter(1.0F, 0.0F);
  for (const int width : {16, 32, 64, 128, 256}) {
    for (const int height : {27, 30, 32, 33}) {
      check_extreme_sums({width, height}, Format::gray32f, {-largest, largest});
      ASSERT_FALSE(HasFailure());
    }
  }
}

// A CPU centres small sums in doubles. Nearly flat pictures would show one lost bit.
TEST(MatchProperty, ScoresOnBothSidesOfWhatDoublesHold) {
  for (const Format format : {Format::gray16, Format::bgr16}) {
    for (const int side : {29, 37, 39, 55, 101}) {
      const Pixels image = noise({side + 18, side + 2}, format, side, {65534, 65535});
      for (const Method method : {Method::ccoeff, Method::ccoeff_normed})
        check_match(queue(), {image, crop(image, {2, 1}, {side, side}), method});
    }
  }
}

TEST(MatchProperty, ScoresOnBothSidesOfSixtyFourBits) {
  for (const int height : {255, 256, 363}) {
    check_extreme_sums({256, height}, Format::gray16, {0, UINT16_MAX});
  }
  for (const int height : {127, 182}) {
    check_extreme_sums({256, height}, Format::rgba16s, {INT16_MIN, INT16_MAX});
  }
}

TEST(MatchProperty, ScoresThatNeedMoreThanSixtyFourBits) {
  // The count of pixels times their sum of squares is 2^70, and the variance is below 1.
  const Pixels image = noise({730, 725}, Format::gray16, 1, {65534, 65535});
  const Pixels floats = noise({310, 305}, Format::rgba32f, 2, {0.99, 1});
  for (const Method method : all_methods) {
    check_match(queue(), {image, crop(image, {2, 1}, {727, 722}), method});
    check_match(queue(), {floats, crop(floats, {2, 1}, {307, 302}), method});
  }
}

}  // namespace
}  // namespace clpix::test

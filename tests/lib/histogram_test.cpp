#include <algorithm>

#include "reference/lbp.hpp"
#include "reference/pointwise.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

HistogramOptions binned(int bins, Size grid = {1, 1}, std::optional<Range> range = {}) {
  return {bins, range, grid, false};
}

TEST(Histogram, EveryCodeTypeSizeAndPlacement) {
  for (const int points : {8, 16, 32}) {
    const LbpPattern pattern{points, 1};
    for (const Size size : awkward_sizes) {
      for (const Placement placement : all_placements) {
        ASSERT_NO_FATAL_FAILURE(check_histogram(queue(), random_codes(size, pattern, 1), pattern,
                                                binned(10), placement));
      }
    }
  }
}

TEST(Histogram, KnownValues) {
  const std::array<std::uint8_t, 6> values{0, 63, 64, 254, 255, 255};
  const Guarded codes{ConstHostView{values.data(), {6, 1}, Format::gray8}};
  EXPECT_TRUE(same(histogram(queue(), codes, {}, binned(4)), {2, 1, 0, 3}));
  EXPECT_TRUE(same(histogram(queue(), codes, {}, binned(4, {1, 1}, Range{0, 255})), {2, 1, 0, 1}));
  EXPECT_TRUE(same(histogram(queue(), codes, {}, binned(2, {2, 1})), {3, 0, 0, 3}));
}

TEST(Histogram, ValuesThatAreNoCodesOfThePatternAreDropped) {
  const std::array<std::uint8_t, 4> values{0, 9, 10, 255};
  const Guarded codes{ConstHostView{values.data(), {4, 1}, Format::gray8}};
  const LbpPattern ten_codes{8, 1, LbpMapping::uniform};
  EXPECT_TRUE(same(histogram(queue(), codes, ten_codes, binned(2)), {1, 1}));
  EXPECT_TRUE(same(histogram(queue(), codes, ten_codes, binned(1, {1, 1}, Range{0, 256})), {2}));
}

TEST(Histogram, OneBinForEachCodeByDefault) {
  for (const LbpPattern& pattern :
       {LbpPattern{}, LbpPattern{8, 1, LbpMapping::uniform}, LbpPattern{16, 2},
        LbpPattern{24, 3, LbpMapping::nri_uniform}, LbpPattern{18, 2}}) {
    check_histogram(queue(), random_codes({301, 99}, pattern, 2), pattern, {});
  }
}

TEST(Histogram, CodesOnTheEdgesOfBins) {
  const LbpPattern pattern{32, 4};
  for (const int bins : {3, 10, 1000, 20001}) {
    const Pixels codes{{2, bins - 1}, Format::gray32u};
    for (int bin = 1; bin < bins; ++bin) {
      const std::uint64_t first = (pattern.code_count() * bin + bins - 1) / bins;
      reference::set_pixel(codes, {0, bin - 1}, static_cast<double>(first - 1));
      reference::set_pixel(codes, {1, bin - 1}, static_cast<double>(first));
    }
    check_histogram(queue(), codes, pattern, binned(bins));
    check_histogram(queue(), codes, pattern, binned(bins, {1, 1}, Range{0, 0x1p32}));
  }
}

TEST(Histogram, RandomBinsRangesAndGrids) {
  Random random{3};
  for (int round = 0; round < 150; ++round) {
    const LbpPattern pattern{random.pick(std::array{3, 8, 8, 12, 16, 24, 32}), 1};
    const Size size{random.between(1, 200), random.between(1, 90)};
    HistogramOptions options;
    options.bins = random.one_in(8) ? random.between(1, 10000) : random.between(1, 300);
    options.grid = {random.between(1, std::min(size.width, 9)),
                    random.between(1, std::min(size.height, 5))};
    options.normalize = random.one_in(2);
    if (random.one_in(2)) {
      const auto codes = static_cast<double>(pattern.code_count());
      const double low = codes * (random.unit() - 0.3);
      options.range = Range{low, low + codes * (0.01 + random.unit())};
    }
    ASSERT_NO_FATAL_FAILURE(check_histogram(queue(), random_codes(size, pattern, round), pattern,
                                            options, random.pick(all_placements)));
  }
}

TEST(Histogram, ACellForEachPixelAndCellsThatCountNothing) {
  const Pixels codes = random_codes({37, 23}, {}, 4);
  check_histogram(queue(), codes, {}, {4, Range{100, 200}, codes.size(), true});
}

TEST(Histogram, CountsBeyondWhatAFloatHolds) {
  const Guarded codes{Pixels{{4097, 4097}, Format::gray8}};
  EXPECT_TRUE(same(histogram(queue(), codes, {}, binned(2)), {4097.0 * 4097, 0}));
}

TEST(Histogram, SmallPicturesOfEveryShape) {
  for (const Size size :
       {Size{1, 1}, Size{2, 9}, Size{3, 3}, Size{77, 5}, Size{463, 288}, Size{1024, 7},
        Size{1365, 6}, Size{4096, 4}, Size{4097, 4}, Size{5, 1025}}) {
    for (const Format format : {Format::gray8, Format::rgb8, Format::bgra8}) {
      const Pixels picture = noise(size, format, 6);
      check_lbp_histogram(queue(), picture, {}, {});
      check_lbp_histogram(queue(), picture, {}, {10, Range{0, 255}, {1, 1}, true});
    }
  }
}

TEST(Histogram, StraightFromAPictureOnTheDeviceOrTheHost) {
  for (const Format format : channel_formats()) {
    const Pixels picture = noise({131, 47}, format, 5);
    for (const LbpPattern& pattern : {LbpPattern{}, LbpPattern{16, 2, LbpMapping::uniform}}) {
      check_lbp_histogram(queue(), picture, pattern, binned(10));
      check_lbp_histogram(queue(), picture, pattern, {0, {}, {3, 2}, true});
    }
  }
}

TEST(Histogram, AKnownStackUnderAMask) {
  const std::array<std::uint8_t, 4> values{0, 255, 255, 255}, selection{9, 0, 0, 1};
  const Guarded codes{ConstHostView{values.data(), {2, 2}, Format::gray8}};
  HistogramOptions options = binned(2);
  options.pictures = 2;
  EXPECT_TRUE(same(histogram(queue(), codes, {}, options), {1, 1, 0, 2}));
  options.mask = ConstHostView{selection.data(), {2, 1}, Format::gray8};
  EXPECT_TRUE(same(histogram(queue(), codes, {}, options), {1, 0, 0, 1}));
  options.mask = ConstHostView{selection.data() + 1, {1, 2}, Format::gray8};
  EXPECT_TRUE(fails([&] { histogram(queue(), codes, {}, options); }, "mask"));
}

Pixels as_result(const std::vector<double>& counts, int cells) {
  Pixels result{{static_cast<int>(counts.size()) / cells, cells}, Format::gray32u};
  std::copy(counts.begin(), counts.end(), reference::row<std::uint32_t>(result, 0));
  return result;
}

TEST(Histogram, RandomStacksAndMasksByEveryCall) {
  RuntimeOptions in_parts = runtime_options();
  in_parts.tuning["transfer_threads"] = 1;
  in_parts.tuning["transfer_band_kib"] = 8;
  const std::array queues{queue(), unordered_queue(fresh_queue(in_parts).runtime())};
  Random random{7};
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    const Queue on = random.pick(queues);
    const LbpPattern pattern =
        random.pick(std::array{LbpPattern{}, LbpPattern{8, 1, LbpMapping::nri_uniform},
                               LbpPattern{12, 2}, LbpPattern{20, 1}});
    const Size size{random.between(3, 110), random.between(2, 60)};
    HistogramOptions options =
        binned(random.between(1, 400), {random.between(1, 3), random.between(1, 2)});
    options.pictures = random.between(1, 7);
    const Pixels colour = noise({size.width, size.height * options.pictures}, Format::bgr8, round);
    const Pixels gray = reference::grayscale(colour);
    const Pixels& stack = random.one_in(2) ? colour : gray;
    const Pixels mask = random.one_in(3)
                            ? Pixels{}
                            : reference::random_mask(random.one_in(2) ? size : stack.size(), round);
    const Pixels codes = reference::lbp_stack(gray, options.pictures, pattern);
    options.mask = mask;
    const std::vector<double> expected = reference::histogram(codes, pattern, options);
    const Pixels table = as_result(expected, static_cast<int>(expected.size()) / options.bins);

    const Placement placement = random.pick(all_placements);
    const Guarded pictures{stack, placement}, coded{codes, placement}, selection{mask, placement};
    const GuardedHost on_host{table.size(), table.format()};
    ASSERT_TRUE(same(lbp_histogram(on, stack, pattern, options), expected));
    ASSERT_TRUE(same(histogram(on, coded, pattern, options), expected));
    lbp_histogram_into(on, stack, pattern, on_host, options);
    ASSERT_TRUE(same(on_host.read(), table));

    options.mask = selection;
    const Guarded first{table.size(), table.format()}, second{table.size(), table.format()};
    ASSERT_TRUE(same(lbp_histogram(on, pictures, pattern, options), expected));
    lbp_histogram_into(on, pictures, pattern, first, options).wait();
    histogram_into(on, coded, pattern, second, options).wait();
    ASSERT_TRUE(same(first.read(), table));
    ASSERT_TRUE(same(second.read(), table));
  }
  // Intel's CPU runtime can hang for good if an out-of-order queue is released unfinished.
  queues[1].finish();
}

TEST(Histogram, BadStacksAndMasks) {
  const Pixels pixels{{8, 6}, Format::gray8};
  const Guarded image{pixels}, codes{pixels}, result{{256, 1}, Format::gray32u};
  HistogramOptions options;
  for (const int pictures : {-1, 0, 4, 7}) {
    options.pictures = pictures;
    EXPECT_TRUE(fails([&] { lbp_histogram(queue(), pixels, {}, options); }, "stack"));
    EXPECT_TRUE(fails([&] { lbp_stack(queue(), image, codes, pictures); }, "stack"));
  }
  options = binned(0, {1, 3});
  options.pictures = 3;
  EXPECT_TRUE(fails([&] { histogram(queue(), codes, {}, options); }, "8x2"));
  options = binned(1 << 27);
  options.pictures = 3;
  EXPECT_TRUE(fails([&] { histogram(queue(), codes, {}, options); }, "3 pictures"));

  options = {};
  options.mask = pixels;
  EXPECT_TRUE(fails([&] { histogram_into(queue(), codes, {}, result, options); }, "on the device"));
  options.mask = ImageView{result.buffer(), {8, 6}, Format::gray8, 0, result.offset()};
  EXPECT_TRUE(fails([&] { histogram_into(queue(), codes, {}, result, options); }, "overlap"));
  const Pixels deep{{8, 6}, Format::gray16};
  options.mask = deep;
  EXPECT_TRUE(fails([&] { histogram(queue(), codes, {}, options); }, "gray8"));
}

}  // namespace
}  // namespace clpix::test

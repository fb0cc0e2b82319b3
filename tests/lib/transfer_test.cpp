#include "call_counts.hpp"
#include "reference/lbp.hpp"
#include "reference/pointwise.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

void check_round_trip(const Pixels& pixels, const Placing& placing) {
  SCOPED_TRACE(label(pixels, placing));
  const GuardedHost source{pixels, placing.first};
  const Guarded device{pixels.size(), pixels.format(), placing.second};
  const GuardedHost back{pixels.size(), pixels.format(), placing.output};
  download(queue(), device, back, {upload(queue(), source, device)}).wait();
  ASSERT_TRUE(same(back.read(), pixels));
  ASSERT_TRUE(same(device.read(), pixels));
  ASSERT_TRUE(same(source.read(), pixels));
}

TEST(Transfer, EveryFormatSizeAndPlacement) {
  for (const Format format : channel_formats()) {
    for (const Size size : awkward_sizes) {
      for (const Placing& placing : all_placings()) {
        ASSERT_NO_FATAL_FAILURE(check_round_trip(noise(size, format, 1), placing));
      }
    }
  }
}

TEST(Transfer, LargeImagesOfEveryShape) {
  for (const Size size : {Size{5001, 4003}, Size{20'000'003, 1}, Size{37, 200'003}}) {
    const Pixels pixels = noise(size, Format::gray16, 2);
    check_round_trip(pixels, Placement::tight);
    check_round_trip(pixels, {Placement::odd, Placement::at_end, Placement::odd});
  }
}

TEST(Transfer, PinnedImagesAndTheirRegions) {
  const Pixels pixels = noise({1301, 1100}, Format::rgba16, 3);
  const HostImage source = pinned(pixels);
  const HostImage back = pinned(Pixels{pixels.size(), pixels.format()});
  const Image device{runtime(), pixels.size(), pixels.format()};
  EXPECT_EQ(device.pitch(), device.row_bytes());

  const Rect part{3, 5, 1001, 901};
  const Event uploaded = upload(queue(), source, device);
  download(queue(), device.region(part), back.region(part), {uploaded}).wait();
  const Pixels expected{pixels.size(), pixels.format()};
  reference::paste(pixels.region(part), expected, {part.x, part.y});
  EXPECT_TRUE(same(back, expected));
}

TEST(Transfer, MemoryThatTheDriverWillNotWrapIsCopied) {
  RuntimeOptions options = runtime_options();
  options.tuning["zero_copy"] = 1;
  const Queue on = fresh_queue(options);
  const Pixels colour = noise({90, 70}, Format::bgr8, 6);
  const Pixels gray = reference::grayscale(colour);
  const HostImage image{on.runtime(), gray.size(), gray.format()};
  const Pixels sum{gray.size(), gray.format()};
  const Matcher matcher{on, Guarded{crop(gray, {41, 17}, {9, 7})}, Method::sqdiff};
  const RefusedWrap refusal{image.data()};

  grayscale(on, colour, image);
  EXPECT_GT(RefusedWrap::count(), 0);
  EXPECT_TRUE(same(image, gray));
  EXPECT_EQ(reference::describe(minmax(on, image)), reference::describe(reference::minmax(gray)));
  EXPECT_GT(RefusedWrap::count(), 0);
  const Pixels everything = flat(gray.size(), Format::gray8, 1);
  HistogramOptions masked;  // With no mask, a GPU's shapes always copy so small a picture.
  masked.mask = everything;
  EXPECT_TRUE(
      same(lbp_histogram(on, image, {}, masked), reference::histogram(reference::lbp(gray), {})));
  EXPECT_GT(RefusedWrap::count(), 0);
  EXPECT_TRUE(same(matcher.find(on, image), {{0, 41, 17, 0}}));
  add(on, image, gray, sum);
  EXPECT_TRUE(same(sum, reference::add(gray, gray)));
  add(on, image, 5, image);
  EXPECT_TRUE(same(image, reference::add(gray, 5)));
}

TEST(Transfer, MemoryIsWrappedInWholeLinesWhereTheDriverNeedsThat) {
  RuntimeOptions options = runtime_options();
  options.tuning["zero_copy"] = 1;
  options.tuning["zero_copy_alignment"] = 64;
  const Queue on = fresh_queue(options);
  const Pixels gray = noise({91, 70}, Format::gray8, 7);
  const std::size_t bytes = reference::area(gray.size());
  const Matcher matcher{on, Guarded{crop(gray, {41, 17}, {9, 7})}, Method::sqdiff};
  alignas(64) std::array<unsigned char, 16384> memory{};
  const HostView image{memory.data() + 16, gray.size(), gray.format()};
  // The first shares a line with the image, and buffers may not overlap. The second does not.
  for (const std::size_t start : {16 + bytes, 16 + bytes + 100}) {
    memory.fill(99);
    reference::paste(gray, image);
    const HostView sum{memory.data() + start, gray.size(), gray.format()};
    const long uploaded = call_counts().uploaded_bytes;
    add(on, image, gray, sum);
    EXPECT_EQ(call_counts().uploaded_bytes != uploaded, start == 16 + bytes);
    EXPECT_TRUE(same(sum, reference::add(gray, gray)));
    EXPECT_TRUE(same(image, gray));
    EXPECT_EQ(memory[15], 99);
    EXPECT_EQ(memory.at(start + bytes), 99);
  }
  EXPECT_TRUE(same(matcher.find(on, image), {{0, 41, 17, 0}}));
  const RefusedWrap refusal{memory.data()};
  EXPECT_EQ(reference::describe(minmax(on, image)), reference::describe(reference::minmax(gray)));
  EXPECT_GT(RefusedWrap::count(), 0);
}

TEST(Transfer, ManyLargeTransfersInFlightKeepTheirData) {
  std::vector<Pixels> sources, results;
  std::vector<Image> images;
  WaitList done;
  for (int i = 0; i < 4; ++i) {
    const Pixels& source = sources.emplace_back(noise({2500, 2000}, Format::gray32f, i));
    images.emplace_back(runtime(), source.size(), source.format());
    results.emplace_back(source.size(), source.format());
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    done.push_back(
        download(queue(), images[i], results[i], {upload(queue(), sources[i], images[i])}));
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    done[i].wait();
    EXPECT_TRUE(same(results[i], sources[i]));
  }
}

TEST(Transfer, AnInOrderQueueNeedsNoEvents) {
  const Pixels source = noise({3000, 3000}, Format::gray32f, 4);
  const Pixels back{source.size(), source.format()};
  const Image device{runtime(), source.size(), source.format()};
  upload(queue(), source, device);
  download(queue(), device, back);
  queue().finish();
  EXPECT_TRUE(same(back, source));
}

TEST(Transfer, CopiesOfAnImageKeepItAlive) {
  const Pixels pixels = noise({33, 9}, Format::bgr8, 5);
  Image device;
  HostImage host;
  {
    const Image first{runtime(), pixels.size(), pixels.format()};
    const HostImage second{runtime(), pixels.size(), pixels.format()};
    upload(queue(), pixels, first).wait();
    device = first;
    host = second;
  }
  download(queue(), device, host).wait();
  EXPECT_TRUE(same(host, pixels));
}

}  // namespace
}  // namespace clpix::test

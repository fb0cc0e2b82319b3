// Templates on the host give what those on the device give, and a checkpoint cancels any call.
#include <atomic>
#include <thread>

#include "support/matching.hpp"
#include "support/trial.hpp"

namespace clpix::test {
namespace {

TEST(HostTemplates, OneCallGivesTheDevicesBits) {
  Random random{16};
  for (int round = 0; round < 24; ++round) {
    const Format format = random.pick(std::array{Format::gray8, Format::bgr16, Format::gray32f});
    const Method method = random.pick(all_methods);
    const Pixels image = noise({90, 70}, format, round);
    const Point extra = random.point_in({20, 20});
    const Pixels part = crop(image, random.point_in({60, 40}), {extra.x + 3, extra.y + 3});
    const Pixels mask = round % 2 == 0 ? Pixels{} : reference::random_mask(part.size(), round);
    const ConstHostView host_mask = mask;
    MatchOptions options;
    options.min_cover = round % 3 == 0 ? 0.5 : 1;
    options.extent = round % 3 == 0 ? Extent::same : Extent::valid;
    SCOPED_TRACE(round);

    const Guarded device_image{image}, device_part{part}, device_mask{mask};
    const Guarded expected{map_size(image.size(), part.size(), options.extent), Format::gray32f};
    const GuardedHost map{expected.size(), Format::gray32f};
    match_template(queue(), device_image, {device_part, device_mask}, expected, method, options)
        .wait();
    match_template(queue(), GuardedHost{image}, {GuardedHost{part}, host_mask}, map, method,
                   options);
    ASSERT_TRUE(same(map.read(), expected.read()));

    FindOptions search = find_options(3);
    search.refine = true;
    const auto hits = find_template(queue(), image, {part, host_mask}, method, search, options);
    const auto wanted =
        find_template(queue(), device_image, {device_part, device_mask}, method, search, options);
    ASSERT_TRUE(same(hits, wanted));
    EXPECT_EQ(hits.at(0).subpixel_x, wanted.at(0).subpixel_x);
  }
}

TEST(HostTemplates, AMatcherCopiesManyOfMixedSizes) {
  for (const Format format : {Format::bgr8, Format::gray32f}) {
    const Pixels image = noise({90, 70}, format, 1), mask = reference::random_mask({15, 14}, 2);
    const std::array<Rect, 4> parts{
        {{5, 9, 16, 16}, {60, 20, 3, 41}, {33, 40, 15, 14}, {70, 2, 14, 15}}};
    const Pixels source = reference::copy_of(image);
    std::vector<MaskedHostImage> on_host;
    TemplateList on_device;
    for (const Rect part : parts) {
      const Pixels selection = part.width == mask.width() ? mask : Pixels{};
      on_host.emplace_back(source.region(part), selection);
      on_device.add(reference::copy_of(source.region(part)), selection);
    }
    const Matcher matcher{queue(), on_host, Method::ccoeff_normed};
    reference::fill(source, 0);
    on_device.maps(queue(), matcher, Method::ccoeff_normed, image);
  }
}

TEST(HostTemplates, BadOnesAreRefused) {
  const Pixels image = noise({20, 20}, Format::gray8, 1), map{{17, 17}, Format::gray32f};
  const Pixels part = crop(image, {}, {4, 4}), empty{part.size(), Format::gray8};
  const auto match = [&](const MaskedHostImage& pattern) {
    return [&, pattern] { match_template(queue(), image, pattern, map, Method::ccorr); };
  };
  EXPECT_TRUE(fails(match({part, empty}), "all zero"));
  EXPECT_TRUE(fails(match({part, image}), "mask"));
  EXPECT_TRUE(fails(match(image.region({0, 0, 5, 4})), "map"));
  EXPECT_TRUE(fails([&] { find_template(queue(), part, image, Method::ccorr); }, "larger"));
  EXPECT_TRUE(fails(
      [&] {
        Matcher(queue(), std::vector<MaskedHostImage>{part, map}, Method::ccorr);
      },
      "gray32f"));
}

struct Cancelled {};

/// Cancels the call at each of its launches in turn, until it gets through.
void cancel_each_launch(const cases::Description& operation) {
  const auto launches_left = std::make_shared<std::atomic<int>>(-1);
  RuntimeOptions options = runtime_options();
  options.checkpoint = [launches_left, caller = std::this_thread::get_id()](cl_event) {
    if (std::this_thread::get_id() == caller && (*launches_left)-- == 0) throw Cancelled{};
  };
  const Queue on = fresh_queue(options);
  int cancelled = 0;
  for (const cases::Case& job : operation.typical) {
    SCOPED_TRACE(label(job));
    Trial trial{on, job, Placement::odd};
    for (int launches = 0; *launches_left < 0; ++launches) {
      trial.fill();
      *launches_left = launches;
      try {
        trial.run(on);
      } catch (const Cancelled&) {
        ++cancelled;
        on.finish();
      }
    }
    *launches_left = -1;
    EXPECT_EQ(trial.fault(), "");
  }
  EXPECT_GT(cancelled, 0);
}

[[maybe_unused]] const bool registered = test_each_operation("Checkpoint", cancel_each_launch);

}  // namespace
}  // namespace clpix::test

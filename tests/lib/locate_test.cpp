#include "reference/locate.hpp"

#include <cmath>

#include "support/checks.hpp"

namespace clpix::test {
namespace {

using reference::clouds;
using Poses = std::vector<Pose>;

constexpr Size part_size{40, 30};

struct Parts {
  Parts(Size size, Format format, Poses its_poses, const Pixels& its_mask = {})
      : pattern(clouds(part_size, format, 1)),
        mask(its_mask),
        picture(clouds(size, format, 2)),
        poses(std::move(its_poses)) {
    for (const Pose& pose : poses) reference::place_part({pattern, mask}, pose, picture);
  }

  /// From the device and from the host, which must agree with each other and with the reference.
  Poses find(LocatorOptions options, const Pixels& seen = {}) const {
    options.alpha = false;
    const Guarded part{pattern}, selection{mask}, image{picture}, image_mask{seen};
    Poses found = Locator(queue(), Template{part, selection}, options)
                      .locate(queue(), MaskedImage{image, image_mask}, {0.93});
    const Poses by_host = Locator(queue(), MaskedHostImage{pattern, mask}, options)
                              .locate(queue(), MaskedHostImage{picture, seen}, {0.93});
    EXPECT_EQ(reference::difference(by_host, found, part_size, 0.002), "");
    for (const Pose& pose : found) {
      const Pose wanted = reference::scored(pose, {picture, seen}, {pattern, mask});
      EXPECT_NEAR(pose.score, wanted.score, 1e-4);
      EXPECT_NEAR(pose.cover, wanted.cover, 2e-3);
    }
    return found;
  }

  std::string fault(const Poses& found) const {
    return reference::difference(found, poses, part_size, 0.15);
  }

  Pixels pattern, mask, picture;
  Poses poses;
};

LocatorOptions within(Interval angles, Interval scales = {1, 1}, double min_cover = 0) {
  return {angles, scales, min_cover};
}

TEST(Locate, EveryFormatGivesTheTruePoses) {
  for (const Format format : channel_formats()) {
    const Parts parts{{120, 70}, format, {{0, 30.3, 33.8, 31}, {0, 85.5, 36, 58.2}}};
    EXPECT_EQ(parts.fault(parts.find(within({20, 70}))), "") << to_string(format);
  }
}

TEST(Locate, RandomPosesMasksAndRanges) {
  Random random{15};
  for (int i = 0; i < 8; ++i) {
    const double scale = std::exp2(2.6 * random.unit() - 0.9), side = 60 * scale;
    const Pose pose{0, side / 2 + random.unit(), side / 2 - random.unit(),
                    360 * random.unit() - 180, scale};
    const Pixels mask = i % 2 == 0 ? Pixels{} : flat(part_size, Format::gray8, 1);
    if (i % 2 != 0) reference::fill(mask.region({0, 0, random.between(1, 20), 12}), 0);
    const Size size{static_cast<int>(side) + random.between(0, 9), static_cast<int>(side)};
    const Parts parts{size, Format::gray16, {pose}, mask};
    const Interval angles = i < 4 ? Interval{0, 360} : Interval{pose.angle - 3, pose.angle + 40};
    const Poses found = parts.find(within(angles, {scale / 1.3, scale * 1.5}));
    EXPECT_EQ(reference::difference(found, {pose}, part_size, 0.3), "") << i;
  }
}

TEST(Locate, PosesKeepToTheirRanges) {
  const Parts parts{
      {190, 70}, Format::gray8, {{0, 35, 35, 175}, {0, 95, 35, -172}, {0, 155, 35, 0}}};
  EXPECT_EQ(reference::difference(parts.find(within({170, 190})), {parts.poses[0], parts.poses[1]},
                                  part_size, 0.15),
            "");
  const Poses at_the_rim = parts.find(within({1, 9}, {1.01, 1.2}));
  ASSERT_EQ(at_the_rim.size(), 1U);
  EXPECT_NEAR(at_the_rim[0].angle, 1, 1e-5);
  EXPECT_NEAR(at_the_rim[0].scale, 1.01, 1e-6);
}

TEST(Locate, UprightItScoresAsMatchingDoes) {
  const Pixels picture = clouds({90, 70}, Format::bgr8, 3);
  const Pixels pattern = reference::crop(picture, {50, 0}, part_size);
  const Poses found = Locator(queue(), MaskedHostImage{pattern}, within({0, 0}))
                          .locate(queue(), MaskedHostImage{picture}, {0.7, 1});
  EXPECT_EQ(reference::difference(found, {{0, 69.5, 14.5}}, part_size, 0.002), "");
  EXPECT_NEAR(found.at(0).score, 1, 1e-6);
  EXPECT_NEAR(found.at(0).corners[2].x, 89.5, 0.002);
  EXPECT_NEAR(found.at(0).corners[2].y, 29.5, 0.002);
}

TEST(Locate, PartsOverEdgesAndHolesNeedALowerCover) {
  const Parts parts{
      {170, 70}, Format::gray32f, {{0, 4, 35, 20}, {0, 70, 35, 30}, {0, 135, 35, 40}}};
  reference::fill(parts.picture.region({130, 20, 12, 12}), not_a_number);
  const Pixels seen = flat(parts.picture.size(), Format::gray8, 1);
  reference::fill(seen.region({72, 0, 6, 70}), 0);
  EXPECT_TRUE(parts.find(within({0, 50}), seen).empty());
  EXPECT_EQ(parts.fault(parts.find(within({0, 50}, {1, 1}, 0.5), seen)), "");
  EXPECT_EQ(parts.find(within({0, 50}, {1, 1}, 0.7), seen).size(), 2U);
}

TEST(Locate, OnlyTheBlankAroundAPartMayOverhangByDefault) {
  const Pixels part = clouds(part_size, Format::gray8, 1),
               pattern = flat({64, 54}, Format::gray8, 9);
  reference::paste(part, pattern, {12, 12});
  const Locator lenient{queue(), MaskedHostImage{pattern}};
  const Locator strict{queue(), MaskedHostImage{pattern}, within({-180, 180}, {1, 1}, 1)};
  for (const double angle : {0.0, 21.0, 45.0, -110.0}) {
    const Position corner = reference::posed({0, 0, 0, angle}, 20, 15);
    const Position other = reference::posed({0, 0, 0, angle}, 20, -15);
    for (const double hidden : {0.0, 14.0}) {
      const Pose pose{0, std::max(std::abs(corner.x), std::abs(other.x)) - hidden, 50, angle};
      const Pixels picture = flat({90, 100}, Format::gray8, 9);
      reference::place_part(pattern, pose, picture);
      const Poses found = lenient.locate(queue(), MaskedHostImage{picture}, {0.9});
      EXPECT_EQ(reference::difference(found, Poses(hidden == 0 ? 1 : 0, pose), part_size, 0.15),
                "");
      EXPECT_TRUE(found.empty() || found[0].cover < 0.95);
      EXPECT_TRUE(strict.locate(queue(), MaskedHostImage{picture}, {0.9}).empty());
    }
  }
}

TEST(Locate, InterlockedPartsDoNotOverlap) {
  const Pixels frame = flat(part_size, Format::gray8, 1);
  reference::fill(frame.region({4, 4, 32, 22}), 0);
  const Parts parts{{80, 70}, Format::gray8, {{0, 35, 31, 10}, {0, 43, 38, 14}}, frame};
  const Locator locator{queue(), MaskedHostImage{parts.pattern, frame}, within({0, 20})};
  const Poses found = locator.locate(queue(), MaskedHostImage{parts.picture}, {0.75});
  ASSERT_EQ(reference::difference(found, parts.poses, part_size, 1), "");
  EXPECT_EQ(best_poses(found, {0, 0, 0.02}).size(), 1U);
  // Without their masks, their outlines decide.
  Poses solid = found;
  for (Pose& pose : solid) pose.shape = nullptr;
  EXPECT_EQ(best_poses(solid, {}).size(), 1U);
  solid[1] = found[1];
  EXPECT_EQ(best_poses(solid, {0, 0, 0.3}).size(), 2U);
}

TEST(Locate, AnExtremePixelBesideAPartChangesNothing) {
  for (const double extreme : {-3.4e38, 1e20, 1e12, -1e6, -9999.0}) {
    for (const double distance : {1.3, 2.5}) {
      const Parts parts{{70, 70}, Format::gray32f, {{0, 35.2, 35.7, 20}}};
      const Position at = reference::posed(parts.poses[0], 5, 14.5 + distance);
      const Point pixel{static_cast<int>(std::lround(at.x)), static_cast<int>(std::lround(at.y))};
      reference::set_pixel(parts.picture, pixel, extreme);
      const Poses found = Locator(queue(), MaskedHostImage{parts.pattern}, within({0, 30}))
                              .locate(queue(), MaskedHostImage{parts.picture}, {0.93});
      EXPECT_EQ(parts.fault(found), "") << extreme;
    }
  }
}

TEST(Locate, ExactCropsReachAThresholdOfOne) {
  const Pixels picture = clouds({120, 100}, Format::gray16, 4);
  Random random{22};
  for (int i = 0; i < 12; ++i) {
    const Size size{random.between(16, 60), random.between(16, 60)};
    const Point corner{random.between(0, 60), random.between(0, 40)};
    const Poses found =
        Locator(queue(), MaskedHostImage{reference::crop(picture, corner, size)}, within({-9, 14}))
            .locate(queue(), MaskedHostImage{picture}, {1});
    const Pose pose{0, corner.x + (size.width - 1) / 2.0, corner.y + (size.height - 1) / 2.0};
    ASSERT_EQ(reference::difference(found, {pose}, size, 0.01), "");
    EXPECT_EQ(found[0].score, 1);
  }
}

TEST(Locate, NodataDoesNotCount) {
  const Parts parts{{70, 70}, Format::gray16s, {{0, 35, 35, 20}}};
  reference::fill(parts.picture.region({30, 30, 10, 12}), -9999);
  LocatorOptions options = within({0, 30}, {1, 1}, 0.8);
  options.nodata = -9999;
  const Poses found = Locator(queue(), MaskedHostImage{parts.pattern}, options)
                          .locate(queue(), MaskedHostImage{parts.picture}, {0.99});
  EXPECT_EQ(parts.fault(found), "");
  EXPECT_NEAR(found.at(0).cover, 0.9, 0.01);
}

TEST(Locate, NeitherMagnitudeNorOffsetMatters) {
  for (const auto& [gain, offset] : {std::pair{1e30, 0.0}, {1e-30, 0.0}, {8.0, 60000.0}}) {
    const Parts parts{{70, 70}, Format::gray32f, {{0, 35.2, 35.7, 20}}};
    for (const Pixels& pixels : {parts.pattern, parts.picture}) {
      for (const Point at : reference::sample_positions(pixels.size(), SIZE_MAX))
        reference::set_pixel(pixels, at, reference::sample(pixels, at) * gain + offset);
    }
    EXPECT_EQ(parts.fault(parts.find(within({0, 30}))), "") << gain;
  }
}

TEST(Locate, SeveralTemplatesCompete) {
  const Pixels picture = clouds({130, 70}, Format::gray8, 9);
  const Pixels first = clouds(part_size, Format::gray8, 1),
               second = clouds(part_size, Format::gray8, 5);
  const Poses truth{{1, 35, 35, 100}, {0, 95, 35, -20}};
  reference::place_part(second, truth[0], picture);
  reference::place_part(first, truth[1], picture);
  const Pixels blemished = reference::copy_of(first);
  reference::fill(blemished.region({10, 10, 4, 4}), 0);
  const Locator locator{queue(), std::vector<MaskedHostImage>{first, second, blemished}};
  const auto find = [&](const LocateOptions& options) {
    return locator.locate(queue(), MaskedHostImage{picture}, options);
  };
  const Poses found = find({0.85});
  EXPECT_EQ(reference::difference(found, truth, part_size, 0.15), "");
  EXPECT_GE(found.at(0).score, found.at(1).score);
  EXPECT_EQ(reference::difference(find({0.85, 1}), {found[0]}, part_size, 0), "");
  const Poses all = find({0.85, 0, 1});
  EXPECT_EQ(all.size(), 3U);
  EXPECT_EQ(reference::difference(best_poses(all, {}), found, part_size, 0), "");
}

TEST(Locate, TilesAndLevelsChangeNoPose) {
  Poses poses;
  for (int i = 0; i < 10; ++i)
    poses.push_back({0, 40 + 58.3 * i, 40.0 + 37 * (i % 3) * (i % 4), 3.0 * i});
  const Parts parts{{620, 310}, Format::gray8, poses};
  LocatorOptions options = within({0, 30});
  const Poses whole = parts.find(options);
  EXPECT_EQ(parts.fault(whole), "");
  options.levels = 1;
  options.scratch_budget = megabyte / 2;
  EXPECT_EQ(reference::difference(parts.find(options), whole, part_size, 0.005), "");

  options.levels = 0;
  const Queue on = fresh_queue();
  std::vector<double> shares;
  const Poses tiled = Locator(on, MaskedHostImage{parts.pattern}, options)
                          .locate(on, MaskedHostImage{parts.picture}, {0.93},
                                  [&](double done) { shares.push_back(done); });
  EXPECT_EQ(reference::difference(tiled, whole, part_size, 0.005), "");
  EXPECT_LE(on.runtime().scratch().peak_bytes, options.scratch_budget);
  EXPECT_GT(shares.size(), 4U);
  EXPECT_TRUE(std::is_sorted(shares.begin(), shares.end()) && shares.back() == 1);
}

TEST(Locate, AnImagesMaskLosesNoPartThatItSelects) {
  Poses poses;
  for (int i = 0; i < 12; ++i)
    poses.push_back({0, 28 + 67.3 * i, 28.0 + 74 * (i * 5 % 7), 2.0 * i});
  const Parts parts{{800, 500}, Format::gray8, poses};
  Random random{31};
  for (int round = 0; round < 4; ++round) {
    const Pixels seen = flat(parts.picture.size(), Format::gray8, 0);
    Poses wanted;
    for (const Pose& pose : poses) {
      if (random.between(0, 2) >= round) continue;
      reference::fill(
          seen.region({static_cast<int>(pose.x) - 26, static_cast<int>(pose.y) - 23, 53, 47}), 1);
      wanted.push_back(pose);
    }
    EXPECT_EQ(reference::difference(parts.find(within({0, 30}), seen), wanted, part_size, 0.15),
              "");
  }
}

TEST(Locate, AThinMaskServesOnAnySurroundings) {
  // A dark frame, four pixels wide, with two pixels of its ground on each side.
  const Pixels pattern = flat({72, 56}, Format::gray16, 900),
               mask = flat({72, 56}, Format::gray8, 1);
  reference::fill(pattern.region({2, 2, 68, 52}), 300);
  reference::fill(pattern.region({6, 6, 60, 44}), 900);
  reference::fill(mask.region({8, 8, 56, 40}), 0);
  reference::fill(mask.region({30, 0, 42, 20}), 0);
  const Locator locator{queue(), MaskedHostImage{pattern, mask}};
  Random random{32};
  for (int i = 0; i < 6; ++i) {
    const Pixels picture = i % 2 == 0 ? flat({110, 110}, Format::gray16, 400.0 * i)
                                      : clouds({110, 110}, Format::gray16, i);
    const Pose pose{0, 54 + random.unit(), 54 + random.unit(), 360 * random.unit() - 180};
    const Pixels wider = flat({72, 56}, Format::gray8, 1);
    reference::fill(wider.region({11, 11, 50, 34}), 0);
    reference::place_part({pattern, wider}, pose, picture);
    const double score = reference::scored(pose, picture, {pattern, mask}).score;
    const Poses found = locator.locate(queue(), picture, {std::min(score - 0.05, 0.9), 1});
    ASSERT_EQ(found.size(), 1U) << i << ", at a score of " << score;
    EXPECT_GE(found[0].score, score - 0.02) << i;
  }
}

TEST(Locate, AThinMaskOnShadingLosesNothingToNoiseOrOverhang) {
  // Faint texture on a slope, which is what the gray score sees.
  const Pixels pattern = clouds({72, 72}, Format::gray16, 1, 2, 4),
               ring = flat({72, 72}, Format::gray8, 0);
  for (const Point at : reference::sample_positions(pattern.size(), SIZE_MAX)) {
    reference::set_pixel(pattern, at,
                         9000 + 500 * at.x + std::round(reference::sample(pattern, at) / 16));
    reference::set_pixel(ring, at, std::abs(std::hypot(at.x - 35.5, at.y - 35.5) - 30) < 4 ? 1 : 0);
  }
  const Pixels picture = clouds({170, 90}, Format::gray16, 2);
  const Poses poses{{0, 45.3, 44.6, 12}, {0, 160, 45, 17}};
  for (const Pose& pose : poses) reference::place_part(pattern, pose, picture);
  Random random{33};
  for (const Point at : reference::sample_positions({90, 90}, SIZE_MAX))
    reference::set_pixel(picture, at,
                         std::round(0.75 * reference::sample(picture, at) + 12000 * random.unit()));
  for (const double min_cover : {0.0, 0.5}) {
    const Poses found =
        Locator(queue(), MaskedHostImage{pattern, ring}, within({10, 20}, {1, 1}, min_cover))
            .locate(queue(), picture, {0.9, 0, 0});
    for (std::size_t i = 0; i < (min_cover == 0 ? 1U : 2U); ++i) {
      const auto is_it = [&](const Pose& pose) {
        return std::hypot(pose.x - poses[i].x, pose.y - poses[i].y) < 2;
      };
      EXPECT_TRUE(std::any_of(found.begin(), found.end(), is_it))
          << i << ", at a cover of " << min_cover;
    }
  }
}

TEST(Locate, ASmallPartMayHaveNoPlaceInALargeOnesTile) {
  const std::vector patterns{clouds({160, 160}, Format::gray8, 1),
                             clouds({24, 24}, Format::gray8, 3)};
  const Pixels picture = clouds({1000, 200}, Format::gray8, 2);
  const Poses poses{{0, 120, 100, 0}, {1, 970, 100, 0}};
  for (const Pose& pose : poses)
    reference::place_part(patterns[pose.template_index], pose, picture);
  const Locator locator{queue(), std::vector<View>{patterns[0], patterns[1]}, within({0, 0})};
  for (int gap = 300; gap < 600; gap += 33) {
    const Pixels seen = flat(picture.size(), Format::gray8, 1);
    reference::fill(seen.region({gap, 0, 940 - gap, 200}), 0);
    double done = 0;
    const Poses found =
        locator.locate(queue(), {picture, seen}, {0.95}, [&](double share) { done = share; });
    EXPECT_EQ(reference::difference(found, poses, {24, 24}, 0.1), "") << gap;
    EXPECT_EQ(done, 1) << gap;
  }
}

TEST(Locate, ARegionKeepsTheWholeImagesCoordinates) {
  const Parts parts{
      {190, 90}, Format::gray8, {{0, 35, 35, 20}, {0, 95.5, 52, 30}, {0, 155, 55.2, 0}}};
  const Locator locator{queue(), parts.pattern};
  LocateOptions options{0.9};
  options.region = Rect{63, 21, 500, 500};
  const Poses found = locator.locate(queue(), MaskedImage{Guarded{parts.picture}}, options);
  ASSERT_EQ(reference::difference(found, {parts.poses[1], parts.poses[2]}, part_size, 0.15), "");
  EXPECT_NEAR(found[0].matrix[2] + 19.5 * found[0].matrix[0] + 14.5 * found[0].matrix[1],
              found[0].x, 1e-9);
  options.region = Rect{190, 0, 10, 10};
  EXPECT_TRUE(fails([&] { locator.locate(queue(), parts.picture, options); }, "outside the image"));
}

TEST(Locate, MaxDifferenceDropsDimmedPartsBeforeTop) {
  const Pixels pattern = clouds(part_size, Format::gray8, 1), dimmed = reference::copy_of(pattern);
  for (const Point at : reference::sample_positions(part_size, SIZE_MAX))
    reference::set_pixel(dimmed, at, std::round(0.3 * reference::sample(pattern, at)));
  const Pixels picture = clouds({190, 80}, Format::gray8, 2), noisy = reference::copy_of(pattern);
  reference::fill(noisy.region({10, 10, 3, 3}), 0);
  reference::paste(dimmed, picture, {10, 20});
  reference::paste(noisy, picture, {70, 30});
  const Locator locator{queue(), pattern};
  LocateOptions options{0.9, 1};
  EXPECT_NEAR(locator.locate(queue(), picture, options).at(0).x, 29.5, 0.1);
  options.max_difference = 20;
  options.region = Rect{5, 7, 185, 73};
  EXPECT_NEAR(locator.locate(queue(), MaskedImage{Guarded{picture}}, options).at(0).x, 89.5, 0.1);
  options.max_difference = 0;
  EXPECT_TRUE(locator.locate(queue(), picture, options).empty());
  reference::paste(pattern, picture, {130, 25});
  EXPECT_NEAR(locator.locate(queue(), picture, options).at(0).x, 149.5, 0.01);
}

TEST(Locate, ABrightGroundHidesNoDimmedCopy) {
  const Pixels button = flat({96, 32}, Format::gray8, 90),
               dimmed = flat({96, 32}, Format::gray8, 27);
  for (const Rect stroke : {Rect{20, 8, 4, 17}, {30, 12, 14, 4}, {38, 16, 4, 9}, {52, 8, 12, 7}}) {
    reference::fill(button.region(stroke), 250);
    reference::fill(dimmed.region(stroke), 75);
  }
  const Pixels screen = flat({240, 190}, Format::gray8, 240);
  Poses truth;
  for (int i = 0; i < 8; ++i) {
    const Point corner{8 + i % 2 * 118 + i, 6 + i / 2 * 45};
    reference::paste(dimmed, screen, corner);
    truth.push_back({0, corner.x + 47.5, corner.y + 15.5});
  }
  for (const LocatorOptions& options : {LocatorOptions{}, within({0, 0}, {1, 2})}) {
    const Poses found = Locator(queue(), button, options).locate(queue(), screen, {0.9});
    EXPECT_EQ(reference::difference(found, truth, button.size(), 0.1), "");
  }
}

TEST(Locate, EachTemplateAndCallHasItsOwnAnglesAndThreshold) {
  const Pixels picture = clouds({250, 70}, Format::gray8, 9);
  const std::vector patterns{clouds(part_size, Format::gray8, 1),
                             clouds(part_size, Format::gray8, 5)};
  const Poses all{{0, 35, 35, 20}, {0, 95, 35, -70}, {1, 155, 35, 20}, {1, 215, 35, 178}};
  for (const Pose& pose : all) reference::place_part(patterns[pose.template_index], pose, picture);
  reference::fill(picture.region({90, 30, 8, 8}), 0);
  LocatorOptions prepared;
  prepared.template_angles = {{0, 300}, {170, 190}};
  const Locator locator{queue(), std::vector<View>{patterns[0], patterns[1]}, prepared};
  LocateOptions options;
  const auto fault = [&](const Poses& wanted) {
    return reference::difference(locator.locate(queue(), picture, options), wanted, part_size, 0.6);
  };
  EXPECT_EQ(fault({all[0], all[1], all[3]}), "");
  options.angles = Interval{-90, 45};  // It meets the first template's range at both ends.
  EXPECT_EQ(fault({all[0], all[1]}), "");
  options.template_angles = {{-80, -60}, {-185, -175}};
  EXPECT_EQ(fault({all[1], all[3]}), "");
  options.template_thresholds = {0.98, 0.9};
  EXPECT_EQ(fault({all[3]}), "");
  options.template_thresholds = {0.9};
  EXPECT_TRUE(fails([&] { fault({}); }, "number of thresholds"));
  options = {};
  options.angles = Interval{-50, -10};
  EXPECT_TRUE(fails([&] { fault({}); }, "outside those"));
}

TEST(Locate, FlatAndTinyImagesHoldNothing) {
  const Locator locator{queue(), MaskedHostImage{clouds(part_size, Format::gray8, 1)}};
  for (const Size size : {Size{1, 1}, Size{300, 2}, Size{70, 70}}) {
    EXPECT_TRUE(
        locator.locate(queue(), MaskedHostImage{flat(size, Format::gray8, 77)}, {0}).empty());
  }
}

TEST(Locate, BadInputIsNamed) {
  const Pixels pattern = clouds(part_size, Format::gray8, 1);
  const auto refuses = [](const MaskedHostImage& part, const LocatorOptions& options,
                          const char* cause) {
    return fails([&] { const Locator locator(queue(), part, options); }, cause);
  };
  EXPECT_TRUE(refuses(pattern, within({5, -5}), "angles is empty"));
  EXPECT_TRUE(refuses(pattern, within({0, 361}), "over 360"));
  EXPECT_TRUE(refuses(pattern, within({0, not_a_number}), "angles must be"));
  EXPECT_TRUE(refuses(pattern, within({}, {2, 1}), "scales is empty"));
  EXPECT_TRUE(refuses(pattern, within({}, {1, 100}), "0.125 to 8"));
  EXPECT_TRUE(refuses(pattern, within({}, {1, 1}, -1), "least cover"));
  EXPECT_TRUE(refuses(pattern, {{0, 360}, {1, 1}, 1, {}, 0, 1e-9}, "million trials"));
  EXPECT_TRUE(refuses(pattern.region({0, 0, 3, 3}), {}, "too small"));
  EXPECT_TRUE(refuses(flat(part_size, Format::gray8, 9), {}, "flat"));
  EXPECT_TRUE(refuses({pattern, Pixels{part_size, Format::gray8}}, {}, "no pixel"));

  const Locator locator{queue(), MaskedHostImage{pattern}};
  const MaskedHostImage image{pattern};
  EXPECT_TRUE(fails([&] { locator.locate(queue(), image, {1.5}); }, "threshold"));
  EXPECT_TRUE(fails([&] { locator.locate(fresh_queue(), image); }, "another runtime"));
  EXPECT_TRUE(fails(
      [&] {
        locator.locate(queue(), MaskedHostImage{Pixels{part_size, Format::bgr8}});
      },
      "the template is gray8"));
  const Locator starved{queue(), MaskedHostImage{pattern}, {{}, {1, 1}, 1, {}, 0, 0, 20000}};
  EXPECT_TRUE(fails([&] { starved.locate(queue(), image); }, "budget", ErrorKind::out_of_memory));
}

}  // namespace
}  // namespace clpix::test

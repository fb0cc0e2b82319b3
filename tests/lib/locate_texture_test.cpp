// Fine texture, which is sought by its signs, and many templates, which share their launches.
#include <cmath>

#include "reference/locate.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

using reference::clouds;
using reference::noise;
using Poses = std::vector<Pose>;

class LocateTexture : public testing::Test {
 protected:
  LocateTexture() : on(counting_queue()) {}

  /// The parts at `truth` must be found, and by signs.
  void expect_found(const MaskedHostImage& pattern, const Pixels& picture, const Poses& truth,
                    LocatorOptions options, double threshold) {
    options.alpha = false;
    launches.clear();
    const Guarded image{picture};
    const Poses found = Locator(on, pattern, options).locate(on, MaskedImage{image}, {threshold});
    EXPECT_EQ(reference::difference(found, truth, pattern.image.size(), 0.3), "");
    EXPECT_GE(launches["pack_signs"], 1);
  }

  std::map<std::string, int> launches;
  Queue on;

 private:
  Queue counting_queue() {
    RuntimeOptions options = runtime_options();
    options.trace = [this](const char* kernel, cl_event) { ++launches[kernel]; };
    return fresh_queue(options);
  }
};

TEST_F(LocateTexture, NoiseOfAnySizeAndFormatIsFoundAtRandomPoses) {
  Random random{41};
  for (int i = 0; i < 10; ++i) {
    const Format format = random.pick(channel_formats());
    const Size size{random.between(26, 30 + 6 * i), random.between(26, 30 + 6 * i)};
    SCOPED_TRACE(to_string(size) + ' ' + to_string(format));
    const int side = static_cast<int>(std::hypot(size.width, size.height) * 1.2) + 8;
    const Pixels pattern = clouds(size, format, i, 1, 2),
                 picture = clouds({side, side}, format, 99);
    const Pose pose{0, side / 2.0 + random.unit(), side / 2.0 - random.unit(),
                    360 * random.unit() - 180, i % 2 == 0 ? 1 : 1 + 0.2 * random.unit()};
    reference::place_part(pattern, pose, picture);
    expect_found(pattern, picture, {pose}, {{-180, 180}, {1, i % 2 == 0 ? 1 : 1.2}}, 0.8);
  }
}

TEST_F(LocateTexture, APartMayBeMaskedHiddenOrOverTheEdge) {
  const Pixels pattern = noise({60, 48}, Format::gray8, 1);
  const Pixels mask = flat({60, 48}, Format::gray8, 1), seen = reference::copy_of(pattern);
  reference::fill(mask.region({0, 0, 20, 20}), 0);
  reference::fill(seen.region({44, 0, 16, 48}), 128);
  const Pixels picture = clouds({170, 90}, Format::gray8, 2);
  const Poses truth{{0, 45.4, 44.5, -70}, {0, 152.5, 45.3, 8}};
  reference::place_part({seen, mask}, truth[0], picture);
  reference::place_part({pattern, mask}, truth[1], picture);
  expect_found({pattern, mask}, picture, truth, {{-180, 180}, {1, 1}, 0.7}, 0.7);
}

TEST_F(LocateTexture, ASaturatedChannelOrALostBoldHalfHidesNoPart) {
  const Pixels pattern = noise({48, 48}, Format::bgr8, 1, {60, 190}),
               picture{{48, 48}, Format::bgr8};
  for (const Point at : reference::sample_positions({48, 48}, SIZE_MAX)) {
    reference::set_sample(pattern, at, 2, 1.2 * reference::sample(pattern, at, 2));
    for (int c = 0; c < 3; ++c)
      reference::set_sample(picture, at, c, c == 2 ? 255 : reference::sample(pattern, at, c));
  }
  expect_found(pattern, picture, {{0, 23.5, 23.5}}, {{-5, 5}}, 0.7);

  const Pixels uneven = noise({80, 80}, Format::gray8, 2, {110, 146});
  reference::paste(noise({36, 80}, Format::gray8, 3), uneven, {});
  const Poses found = Locator(on, uneven, {{-5, 5}, {1, 1}, 0.55})
                          .locate(on, uneven.region({32, 0, 48, 80}), {0.9});
  EXPECT_EQ(reference::difference(found, {{0, 7.5, 39.5}}, {80, 80}, 0.1), "");
}

// Shrinking the image blurs such a part, and so raises the share of whatever lies over it.
TEST_F(LocateTexture, ALargerPartUnderAReflectionIsFound) {
  const Pixels pattern = noise({40, 36}, Format::gray32f, 3, {0, 1});
  const Pixels reflection = clouds({110, 110}, Format::gray32f, 4, 16);
  const double range =
      reference::limits_of(Format::gray32f).high - reference::limits_of(Format::gray32f).low;
  for (int i = 0; i < 3; ++i) {
    const Pixels picture = flat({110, 110}, Format::gray32f, 0.5);
    const Pose pose{0, 54.3 + i, 55.5, 20.0 + 3 * i, 1.5 + 0.05 * i};
    reference::place_part(pattern, pose, picture);
    for (const Point at : reference::sample_positions(picture.size(), SIZE_MAX)) {
      reference::set_pixel(
          picture, at,
          reference::sample(picture, at, 0) + 0.8 * reference::sample(reflection, at, 0) / range);
    }
    const double score = reference::scored(pose, picture, pattern).score;
    expect_found(pattern, picture, {pose}, {{10, 40}, {1.45, 1.7}}, score - 0.05);
  }
}

// The least scale is the very border between two octaves.
TEST_F(LocateTexture, NoOctaveIsLeftOut) {
  const Pixels pattern = clouds({128, 128}, Format::gray8, 5, 4, 8),
               picture = clouds({100, 100}, Format::gray8, 6);
  const Pose pose{0, 50.2, 49.6, 20, 0.55};
  reference::place_part(pattern, pose, picture);
  expect_found(pattern, picture, {pose}, {{10, 30}, {std::exp2(-1.5), 0.6}}, 0.8);
}

TEST_F(LocateTexture, AFaintPartMayBeCutAtItsOutlineFromABoldGround) {
  for (const int side : {32, 47, 70}) {
    const Pixels pattern = noise({side, side}, Format::gray8, side, {100, 107}),
                 picture = noise({110, 110}, Format::gray8, 7);
    reference::paste(pattern, picture, {21, 18});
    const double middle = (side - 1) / 2.0;
    expect_found(pattern, picture, {{0, 21 + middle, 18 + middle}}, {{-10, 10}}, 0.8);
  }
}

TEST_F(LocateTexture, ManyTemplatesGoDownTheLevelsTogether) {
  const Pixels picture = clouds({8 * 70, 70}, Format::gray8, 1);
  std::vector<Pixels> patterns;
  Poses truth;
  for (std::size_t i = 0; i < 8; ++i) {
    const auto step = static_cast<double>(i);
    patterns.push_back(noise({40, 40}, Format::gray8, 10 + i));
    truth.push_back({i, 35 + 70.1 * step, 34.6, 40 * step - 170});
    reference::place_part(patterns[i], truth[i], picture);
  }
  const Poses found =
      Locator(on, std::vector<View>(patterns.begin(), patterns.end())).locate(on, picture, {0.8});
  EXPECT_EQ(reference::difference(found, truth, {40, 40}, 0.15), "");
  EXPECT_EQ(launches["follow"], 2);
}

TEST_F(LocateTexture, PeaksThatOverflowTheirSharedListAreAllFollowed) {
  const Pixels picture = noise({96, 80}, Format::gray8, 1);
  LocatorOptions upright{{0, 0}};
  upright.scratch_budget = 200000;
  const LocateOptions everything{0, 0, 1};
  std::vector<Pixels> patterns;
  Poses wanted;
  for (std::size_t i = 0; i < 12; ++i) {
    patterns.push_back(noise({8, 8}, Format::gray8, 10 + i));
    for (Pose pose : Locator(on, patterns[i], upright).locate(on, picture, everything)) {
      pose.template_index = i;
      wanted.push_back(pose);
    }
  }
  launches.clear();
  const Poses found = Locator(on, std::vector<View>(patterns.begin(), patterns.end()), upright)
                          .locate(on, picture, everything);
  EXPECT_EQ(launches["search"], 2 * 12);
  EXPECT_EQ(reference::difference(found, wanted, {8, 8}, 0), "");
}

}  // namespace
}  // namespace clpix::test

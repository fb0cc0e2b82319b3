// What a view can describe, and the ways in which programs spell one.
#include "support/matching.hpp"
#include "support/trial.hpp"

namespace clpix::test {
namespace {

TEST(View, ASurfaceSaysWhereItsPixelsLie) {
  const Pixels pixels = noise({20, 10}, Format::gray16, 1);
  const Guarded on_device{pixels};
  const Rect part{3, 2, 5, 4};
  EXPECT_EQ(Surface{}.storage(), Storage::none);
  EXPECT_EQ(Surface{pixels}.region(part).storage(), Storage::host);
  EXPECT_EQ(Surface{pixels}.region(part).data(), pixels.region(part).data());
  EXPECT_EQ(Surface{on_device}.region(part).storage(), Storage::buffer);
  EXPECT_EQ(Surface{on_device}.region(part).offset(), on_device.region(part).offset());
}

TEST(View, BracesSpellOneOfABufferOrAPointer) {
  const std::array<std::uint8_t, 6> colours{9, 9, 9, 70, 70, 70};
  std::array<std::uint8_t, 2> gray{};
  grayscale(queue(), {colours.data(), {2, 1}, Format::rgb8}, {gray.data(), {2, 1}, Format::gray8});
  const Guarded copy{reference::copy_of({gray.data(), {2, 1}, Format::gray8})};
  EXPECT_EQ(minmax(queue(), {copy.buffer(), {2, 1}, Format::gray8, 0, copy.offset()}).max, 70);
}

TEST(View, FramesAreWorkedOnOneByOne) {
  const Size size{23, 9};
  const Pixels film = noise({size.width, 3 * size.height + 4}, Format::gray8, 2);
  std::vector<double> expected;
  for (int frame = 0; frame < 3; ++frame) {
    const Rect part{0, frame * size.height, size.width, size.height};
    const std::vector<double> counts = lbp_histogram(queue(), film.region(part));
    expected.insert(expected.end(), counts.begin(), counts.end());
  }
  const Guarded on_device{film};
  for (const Surface& all : {Surface{film}, Surface{on_device}}) {
    View frames = all.region({0, 0, size.width, size.height});
    frames.frames = 3;
    EXPECT_TRUE(same(lbp_histogram(queue(), frames), expected));
    EXPECT_TRUE(fails([&] { minmax(queue(), frames); }, "frame"));
    frames.frame_pitch = all.pitch() * (size.height + 2);
    EXPECT_TRUE(fails([&] { lbp_histogram(queue(), frames); }, "gaps"));
  }
}

TEST(View, TheImageAndTheTemplateMayLieOnDifferentSides) {
  const Pixels image = noise({50, 40}, Format::bgr8, 3), part = crop(image, {21, 13}, {9, 8});
  const Guarded device_image{image}, device_part{part};
  const std::vector<Match> expected{{0, 21, 13, 0}};
  for (const View& scene : {View{image}, View{device_image}}) {
    for (const View& pattern : {View{part}, View{device_part}})
      EXPECT_TRUE(same(find_template(queue(), scene, pattern, Method::sqdiff), expected));
  }
}

TEST(View, WidePixelsOnTheHostKeepTheirValues) {
  const std::array<std::int64_t, 4> values{5, (std::int64_t{1} << 40) + 1, std::int64_t{1} << 40,
                                           5};
  const ConstHostView wide{values.data(), {4, 1}, make_format(Element::s64)};
  const MinMax found = minmax(queue(), wide);
  EXPECT_EQ(found.max, 0x1p40 + 1);
  EXPECT_EQ(found.max_at, (Point{1, 0}));
  EXPECT_EQ(found.min_at, (Point{0, 0}));
  const Pixels sums{{4, 1}, Format::gray32f};
  EXPECT_TRUE(fails([&] { add(queue(), wide, 1, sums); }, "2^24"));
}

TEST(View, AThresholdWithNoTopGivesEveryHit) {
  const Pixels image = noise({60, 20}, Format::gray8, 4), part = crop(image, {1, 2}, {8, 8});
  for (const int x : {20, 40}) reference::paste(part, image, {x, 5});
  FindOptions options;
  options.threshold = 0.9F;
  EXPECT_EQ(find_template(queue(), image, part, Method::ccoeff_normed, options).size(), 3U);
  options.top = 1;
  EXPECT_EQ(find_template(queue(), image, part, Method::ccoeff_normed, options).size(), 1U);
}

TEST(View, ASearchRefusesAFlatTemplateButAMapDoesNot) {
  const Pixels image = noise({30, 20}, Format::gray8, 5), plain = flat({4, 4}, Format::gray8, 9);
  const Matcher matcher(queue(), std::vector<View>{crop(image, {}, {4, 4}), plain},
                        Method::ccoeff_normed);
  EXPECT_EQ(matcher.flat_templates(), std::vector<std::size_t>{1});
  EXPECT_TRUE(fails([&] { matcher.find(queue(), image); }, "template 1 is flat"));
  const Guarded device_image{image}, device_plain{plain};
  EXPECT_TRUE(
      fails([&] { find_template(queue(), device_image, device_plain, Method::ccoeff); }, "sqdiff"));
  const Pixels map = score_map(queue(), {image, plain}, Engine::automatic);
  EXPECT_TRUE(same(map, flat(map.size(), Format::gray32f, 0)));
}

}  // namespace
}  // namespace clpix::test

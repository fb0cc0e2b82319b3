// Registration and warping. tests/python/test_films.py has the microscope's scenes, and SciPy.
#include <cmath>

#include "cases/image_objects.hpp"
#include "reference/warp.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

testing::AssertionResult is_shift(const Registration& found, double dx, double dy,
                                  double tolerance = 0.05) {
  if (found.status == ShiftStatus::ok && std::hypot(found.dx - dx, found.dy - dy) <= tolerance)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << found.dx << ", " << found.dy << " with the status " << static_cast<int>(found.status);
}

TEST(Register, FindsAnyShiftBetweenCropsOfAnySizeAndType) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    const Pixels scene = noise({420, 420}, random.pick(channel_formats()), seed);
    const Rect first{140, 140, random.between(100, 140), random.between(100, 140)};
    const Rect second{random.between(100, 190), random.between(100, 190), random.between(100, 140),
                      random.between(100, 140)};
    const double dx = first.x - second.x, dy = first.y - second.y;
    RegisterOptions options;
    if (random.one_in(2)) options = {{dx + 2.4, dy - 3}, random.between(5, 30)};
    if (random.one_in(3))
      options.band = random.pick(std::array<PassBand, 3>{{{0, 0}, {0, 3}, {1, 0}}});
    const Pixels mask = flat({first.width, first.height}, Format::gray8, 1);
    reference::fill(mask.region({50, 40, 9, 30}), 0);
    const Pixels spoilt = reference::copy_of(scene.region(first));
    reference::fill(spoilt.region({50, 40, 9, 30}), 0);
    const Guarded there{scene.region(second)};
    EXPECT_TRUE(is_shift(register_pair(queue(), {spoilt, mask}, there, options), dx, dy, 0.1));
  }
}

TEST(Register, TakesAnOverlapOfFivePerCentAndSaysItsCover) {
  const Pixels scene = noise({780, 400}, Format::gray8, 1);
  const Registration found =
      register_pair(queue(), scene.region({0, 0, 400, 400}), scene.region({380, 0, 400, 400}));
  EXPECT_TRUE(is_shift(found, -380, 0, 0.1));
  EXPECT_FLOAT_EQ(found.cover, 0.05F);
}

TEST(Register, TheStatusSaysWhyAShiftCannotBeUsed) {
  const Pixels scene = noise({140, 128}, Format::gray8, 2),
               other = noise({128, 128}, Format::gray8, 3);
  const HostView first = scene.region({0, 0, 128, 128}), second = scene.region({6, 0, 128, 128});
  const auto status = [&](const View& with, const RegisterOptions& options = {}) {
    return register_pair(queue(), first, with, options).status;
  };
  EXPECT_EQ(status(second, {{}, 7}), ShiftStatus::ok);
  EXPECT_EQ(status(second, {{}, 6}), ShiftStatus::edge);
  EXPECT_EQ(status(second, {{}, 5}), ShiftStatus::edge);
  EXPECT_NE(status(second, {{40, 0}, 20}), ShiftStatus::ok);
  EXPECT_EQ(status(other), ShiftStatus::outlier);
  EXPECT_EQ(status(flat({128, 128}, Format::gray32f, 0.3)), ShiftStatus::flat);
  EXPECT_EQ(status({second, flat({128, 128}, Format::gray8, 0)}), ShiftStatus::invalid);
  EXPECT_EQ(status(flat({128, 128}, Format::gray8, 7), {{}, {}, {}, 7}), ShiftStatus::invalid);
  EXPECT_EQ(status(second, {{500, 0}, 8}), ShiftStatus::invalid);
  for (const Size size : {Size{1, 1}, Size{1, 40}, Size{3, 2}}) {
    const HostView tiny = scene.region({0, 0, size.width, size.height});
    EXPECT_NE(register_pair(queue(), tiny, tiny).status, ShiftStatus::ok);
  }
  const Pixels tiled{{120, 120}, Format::gray8};
  for (int i = 0; i < 100; ++i)
    reference::paste(scene.region({0, 0, 12, 12}), tiled, {i % 10 * 12, i / 10 * 12});
  EXPECT_EQ(register_pair(queue(), tiled, tiled).status, ShiftStatus::outlier);
}

TEST(Register, TakesWidePixelsAndImageObjects) {
  const Pixels scene = noise({110, 100}, Format::gray8, 4),
               second = crop(scene, {7, 0}, {100, 100});
  std::vector<double> wide(std::size_t{100} * 100);
  for (int i = 0; i < 100 * 100; ++i)
    wide[i] = 1e9 + reference::sample(scene, {i % 100, i / 100}) / 100;
  const cases::ImageObject object{runtime(), {100, 100}, {CL_R, CL_UNORM_INT8}, second.data()};
  EXPECT_TRUE(
      is_shift(register_pair(queue(), {wide.data(), {100, 100}, Format::gray64f}, object), -7, 0));
}

TEST(Register, WrongOptionsAreRefused) {
  const Pixels image = noise({200, 200}, Format::gray8, 5);
  const auto with = [&](const RegisterOptions& options) {
    return [&image, options] { register_pair(queue(), image, image, options); };
  };
  EXPECT_TRUE(fails(with({{not_a_number, 0}}), "guess"));
  EXPECT_TRUE(fails(with({{}, 0}), "search"));
  EXPECT_TRUE(fails(with({{}, {}, {3, 2}}), "wider"));
  EXPECT_TRUE(fails(with({{}, {}, {-1, 0}}), "from 0 to 100"));
  EXPECT_TRUE(fails(with({{}, {}, {}, {}, 100'000}), "scratch budget", ErrorKind::out_of_memory));
}

TEST(Warp, FollowsTheSamplersDefinition) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    const Pixels source =
        noise({random.between(1, 50), random.between(1, 40)}, random.pick(channel_formats()), seed);
    const Pixels mask = random.one_in(4) ? reference::random_mask(source.size(), seed) : Pixels{};
    Matrix matrix{};
    for (std::size_t i = 0; i < 6; ++i)
      matrix.at(i) = random.between(-80, 80) / (i % 3 == 2 ? 8.0 : 64.0);
    const Guarded result{{random.between(1, 40), random.between(1, 20)}, source.format()};
    warp(queue(), {Guarded{source}, Guarded{mask}}, result, matrix, {1});
    EXPECT_EQ(reference::warp_fault(result.read(), source, mask, matrix, 1), "");
  }
}

TEST(Warp, WholePixelsAreCopiedToTheBitHoweverFarTheyLie) {
  const Pixels source = noise({70'000, 3}, Format::gray32f, 1), result{{20, 2}, Format::gray32f};
  const std::array odd{not_a_number, infinity, -0.0, 1e-42, 3e38};
  for (std::size_t i = 0; i < odd.size(); ++i)
    reference::set_pixel(source, {69'970 + 2 * static_cast<int>(i), 1}, odd.at(i));
  warp(queue(), source, result, translation(69'967, 1));
  EXPECT_TRUE(same(result, source.region({69'967, 1, 20, 2})));
}

TEST(Warp, NodataGivesTheValueOutsideAndDoesNotBleed) {
  const Pixels source = flat({20, 20}, Format::gray16, 500), result{source.size(), source.format()};
  reference::set_pixel(source, {10, 10}, 65535);
  warp(queue(), source, result, translation(0.25, 0.25), {-4, 65535});
  reference::set_pixel(source, {10, 10}, 0);
  EXPECT_TRUE(same(result, source));
}

TEST(Warp, WrongCallsAreRefused) {
  const Pixels source = noise({20, 20}, Format::gray8, 2), result{source.size(), source.format()};
  EXPECT_TRUE(fails([&] { warp(queue(), source, source, translation(1, 0)); }, "overlaps"));
  EXPECT_TRUE(
      fails([&] { warp(queue(), source, result, translation(not_a_number, 0)); }, "finite"));
  EXPECT_TRUE(fails([&] { warp(queue(), source, result, translation(0, 2e9)); }, "2^30"));
  EXPECT_TRUE(
      fails([&] { warp(queue(), source, result, translation(0, 0), {not_a_number}); }, "NaN"));
  EXPECT_TRUE(fails(
      [&] {
        warp(queue(), source, Pixels{source.size(), Format::gray16}, translation(0, 0));
      },
      "format"));
}

}  // namespace
}  // namespace clpix::test

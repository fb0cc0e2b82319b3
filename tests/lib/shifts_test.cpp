#include <cmath>

#include "call_counts.hpp"
#include "support/shifts.hpp"

namespace clpix::test {
namespace {

using reference::ImagePair;
using reference::particles;

Shifts by_brute_force(const ImagePair& images, const ShiftOptions& options) {
  Shifts all;
  for (const Rect window : reference::windows_of(images.first.size(), options)) {
    all.push_back(reference::whole_shift(
        images, window, options.guesses.empty() ? Point{} : options.guesses[all.size()], options));
  }
  return all;
}

/// From the maps that match_template() gives for each window.
Shifts by_maps(const Pixels& first, const Pixels& second, const ShiftOptions& options) {
  Shifts all;
  for (const Rect window : reference::windows_of(first.size(), options)) {
    const Pixels map = score_map(
        queue(), {second, reference::copy_of(first.region(window)), options.method}, Engine::fft);
    const auto score_at = [&](Point at) {
      const bool inside = at.x >= 0 && at.y >= 0 && at.x < map.width() && at.y < map.height();
      return std::pair<float, float>(inside ? reference::sample(map, at) : not_a_number, 1);
    };
    const Point guess = options.guesses.empty() ? Point{} : options.guesses[all.size()];
    all.push_back(reference::whole_shift({first, second}, window, guess, options, score_at));
  }
  return all;
}

ShiftOptions random_options(Random& random, Size size, int least_side, int largest_side,
                            int widest) {
  ShiftOptions options;
  options.refine = false;
  options.method = random.pick(all_methods);
  options.search = random.between(1, widest);
  options.window = random.between(least_side, largest_side);
  options.step = random.between(size.width / 4, size.width);
  if (random.one_in(3)) {
    options.search_y = random.between(1, widest);
    options.window_y = random.between(least_side, largest_side);
    options.step_y = random.between(size.width / 4, size.width);
  }
  options.scratch_budget = random.pick(std::array{0, 0, 4}) * megabyte;
  for (int left = random.one_in(2) ? random.between(1, 6) : 0; left > 0; --left) {
    const Size part{random.between(least_side, largest_side),
                    random.between(least_side, largest_side)};
    const Point at = random.point_in(map_size(size, part));
    options.windows.push_back({at.x, at.y, part.width, part.height});
  }
  const std::size_t guesses = random.one_in(2) ? reference::windows_of(size, options).size() : 0;
  while (options.guesses.size() < guesses) {
    options.guesses.push_back(
        {random.between(-6, 6) * (random.one_in(9) ? 50 : 1), random.between(-6, 6)});
  }
  return options;
}

TEST(Shifts, HaveTheBitsOfMatchTemplate) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random{seed};
    const Format format = seed % 2 == 0 ? random.pick(channel_formats())
                                        : random.pick(std::array{Format::gray8, Format::bgr8});
    const Size size{random.between(125, 150), random.between(125, 150)};
    const Pixels scene = noise({size.width + 3, size.height + 2}, format, seed);
    if (reference::is_float(format) && random.one_in(2))
      reference::set_pixel(scene, random.point_in(size), 1e12);
    const Pixels first = crop(scene, {3, 0}, size), second = crop(scene, {0, 2}, size);
    ShiftOptions options =
        random_options(random, size, 1, seed % 3 == 0 ? 50 : 9, seed % 5 == 0 ? 37 : 6);
    const Shifts expected = by_maps(first, second, options);
    for (const Engine engine : {Engine::automatic, Engine::fused, Engine::direct, Engine::fft}) {
      options.engine = engine;
      ASSERT_TRUE(same(in_every_form({first, second}, options), expected))
          << "seed " << seed << " by " << name_of(engine);
    }
  }
}

TEST(Shifts, CountOnlyThePixelsThatCount) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random{seed};
    const Format format = random.pick(channel_formats());
    const Size size{40, 36};
    const Pixels first = noise(size, format, seed), second = noise(size, format, seed + 100);
    const Pixels a_mask = random.one_in(2) ? reference::random_mask(size, seed) : Pixels{};
    const Pixels b_mask = random.one_in(2) ? flat(size, Format::gray8, 9) : Pixels{};
    if (b_mask.data() != nullptr) reference::fill(b_mask.region({10, 10, 7, 12}), 0);
    ShiftOptions options = random_options(random, size, 7, 12, 4);
    if (options.method == Method::sqdiff_normed)
      options.method = Method::sqdiff;  // Its cap makes ties.
    options.min_cover = random.pick(std::array{1.0, 0.7, 0.3});
    if (random.one_in(2)) options.nodata = 5;
    for (const Pixels& image : {first, second}) {
      const Point at = random.point_in({36, 30});
      if (options.nodata || reference::is_float(format)) {
        reference::fill(image.region({at.x, at.y, 4, 6}), options.nodata.value_or(not_a_number));
      }
    }
    const ImagePair images{first, second, a_mask, b_mask};
    const Shifts found = in_every_form(images, options);
    ASSERT_TRUE(same(found, by_brute_force(images, options), 1e-5)) << "seed " << seed;
    options.engine = Engine::fft;
    ASSERT_TRUE(same(in_every_form(images, options), found)) << "seed " << seed;
  }
}

// shifts() spares the windows that are clear of holes, and shifts_into() does not.
TEST(Shifts, WindowsFarFromAHoleScoreAsIfThereWereNone) {
  for (const Format format : {Format::gray8, Format::gray16, Format::gray32f}) {
    const Pixels scene = noise({152, 101}, format, 7);
    const Pixels first = crop(scene, {2, 0}, {150, 100}), second = crop(scene, {0, 1}, {150, 100});
    const Pixels mask = flat(first.size(), Format::gray8, 1);
    reference::fill(mask.region({47, 31, 2, 2}), 0);
    reference::fill(second.region({112, 64, 3, 1}), 5);
    ShiftOptions options{8, 3, 7, Method::ccoeff_normed, false};
    options.nodata = format == Format::gray8 ? std::nullopt : std::optional(5.0);
    for (const double min_cover : {1.0, 0.5}) {
      options.min_cover = min_cover;
      const ImagePair images{first, second, mask, mask};
      EXPECT_TRUE(same(in_every_form(images, options), by_brute_force(images, options), 1e-5));
    }
  }
}

// On a CPU, shifts() corrects its sums for a few holes, and shifts_into() correlates the masks.
// On a GPU, the fused engine corrects them.
TEST(Shifts, ScatteredHolesGiveTheSameBitsInEveryForm) {
  for (std::uint64_t seed = 0; seed < 14; ++seed) {
    Random random{seed};
    const bool is_largest = seed >= 12;  // Its squares reach 2^30, and take two primes.
    const Size size = is_largest ? Size{270, 264} : Size{120, 110};
    const Pixels first = noise(size, Format::gray8, seed), second = noise(size, Format::gray8, 99);
    const Pixels a_mask = flat(size, Format::gray8, 1), b_mask = flat(size, Format::gray8, 1);
    ShiftOptions options{random.between(5, 50), random.between(1, 20), 23,
                         static_cast<Method>(seed % 6), false};
    options.window_y = random.between(5, 50);
    if (is_largest) {
      options = {256, 4, 3, seed == 12 ? Method::sqdiff : Method::ccoeff_normed, false};
      reference::fill(first.region({0, 0, 270, 262}), 0);
    }
    if (seed % 4 == 3) options.nodata = 5;
    for (int i = 0; i < 60; ++i) {
      reference::set_pixel(b_mask, random.point_in(size), 0);
      if (seed != 12) reference::set_pixel(a_mask, random.point_in(size), 0);
    }
    options.min_cover = 0.5;
    options.engine = Engine::fft;
    SCOPED_TRACE(seed);
    const Pixels mask = seed % 5 == 0 ? Pixels{} : a_mask;
    const Shifts found = in_every_form({first, second, mask, b_mask}, options);
    if (is_largest) continue;
    options.engine = Engine::fused;
    EXPECT_TRUE(same(in_every_form({first, second, mask, b_mask}, options), found));
  }
}

// A GPU transforms rows of 32 to 128 points, and columns of over 256, in ways of their own.
TEST(Shifts, TransformsOfEveryShapeGiveTheSameBits) {
  const Pixels first = noise({300, 300}, Format::gray16, 1),
               second = noise({300, 300}, Format::gray16, 2);
  for (const Size window : {Size{20, 100}, {60, 60}, {100, 20}, {250, 9}, {9, 280}, {280, 30}}) {
    ShiftOptions options{window.width, 2, 140, Method::ccoeff_normed, false};
    options.window_y = window.height;
    options.engine = Engine::direct;
    const Shifts expected = shifts(queue(), first, second, options);
    options.engine = Engine::fft;
    EXPECT_TRUE(same(shifts(queue(), first, second, options), expected)) << to_string(window);
  }
}

TEST(Shifts, SayWhyAWindowHasNone) {
  const Pixels first = noise({100, 30}, Format::gray8, 1), second = reference::copy_of(first);
  const Pixels mask = flat(first.size(), Format::gray8, 1);
  reference::fill(first.region({30, 10, 8, 8}), 50);
  reference::fill(second.region({45, 0, 20, 30}), 50);
  reference::set_pixel(mask, {73, 13}, 0);
  ShiftOptions options;
  options.search = 3;
  options.windows = {{10, 10, 8, 8}, {30, 10, 8, 8}, {50, 10, 8, 8}, {70, 10, 8, 8}, {0, 10, 8, 8}};
  for (const Method method : {Method::ccoeff_normed, Method::sqdiff}) {
    options.method = method;
    options.refine = method == Method::ccoeff_normed;
    const Shifts found = in_every_form({first, second, mask}, options);
    const std::array wanted{ShiftStatus::ok, ShiftStatus::flat, ShiftStatus::flat,
                            ShiftStatus::invalid,
                            options.refine ? ShiftStatus::ok : ShiftStatus::edge};
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      EXPECT_EQ(found[i].status, wanted.at(i)) << i;
      EXPECT_EQ(std::isnan(found[i].dx), i >= 1 && i <= 3) << i;
    }
    EXPECT_NEAR(found[0].dx, 0, 1e-4);
  }
}

TEST(Shifts, RefiningHasNoBiasOnSmallParticles) {
  constexpr Size size{120, 120};
  ShiftOptions options;
  options.search = 4;
  for (const double diameter : {2.0, 3.0, 5.0}) {
    for (const double fraction : {0.0, 0.15, 0.3, 0.5, 0.8}) {
      const Format format = diameter == 2   ? Format::gray8
                            : diameter == 3 ? Format::bgr16s
                                            : Format::gray32f;
      const Pixels first = particles(size, format, diameter),
                   second = particles(size, format, diameter, 1 + fraction, -fraction);
      const Shifts found = in_every_form({first, second}, options);
      double bias_x = 0, bias_y = 0;
      for (const Shift& shift : found) {
        ASSERT_LT(std::hypot(shift.dx - 1 - fraction, shift.dy + fraction), 0.06)
            << reference::describe(shift);
        bias_x += (shift.dx - 1 - fraction) / static_cast<double>(found.size());
        bias_y += (shift.dy + fraction) / static_cast<double>(found.size());
      }
      EXPECT_LT(std::max(std::abs(bias_x), std::abs(bias_y)), 0.015)
          << diameter << " pixels at " << fraction;
    }
  }
}

TEST(Shifts, APeakBeyondTheSearchIsFlaggedUnlessRefiningReachesIt) {
  const Pixels first = particles({90, 90}, Format::gray8, 4),
               second = particles({90, 90}, Format::gray8, 4, 2.75, 0);
  ShiftOptions options{32, 2, 40};
  for (const bool refine : {false, true}) {
    options.refine = refine;
    for (const Shift& shift : shifts(queue(), first, second, options)) {
      EXPECT_EQ(shift.status, refine ? ShiftStatus::ok : ShiftStatus::edge);
      EXPECT_NEAR(shift.dx, refine ? 2.75 : 2, 0.03);
    }
  }
}

TEST(Shifts, RefiningIgnoresHolesLevelsAndMagnitudes) {
  constexpr Size size{60, 60};
  for (const double scale : {1e-30, 0.05, 1e30}) {
    const Pixels first = particles(size, Format::gray32f, 4),
                 second = particles(size, Format::gray32f, 4, 0.4, 0.25);
    for (const Point at : reference::sample_positions(size, reference::area(size))) {
      reference::set_pixel(first, at, (reference::sample(first, at) + 100) * scale);
      reference::set_pixel(second, at, (reference::sample(second, at) * 3 + 700) * scale);
    }
    reference::set_pixel(first, {20, 20}, not_a_number);
    reference::fill(second.region({30, 30, 3, 3}), -9999);
    ShiftOptions options;
    options.windows = {{14, 14, 32, 32}};
    options.search = 3;
    options.nodata = -9999;
    options.min_cover = 0.9;
    const Shift shift = in_every_form({first, second}, options).at(0);
    EXPECT_NEAR(shift.dx, 0.4, 0.01) << scale;
    EXPECT_NEAR(shift.dy, 0.25, 0.01) << scale;
  }
}

TEST(Shifts, RefiningBearsDeadPixels) {
  const Pixels first = particles({80, 80}, Format::gray8, 4),
               second = particles({80, 80}, Format::gray8, 4, 0.4, -0.3);
  const Pixels alive = flat(first.size(), Format::gray8, 1);
  Random random{4};
  for (int dead = 0; dead < 640; ++dead)
    reference::set_pixel(alive, random.point_in(alive.size()), 0);
  ShiftOptions options{32, 4, 16};
  options.min_cover = 0.5;
  for (const Shift& shift : in_every_form({first, second, alive, alive}, options)) {
    EXPECT_LT(std::hypot(shift.dx - 0.4, shift.dy + 0.3), 0.08) << reference::describe(shift);
  }
}

TEST(Shifts, AWindowWithOnePositionIsAtTheEdge) {
  const Pixels image = noise({20, 20}, Format::gray8, 5);
  ShiftOptions options;
  options.windows = {{0, 0, 20, 20}};
  options.refine = false;
  const Shift shift = shifts(queue(), image, image, options).at(0);
  EXPECT_EQ(shift.status, ShiftStatus::edge);
  EXPECT_EQ(shift.rival, -1);
}

TEST(Shifts, ThousandsOfWindowsTakeAFewLaunchesOrASmallBudget) {
  for (const Format format : {Format::gray8, Format::gray16}) {
    const Pixels scene = noise({402, 301}, format, 2);
    const Pixels first = crop(scene, {2, 0}, {400, 300}), second = crop(scene, {0, 1}, {400, 300});
    const Guarded a{first}, b{second};
    ShiftOptions options{8, 3, 5};
    options.refine = false;
    const long before = call_counts().launches;
    const Shifts all = shifts(queue(), a, b, options);
    EXPECT_LT(call_counts().launches - before, 30);
    ASSERT_EQ(all.size(), 78U * 58U);
    for (const Shift& shift : all) ASSERT_TRUE(shift.dx == 2 && shift.dy == -1 && shift.score == 1);

    const Queue own = fresh_queue();
    options.scratch_budget = 300'000;
    EXPECT_TRUE(same(shifts(own, a, b, options), all));
    EXPECT_TRUE(same(shifts(own, first, second, options), all));
    EXPECT_LE(own.runtime().scratch().peak_bytes, options.scratch_budget);
  }
}

TEST(Shifts, WhatDoesNotFitIsNamed) {
  const Pixels image = noise({64, 50}, Format::gray8, 3);
  const auto refuses = [&](const std::function<void(ShiftOptions&)>& change,
                           const std::string& cause) {
    ShiftOptions options{16, 4, 16};
    change(options);
    return fails([&] { shifts(queue(), image, image, options); }, cause);
  };
  EXPECT_EQ(shift_grid({1024, 1024}, {}), (Size{61, 61}));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.window = 43; }, "needs 51 pixels"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.search = 18; }, "does not fit"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.search = 0; }, "margin"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.window = INT32_MAX; }, "does not fit"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.step = 0; }, "step"));
  EXPECT_TRUE(refuses(
      [](ShiftOptions& o) {
        o.windows = {{0, 0, 4, 4}, {60, 0, 5, 4}};
      },
      "window 1"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.guesses = {{1, 1}, {1, 1}}; }, "guesses"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.window_y = 43; }, "51 pixels down"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.search_y = 0; }, "margin"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.step_y = 0; }, "step"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.shape = static_cast<WindowShape>(3); }, "shape"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.fill = true, o.refine = false; }, "filled"));
  EXPECT_TRUE(
      refuses([](ShiftOptions& o) { o.earlier = {{}}, o.earlier[0].dx = NAN; }, "no shift"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.earlier = {{}}, o.earlier[0].dx = 1e9; }, "at most"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.earlier = {{}}, o.guesses = {{}}; }, "not both"));
  EXPECT_TRUE(refuses([](ShiftOptions& o) { o.engine = Engine::clfft; }, "engine"));
  EXPECT_TRUE(fails([&] { shifts(queue(), image, image.region({0, 0, 64, 49})); }, "second image"));
  const Guarded on_device{image}, small{{7, 1}, Format::gray32u, Placement::tight};
  EXPECT_TRUE(fails(
      [&] {
        shifts_into(queue(), on_device, on_device, small.buffer(), 0, {16, 4, 16});
      },
      "result"));
}

}  // namespace
}  // namespace clpix::test

// A film gives each frame the result that it would get alone.
#include <cmath>
#include <cstring>

#include "support/matching.hpp"

namespace clpix::test {
namespace {

using AllHits = std::vector<std::vector<Match>>;

AllHits hits_of(const Matcher& matcher, const Film& film, const FindOptions& options = {},
                const Queue& on = queue()) {
  AllHits all;
  matcher.find_each(
      on, film,
      [&](std::size_t frame, std::vector<Match> hits) {
        EXPECT_EQ(frame, all.size());
        all.push_back(std::move(hits));
      },
      options);
  return all;
}

auto fields_of(const std::vector<Match>& hits) {
  std::vector<std::tuple<std::size_t, int, int, float, double, double, float>> fields;
  fields.reserve(hits.size());
  for (const Match& hit : hits)
    fields.emplace_back(hit.template_index, hit.x, hit.y, hit.score, hit.subpixel_x, hit.subpixel_y,
                        hit.cover);
  return fields;
}

/// Noise; few levels, which make ties; or, as floats, at magnitudes that need other units.
Pixels random_frame(Random& random, Size size, Format format) {
  const double gain = std::ldexp(1, random.pick(std::array{0, 0, 3, 20, -40}));
  if (random.one_in(8)) return flat(size, format, 1);
  if (random.one_in(3)) return whole_noise(size, format, random.next(), {0, 1});
  return reference::is_float(format) ? noise(size, format, random.next(), {-gain, gain})
                                     : noise(size, format, random.next());
}

TEST(Film, FindEachGivesTheHitsOfALoop) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    const Format format = random.pick(
        std::array{Format::gray8, Format::gray8, Format::bgra8, Format::gray16, Format::gray32f});
    const Size size{random.between(12, 70), random.between(20, 40)};
    const int count = random.between(2, 7), gap = random.between(0, 1);
    const Pixels reel{{size.width + gap, (size.height + gap) * count}, format};
    const auto part = [&](int i) {
      return Rect{0, i * (size.height + gap), size.width, size.height};
    };
    for (int i = 0; i < count; ++i)
      reference::paste(random_frame(random, size, format), reel, {0, part(i).y});
    const Pixels mask = random.one_in(5) ? reference::random_mask(size, seed) : Pixels{};
    if (mask.data() != nullptr) reference::fill(mask.region({0, 0, 11, size.height}), 1);

    std::vector<Pixels> patterns(random.between(1, 3));
    for (Pixels& pattern : patterns)
      pattern = noise({random.between(3, 9), random.between(3, 9)}, format, random.next());
    MatchOptions how;
    how.min_cover = random.one_in(8) ? 0.5 : 1;
    how.extent = random.pick(std::array{Extent::valid, Extent::full});
    const Method method = random.pick(std::array{Method::sqdiff, Method::ccoeff_normed});
    const Matcher matcher(queue(), std::vector<View>(patterns.begin(), patterns.end()), method,
                          how);
    FindOptions options{random.pick(std::array<std::size_t, 6>{1, 1, 3, 20, 200, 0}),
                        {},
                        random.pick(std::array{0.0, 0.25, 1.0}),
                        random.one_in(2),
                        random.one_in(3)};
    if (random.one_in(2) && method != Method::sqdiff) options.threshold = 0.3F;
    options.refine = options.top <= 3 && options.top != 0 && random.one_in(2);

    const Guarded reel_there{reel}, mask_there{mask};
    const bool on_device = random.one_in(3);
    const auto frame = [&](int i) {
      return on_device ? View{reel_there.region(part(i)), mask_there}
                       : View{reel.region(part(i)), mask};
    };
    std::vector<View> views{frame(0)};
    if (random.one_in(2)) {
      views[0].frames = count;
      views[0].frame_pitch = views[0].image.pitch() * (size.height + gap);
    } else {
      for (int i = 1; i < count; ++i) views.push_back(frame(i));
    }
    const AllHits all = hits_of(matcher, views, options);
    ASSERT_EQ(all.size(), count);
    for (int i = 0; i < count; ++i)
      EXPECT_EQ(fields_of(all[i]), fields_of(matcher.find(queue(), frame(i), options)))
          << "frame " << i;
  }
}

TEST(Film, AFloatFrameKeepsItsOwnUnitBesideBrighterOnes) {
  const Pixels frame = noise({40, 30}, Format::gray32f, 1), reel{{40, 120}, Format::gray32f};
  const std::array gains{1.0, 1e-12, 10.0, 10.0};
  for (int i = 0; i < 40 * 120; ++i)
    reference::set_pixel(reel, {i % 40, i / 40},
                         gains.at(i / 1200) * reference::sample(frame, {i % 40, i / 40 % 30}));
  const Matcher matcher(queue(), frame.region({21, 13, 8, 8}), Method::ccoeff_normed);
  View film = reel.region({0, 0, 40, 30});
  film.frames = 4;
  const AllHits all = hits_of(matcher, film, {5, {}});
  for (int i = 0; i < 4; ++i)
    EXPECT_EQ(fields_of(all.at(i)),
              fields_of(matcher.find(queue(), reel.region({0, 30 * i, 40, 30}), {5, {}})))
        << i;
}

TEST(Film, SmallFramesShareLaunchesWithinTheBudget) {
  int launches = 0;
  RuntimeOptions options = runtime_options();
  options.trace = [&](const char*, cl_event) { ++launches; };
  const Queue on = fresh_queue(options);
  const Pixels reel = noise({32, 32 * 2000}, Format::gray8, 1);
  const Matcher matcher(on, reel.region({5, 32 * 1999 + 7, 8, 8}), Method::sqdiff,
                        {Engine::automatic, 4 * megabyte});
  View film = reel.region({0, 0, 32, 32});
  film.frames = 2000;
  const AllHits all = hits_of(matcher, film, {}, on);
  EXPECT_EQ(std::tuple(all.at(1999).at(0).x, all[1999][0].y, all[1999][0].score),
            std::tuple(5, 7, 0));
  EXPECT_LT(launches, 500);
  EXPECT_LE(on.runtime().scratch().peak_bytes, 4 * megabyte);
}

TEST(Film, AWrongFrameHasItsNumberAndComesAfterTheEarlierResults) {
  const Pixels frame = noise({30, 20}, Format::gray8, 2);
  const Matcher matcher(queue(), frame.region({3, 4, 8, 8}), Method::sqdiff);
  for (const Pixels& wrong :
       {noise({30, 21}, Format::gray8, 3), noise({30, 20}, Format::gray16, 3)}) {
    Film film = std::vector<View>{frame, frame, frame, wrong, frame};
    film.first_number = 10;
    std::vector<std::size_t> numbers;
    const auto take = [&](std::size_t number, const std::vector<Match>&) {
      numbers.push_back(number);
    };
    EXPECT_TRUE(fails([&] { matcher.find_each(queue(), film, take); }, "frame 13: "));
    EXPECT_EQ(numbers, (std::vector<std::size_t>{10, 11, 12}));
  }
  const Guarded one{frame, Placement::tight};
  View beyond = one;
  beyond.frames = 2;
  EXPECT_TRUE(fails([&] { hits_of(matcher, beyond); }, "frame 1: the image reaches beyond"));
  EXPECT_TRUE(hits_of(matcher, std::vector<View>{}).empty());
}

TEST(Film, TakingMayThrowToEndTheCall) {
  const Pixels frame = noise({300, 200}, Format::gray8, 2);
  const Matcher matcher(queue(), frame.region({3, 4, 8, 8}), Method::sqdiff,
                        {Engine::automatic, 4 * megabyte});
  const Film film = std::vector<View>(20, frame);
  EXPECT_THROW(matcher.find_each(queue(), film,
                                 [](std::size_t, const std::vector<Match>&) {
                                   throw std::range_error("enough");
                                 }),
               std::range_error);
  EXPECT_EQ(hits_of(matcher, film).at(19).at(0).y, 4);
}

TEST(Film, LocateEachAndRegisterEachGiveTheResultsOfALoop) {
  std::vector<Pixels> frames;
  for (const double shift : {0.0, 1.3, -2.6, 4.0})
    frames.push_back(reference::smooth_scene({96, 80}, Format::gray16, shift, shift / 2));
  frames.push_back(flat({96, 80}, Format::gray16, 5));
  const Locator locator(queue(), frames[0].region({30, 20, 32, 32}), {{-5, 5}});
  std::size_t taken = 0;
  locator.locate_each(queue(), frames, [&](std::size_t frame, const std::vector<Pose>& poses) {
    const std::vector<Pose> alone = locator.locate(queue(), frames.at(frame));
    ASSERT_EQ(poses.size(), alone.size());
    taken += poses.empty() ? 0 : 1;
    for (std::size_t i = 0; i < poses.size(); ++i) EXPECT_EQ(poses[i].matrix, alone[i].matrix);
  });
  for (const RegisterOptions& options : {RegisterOptions{}, RegisterOptions{{1, 0}, 9, {0, 0}}}) {
    register_each(
        queue(), frames[0], frames,
        [&](std::size_t frame, const Registration& found) {
          const Registration alone = register_pair(queue(), frames[0], frames.at(frame), options);
          EXPECT_EQ(
              std::memcmp(&found, &alone, offsetof(Registration, status) + sizeof(ShiftStatus)), 0)
              << frame;
          ++taken;
        },
        options);
  }
  EXPECT_EQ(taken, 14U);
}

}  // namespace
}  // namespace clpix::test

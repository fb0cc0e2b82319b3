// Matching only the pixels that count.
#include "cases/description.hpp"
#include "cases/templates.hpp"
#include "reference/find.hpp"
#include "reference/match.hpp"

namespace clpix::cases {
namespace {

MatchOptions with_cover(double min_cover, Engine engine = Engine::automatic) {
  MatchOptions options{engine};
  options.min_cover = min_cover;
  options.extent = Extent::same;
  return options;
}

/// A map of a crop, over an image that has a mask.
Prepare masked_map(const Crop& crop, Method method, const MatchOptions& options) {
  return [=](Fixture& fixture) -> Job {
    const Pixels mask = reference::random_mask(fixture.job().size, 4);
    const Operand image = fixture.input(), image_mask = fixture.input(mask);
    const Pattern pattern = patterns_of(fixture, {crop}).front();
    const Operand map = fixture.output(fixture.job().size, Format::gray32f);
    const auto run = [=, matcher = matcher_of(fixture, {pattern}, method, options)](
                         const Queue& queue, const WaitList& wait) {
      if (image.on_device())
        return matcher.match(queue, {image.device, image_mask.device}, {map.device}, wait);
      matcher.match(queue, {image.host, image_mask.host}, {map.host}, {}, wait);
      return Event{};
    };
    const auto check = [=, &fixture]() -> Verdict {
      const reference::BruteForce truth{
          fixture.picture(), pattern.pixels, method, pattern.mask, {mask, {}, options.min_cover}};
      return truth.check(fixture.read_all(map),
                         reference::sample_positions(fixture.job().size, 150),
                         reference::origin_of(options.extent, pattern.pixels.size()));
    };
    return {run, check};
  };
}

/// A mask with a few blots, as of dirt on a slide.
Pixels blotted(Size size, std::uint64_t seed) {
  Pixels mask{size, Format::gray8};
  reference::fill(mask, 1);
  reference::Random random{seed};
  const Size blot{size.width / 16 + 1, size.height / 16 + 1};
  for (int i = 0; i < 20; ++i) {
    const Point at = random.point_in(map_size(size, blot));
    reference::fill(mask.region({at.x, at.y, blot.width, blot.height}), 0);
  }
  return mask;
}

/// The picture is one tile. The other shares its lower right part.
Job register_tiles(Fixture& fixture) {
  const Case& job = fixture.job();
  const Size size = job.size;
  const Point offset{size.width * 5 / 8, size.height / 8};
  const Pixels other = reference::noise(size, job.format, 5);
  reference::paste(
      fixture.picture().region({offset.x, offset.y, size.width - offset.x, size.height - offset.y}),
      other);
  const MaskedImage first{fixture.input().device, fixture.input(blotted(size, 6)).device};
  const Template second{fixture.input(other).device, fixture.input(blotted(size, 7)).device};
  const Engine engine = job.match.engine;
  const auto hits = std::make_shared<std::vector<Match>>();
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    *hits = find_template(queue, first, second, Method::ccoeff_normed, {}, with_cover(0.1, engine),
                          wait);
    return Event{};
  };
  const auto check = [=]() -> Verdict {
    return reference::difference(*hits, {{0, offset.x, offset.y, 1}});
  };
  return {run, check, 0, [=] { return text_of(*hits); }};
}

}  // namespace

void describe_holes(Description& holes) {
  holes.rank = 7;
  const Crop crop{{3, 2, 4, 3}};
  constexpr Size size{14, 9};
  constexpr Method normed = Method::ccoeff_normed;
  const Pixels with_outlier = reference::noise(size, Format::gray32f, 1);
  reference::set_pixel(with_outlier, {12, 7}, 1e9);
  holes.tiny.emplace_back("by fft", masked_map(crop, Method::ccoeff, with_cover(0.3, Engine::fft)),
                          size, Format::gray8);
  holes.tiny.emplace_back("deep", masked_map(crop, Method::sqdiff, with_cover(0.3, Engine::fft)),
                          size, Format::gray16);
  holes.tiny.emplace_back("with an outlier",
                          masked_map(crop, Method::sqdiff, with_cover(0.3, Engine::direct)),
                          with_outlier);

  const Prepare partial = masked_map({{31, 17, 9, 7}}, Method::ccorr, with_cover(0.4));
  holes.typical.emplace_back("of floats", partial, typical_size, Format::gray32f);
  holes.typical.emplace_back("streamed", partial, typical_size, Format::gray8, Memory::ordinary);

  for (const Engine engine : {Engine::fft, Engine::direct}) {
    std::vector<Case> jobs;
    for (const Method method : {Method::sqdiff, Method::ccoeff, normed}) {
      const Prepare work = masked_map({crop.part, true}, method, with_cover(0.3, engine));
      jobs.insert(jobs.end(), {{"u8", work, size, Format::bgr8},
                               {"u16", work, size, Format::gray16},
                               {"f32", work, with_outlier}});
    }
    holes.pins.push_back({0x5a8b7b41e955b985, jobs});
  }

  holes
      .benchmark("templates", {"register-1024", register_tiles, {1024, 1024}, Format::gray16},
                 "two masked tiles; the best hit with a cover of 0.1")
      .operation = "match";
}

}  // namespace clpix::cases

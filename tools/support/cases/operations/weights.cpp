// Matching templates whose masks hold weights.
#include "cases/description.hpp"
#include "cases/templates.hpp"
#include "reference/find.hpp"
#include "reference/match.hpp"

namespace clpix::cases {
namespace {

Pattern weighted_crop(Fixture& fixture, Rect part) {
  const ConstHostView pixels = fixture.picture().region(part);
  const Pixels weights = reference::random_weights(pixels.size(), 3);
  return {pixels,
          weights,
          {part.x, part.y},
          {fixture.device_copy(pixels), fixture.device_copy(weights)}};
}

/// Below a cover of 1, windows overhang the image.
Prepare weighted_map(Rect part, Method method, Engine engine, double min_cover = 1) {
  return [=](Fixture& fixture) -> Job {
    MatchOptions options{engine};
    options.min_cover = min_cover;
    options.extent = min_cover < 1 ? Extent::same : Extent::valid;
    const Pattern pattern = weighted_crop(fixture, part);
    const Size size = map_size(fixture.job().size, pattern.pixels.size(), options.extent);
    const Operand image = fixture.input(), map = fixture.output(size, Format::gray32f);
    const auto run = [=, matcher = matcher_of(fixture, {pattern}, method, options)](
                         const Queue& queue, const WaitList& wait) {
      if (image.on_device()) return matcher.match(queue, image.device, map.device, wait);
      matcher.match(queue, image.host, map.host, {}, wait);
      return Event{};
    };
    const auto check = [=, &fixture]() -> Verdict {
      const reference::BruteForce truth{
          fixture.picture(), pattern.pixels, method, pattern.mask, {{}, {}, min_cover}};
      return truth.check(fixture.read_all(map), reference::sample_positions(size, 150),
                         reference::origin_of(options.extent, pattern.pixels.size()));
    };
    return {run, check};
  };
}

Job timed_map(Fixture& fixture) {
  const Case& job = fixture.job();
  const Size room = map_size(job.size, job.pattern);
  const Rect part{room.width / 2, room.height / 2, job.pattern.width, job.pattern.height};
  return weighted_map(part, job.method, job.match.engine)(fixture);
}

/// One Matcher finds a weighted crop and a plain one.
Job find_mixed(Fixture& fixture) {
  const Size size = fixture.job().size;
  const Rect first{size.width / 2, size.height / 3, size.width / 30 + 5, size.height / 17 + 3};
  const Rect second{1, 2, first.width, first.height};
  const std::vector patterns{weighted_crop(fixture, first), patterns_of(fixture, {{second}})[0]};
  const Operand image = fixture.input();
  const auto hits = std::make_shared<std::vector<Match>>();
  const auto run = [=, matcher = matcher_of(fixture, patterns, Method::ccoeff_normed, {})](
                       const Queue& queue, const WaitList& wait) {
    FindOptions each;
    each.per_template = true;
    *hits = matcher.find(queue, image.device, each, wait);
    return Event{};
  };
  const auto check = [=]() -> Verdict {
    return reference::difference(*hits, {{0, first.x, first.y, 1}, {1, second.x, second.y, 1}});
  };
  return {run, check, 0, [=] { return text_of(*hits); }};
}

}  // namespace

void describe_weights(Description& weights) {
  weights.rank = 8;
  constexpr Rect part{3, 2, 4, 3};
  constexpr Size size{14, 9};
  constexpr Method normed = Method::ccoeff_normed;
  const Pixels with_outlier = reference::noise(size, Format::gray32f, 1);
  reference::set_pixel(with_outlier, {12, 7}, 1e9);
  weights.tiny.emplace_back("by fft", weighted_map(part, Method::ccorr, Engine::fft), size,
                            Format::gray16);
  weights.tiny.emplace_back("overhanging", weighted_map(part, normed, Engine::direct, 0.3), size,
                            Format::gray8);
  weights.tiny.emplace_back("with an outlier", weighted_map(part, Method::sqdiff, Engine::direct),
                            with_outlier);

  const Prepare whole = weighted_map({31, 17, 9, 7}, Method::ccorr, Engine::automatic);
  weights.typical.emplace_back("a map", whole, typical_size, Format::gray8);
  weights.typical.emplace_back("among others", find_mixed, typical_size, Format::gray8);

  for (const Engine engine : {Engine::fft, Engine::direct}) {
    std::vector<Case> jobs;
    for (const Method method : reference::all_methods) {
      const bool overhangs = method == Method::sqdiff || method == normed;
      const Prepare work = weighted_map(part, method, engine, overhangs ? 0.3 : 1);
      jobs.insert(jobs.end(), {{"u8", work, size, Format::bgr8},
                               {"u16", work, size, Format::gray16},
                               {"f32", work, with_outlier}});
    }
    weights.pins.push_back({0x587454013a98ceb1, jobs});
  }

  Case& timed =
      weights.benchmark("templates", {"match-weighted", timed_map, full_hd, Format::gray8},
                        "ccoeff_normed, with a Matcher whose template has weights");
  timed.operation = "match";
  timed.pattern = {64, 64};
}

}  // namespace clpix::cases

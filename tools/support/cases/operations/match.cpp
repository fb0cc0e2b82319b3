#include "reference/match.hpp"

#include <algorithm>
#include <cmath>

#include "cases/description.hpp"
#include "cases/templates.hpp"

namespace clpix::cases {
namespace {

/// The products that brute force may spend on one case.
constexpr std::size_t check_effort = 60'000'000;
/// Of an approximate engine, as a share of the largest score. More is a fault, not rounding.
constexpr double greatest_error = 0.01;

/// Compares with brute force at the crop, the corners and random windows. Those lie on a few rows,
/// so that little of the map need be fetched.
Verdict check_map(const Fixture& fixture, const Pattern& pattern, const Operand& map) {
  constexpr std::size_t most_rows = 24;
  const Case& job = fixture.job();
  const Size size = map.shape().size();
  const std::size_t windows = std::clamp<std::size_t>(
      check_effort / job.pattern_count / reference::area(job.pattern), 7, 2400);
  std::vector<Point> anchors = reference::sample_positions(size, std::min(windows - 1, most_rows));
  anchors.push_back(pattern.origin);

  const reference::BruteForce truth{fixture.picture(), pattern.pixels, job.method, pattern.mask};
  const bool approximate = job.match.engine == Engine::clfft;
  reference::Random random{3};
  double error = 0;
  double largest = 0;
  for (Point at : anchors) {
    const Pixels row = fixture.read(map, {0, at.y, size.width, 1});
    for (std::size_t i = 0; i < windows / anchors.size(); ++i, at.x = random.point_in(size).x) {
      const float score = reference::row<float>(row, 0)[at.x];
      if (!approximate) {
        if (std::string fault = truth.check(score, at); !fault.empty()) return fault;
        continue;
      }
      const double wanted = truth.at(at).value;
      if (std::isnan(wanted) != std::isnan(score)) return truth.check(score, at);
      error = std::fmax(error, std::abs(score - wanted));
      largest = std::fmax(largest, std::abs(wanted));
    }
  }
  Verdict verdict;
  if (approximate) verdict.error = largest > 0 ? error / largest : error;
  if (verdict.error > greatest_error) verdict.fault = "scores are off by " + std::to_string(error);
  return verdict;
}

Job timed_maps(Fixture& fixture) {
  const Case& job = fixture.job();
  const Operand image = fixture.input();
  const std::vector<Pattern> patterns = patterns_of(fixture);
  const std::vector<Operand> maps = maps_of(fixture, patterns);

  Job work;
  if (image.on_device() && job.templates == Templates::per_call) {
    work.run = [=, &job](const Queue& queue, const WaitList& wait) {
      return match_template(queue, image.device, patterns[0].device, maps[0].device, job.method,
                            without_transparency(job.match), wait);
    };
  } else if (image.on_device() && job.templates == Templates::apart) {
    std::vector<Matcher> matchers;
    matchers.reserve(patterns.size());
    for (const Pattern& one : patterns) {
      matchers.push_back(matcher_of(fixture, {one}, job.method, job.match));
    }
    work.run = [=](const Queue& queue, WaitList wait) {
      for (std::size_t i = 0; i < maps.size(); ++i) {
        wait = {matchers[i].match(queue, image.device, maps[i].device, wait)};
      }
      return wait.front();
    };
  } else {
    work.run = [=, matcher = matcher_of(fixture, patterns, job.method, job.match),
                views = device_views(maps)](const Queue& queue, const WaitList& wait) {
      if (image.on_device()) return matcher.match(queue, image.device, views, wait);
      matcher.match(queue, image.host, maps[0].host, {}, wait);
      return Event{};
    };
  }
  work.check = [=, &fixture] {
    Verdict verdict;
    for (std::size_t i = 0; i < patterns.size() && verdict.fault.empty(); ++i) {
      verdict = check_map(fixture, patterns[i], maps[i]);
    }
    return verdict;
  };
  return work;
}

/// The engines give the same bits, and those agree with brute force.
Prepare maps_by(const std::vector<Engine>& engines, const Crop& crop, Method method,
                Templates how = Templates::per_call) {
  return [=](Fixture& fixture) -> Job {
    const ImageView image = fixture.input().device;
    const Pattern pattern = patterns_of(fixture, {crop}).front();
    const std::vector<Operand> maps = maps_of(fixture, std::vector(engines.size(), pattern));
    std::vector<Matcher> matchers;
    for (const Engine engine : engines) {
      if (how != Templates::per_call)
        matchers.push_back(matcher_of(fixture, {pattern}, method, {engine}, Memory::device));
    }
    const auto run = [=](const Queue& queue, WaitList wait) {
      for (std::size_t i = 0; i < engines.size(); ++i) {
        wait = {matchers.empty() ? match_template(queue, image, pattern.device, maps[i].device,
                                                  method, without_transparency({engines[i]}), wait)
                                 : matchers[i].match(queue, image, maps[i].device, wait)};
      }
      return wait.front();
    };
    const auto check = [=, &fixture]() -> Verdict {
      const Pixels first = fixture.read_all(maps[0]);
      for (std::size_t i = 1; i < maps.size(); ++i) {
        const std::string fault = reference::difference(fixture.read_all(maps[i]), first);
        if (!fault.empty()) return reference::name_of(engines[i]) + (" differs: " + fault);
      }
      return check_small_map(fixture, pattern, method, first);
    };
    return {run, check};
  };
}

/// With the template on the host too.
Prepare map_from_host(const Crop& crop, Method method, Templates how) {
  return [=](Fixture& fixture) -> Job {
    const Pattern pattern = patterns_of(fixture, {crop}).front();
    const Operand image = fixture.input(), map = maps_of(fixture, {pattern}).front();
    const MaskedHostImage part{fixture.input(pattern.pixels).host,
                               fixture.input(pattern.mask).host};
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      if (how == Templates::per_call) {
        match_template(queue, image.host, part, map.host, method, {}, wait);
      } else {
        Matcher{queue, part, method, {}, wait}.match(queue, image.host, map.host);
      }
      return Event{};
    };
    return {run, [=, &fixture] {
              return check_small_map(fixture, pattern, method, fixture.read_all(map));
            }};
  };
}

void add_tests(Description& match) {
  const std::vector exact{Engine::fft, Engine::direct, Engine::fused};
  match.tiny.emplace_back("normed", maps_by(exact, {{9, 4, 5, 3}}, Method::ccoeff_normed),
                          Size{21, 13}, Format::gray8);
  match.tiny.emplace_back("deep", maps_by(exact, {{2, 1, 17, 9}}, Method::sqdiff), Size{21, 13},
                          Format::gray16);
  match.tiny.emplace_back("masked", maps_by(exact, {{3, 2, 4, 3}, true}, Method::ccoeff),
                          Size{14, 9}, Format::bgr8);
  match.tiny.emplace_back("in colour", maps_by({Engine::fft}, {{3, 2, 4, 3}}, Method::ccoeff),
                          Size{14, 9}, Format::bgr8);
  const Pixels spoiled = reference::noise({14, 9}, Format::gray32f, 15);
  reference::set_pixel(spoiled, {12, 7}, std::nan(""));
  match.tiny.emplace_back("with a NaN", maps_by(exact, {{3, 2, 4, 3}}, Method::sqdiff_normed),
                          spoiled);
  match.tiny.emplace_back("the least that takes two passes over the columns",
                          maps_by({Engine::fft}, {{1, 1, 1, 257}}, Method::ccorr), Size{2, 512},
                          Format::gray8);
  match.tiny.emplace_back("scores of more than 64 bits",
                          maps_by({Engine::fft}, {{0, 0, 256, 256}}, Method::ccoeff),
                          Size{256, 256}, Format::gray16);

  const Crop crop{{31, 17, 9, 7}};
  match.typical.emplace_back("in one call", maps_by({Engine::fft}, crop, Method::sqdiff),
                             typical_size, Format::gray8);
  match.typical.emplace_back("prepared",
                             maps_by(exact, crop, Method::ccoeff_normed, Templates::together),
                             typical_size, Format::gray8);
  for (const Templates how : {Templates::per_call, Templates::together}) {
    const std::string name =
        how == Templates::per_call ? "all on the host" : "prepared from the host";
    match.tiny.emplace_back(name, map_from_host({{3, 2, 4, 3}, true}, Method::ccoeff, how),
                            Size{14, 9}, Format::gray8, Memory::ordinary);
    match.typical.emplace_back(name, map_from_host(crop, Method::sqdiff, how), typical_size,
                               Format::gray8, Memory::ordinary);
  }

  for (const Engine engine : exact) {
    for (const auto& [method, hash] : {std::pair{Method::sqdiff, 0x839475c5ece09ccfU},
                                       std::pair{Method::ccorr, 0x14034f8ced43302eU}}) {
      const Case job{reference::name_of(engine), maps_by({engine}, {{50, 40, 31, 17}}, method),
                     pinned_size, Format::gray8};
      match.pins.push_back(
          {hash, in_formats(job, {Format::gray8, Format::gray16, Format::gray16s})});
    }
  }
}

void add_benchmarks(Description& match) {
  Case& large = match.benchmark("core", {"match-large", timed_maps, large_size, Format::gray16},
                                "sqdiff, template transform included");
  large.pattern = {4000, 4000};
  large.method = Method::sqdiff;
  for (const int side : {16, 64, 128}) {
    const std::string name = "match-" + std::to_string(side);
    const Size size = side == 128 ? Size{3840, 2160} : full_hd;
    match
        .benchmark("core", {name, timed_maps, size, Format::gray8},
                   "ccoeff_normed, template transform included")
        .pattern = {side, side};
    match.vary(name, "templates", name + "-prepared", "with a Matcher").templates =
        Templates::together;
  }
  match.vary("match-64-prepared", "templates", "templates-together", "one Matcher of 16")
      .pattern_count = 16;
  match.vary("templates-together", "templates", "templates-apart", "16 Matchers").templates =
      Templates::apart;

  for (const std::string base : {"match-16", "match-64", "match-large"}) {
    for (const Engine engine : {Engine::direct, Engine::fft, Engine::clfft, Engine::fused}) {
      if (base == "match-large" && (engine == Engine::direct || engine == Engine::fused)) continue;
      const std::string name = reference::name_of(engine);
      Case& job = match.vary(base, "engines", std::string(base).append("-").append(name),
                             "the engine " + name);
      job.match.engine = engine;
      job.foreign = engine == Engine::clfft;
    }
  }
}

}  // namespace

void describe_match(Description& match) {
  match.rank = 5;
  add_tests(match);
  add_benchmarks(match);
}

}  // namespace clpix::cases

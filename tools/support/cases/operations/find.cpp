#include "reference/find.hpp"

#include <cmath>
#include <cstring>

#include "cases/description.hpp"
#include "cases/templates.hpp"
#include "reference/match.hpp"

namespace clpix::cases {
namespace {

using Hits = std::vector<Match>;

FindOptions search_for(std::size_t top, double overlap = 0.25, std::optional<float> least = {}) {
  FindOptions options;
  options.top = top;
  options.overlap = overlap;
  options.threshold = least;
  return options;
}

Job finding(Fixture& fixture, const Matcher& matcher, const FindOptions& search,
            const std::function<Verdict(const Hits&)>& check) {
  const Operand image = fixture.input();
  const auto hits = std::make_shared<Hits>();
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    *hits = image.on_device() ? matcher.find(queue, image.device, search, wait)
                              : matcher.find(queue, image.host, search, {}, wait);
    return Event{};
  };
  return {run, [=] { return check(*hits); }, 0, [=] { return text_of(*hits); }};
}

/// The one hit is the crop, with a perfect score.
Prepare find_crop(const Crop& crop, Method method, Engine engine, const FindOptions& search = {}) {
  return [=](Fixture& fixture) {
    const Hits wanted{{0, crop.part.x, crop.part.y, lower_is_better(method) ? 0.0F : 1.0F}};
    return finding(
        fixture, matcher_of(fixture, patterns_of(fixture, {crop}), method, {engine}), search,
        [=](const Hits& hits) -> Verdict { return reference::difference(hits, wanted); });
  };
}

/// The same in one call, with the template on the host too.
Prepare find_crop_from_host(Rect part, const FindOptions& search) {
  return [=](Fixture& fixture) -> Job {
    const HostView image = fixture.input().host,
                   pattern = fixture.input(fixture.picture().region(part)).host;
    const auto hits = std::make_shared<Hits>();
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      *hits = find_template(queue, image, pattern, Method::sqdiff, search, {}, wait);
      return Event{};
    };
    const Hits wanted{{0, part.x, part.y, 0}};
    return {run, [=]() -> Verdict { return reference::difference(*hits, wanted); }, 0,
            [=] { return text_of(*hits); }};
  };
}

/// The hits are those that the reference finds in the maps, which agree with brute force.
Prepare find_in_maps(const std::vector<Crop>& crops, Method method, const FindOptions& search) {
  return [=](Fixture& fixture) {
    const std::vector<Pattern> patterns = patterns_of(fixture, crops);
    // No template is too flat for sqdiff, so its templates can come from the device.
    const Memory from = method == Method::sqdiff ? Memory::device : Memory::ordinary;
    const Matcher matcher = matcher_of(fixture, patterns, method, {}, from);
    const std::vector<Operand> maps = maps_of(fixture, patterns);
    Job job = finding(fixture, matcher, search, [=, &fixture](const Hits& hits) -> Verdict {
      std::vector<reference::ScoreMap> scores;
      for (std::size_t i = 0; i < maps.size(); ++i) {
        scores.push_back({fixture.read_all(maps[i]), patterns[i].pixels.size()});
        Verdict verdict = check_small_map(fixture, patterns[i], method, scores[i].scores);
        if (!verdict.fault.empty()) return verdict;
      }
      return reference::difference(hits, reference::find(scores, method, search));
    });
    job.run = [=, find = job.run, image = fixture.inputs().front().device](const Queue& queue,
                                                                           const WaitList& wait) {
      return find(queue, {matcher.match(queue, image, device_views(maps), wait)});
    };
    return job;
  };
}

/// Leaves the hits on the device: first the crop, and then none over the threshold.
Prepare find_crop_into(const Crop& crop, FindOptions search) {
  search.top = 2;
  search.threshold = 0.99F;
  return [=](Fixture& fixture) -> Job {
    const Matcher matcher =
        matcher_of(fixture, patterns_of(fixture, {crop}), Method::ccoeff_normed, {});
    const Operand image = fixture.input(),
                  out = fixture.output({2 * sizeof(DeviceMatch) / 4, 1}, Format::gray32u);
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      return matcher.find_into(queue, image.device, out.device.buffer(), out.device.offset(),
                               search, wait);
    };
    const auto check = [=, &fixture]() -> Verdict {
      std::array<DeviceMatch, 2> hits{};
      std::memcpy(hits.data(), fixture.read_all(out).data(), sizeof hits);
      const DeviceMatch& hit = hits[0];
      const bool is_right = hit.template_index == 0 && hit.x == crop.part.x &&
                            hit.y == crop.part.y && hit.score == 1 &&
                            std::abs(hit.subpixel_x - static_cast<float>(hit.x)) < 0.01F &&
                            hits[1].template_index == -1;
      return is_right ? std::string{} : "the hit is at " + reference::describe(Point{hit.x, hit.y});
    };
    return {run, check};
  };
}

/// The best hit of each template. The user's picture may hold a crop twice, so this checks scores
/// rather than positions.
Job find_best(Fixture& fixture) {
  const Case& job = fixture.job();
  const std::vector<Pattern> patterns = patterns_of(fixture);
  const auto check = [=, &fixture, &job](const Hits& hits) -> Verdict {
    std::vector<bool> seen(patterns.size());
    if (hits.size() != seen.size())
      return std::to_string(hits.size()) + " hits, not " + std::to_string(seen.size());
    for (const Match& hit : hits) {
      if (seen.at(hit.template_index)) return std::string("a template has two hits");
      seen[hit.template_index] = true;
      const Pattern& pattern = patterns[hit.template_index];
      const reference::BruteForce truth{fixture.picture(), pattern.pixels, job.method};
      const reference::Score rival = truth.at(pattern.origin);
      if (lower_is_better(job.method) ? hit.score > rival.high : hit.score < rival.low) {
        return "it missed the better window at " + reference::describe(pattern.origin);
      }
      if (std::string fault = truth.check(hit.score, {hit.x, hit.y}); !fault.empty()) return fault;
    }
    return {};
  };
  FindOptions each;
  each.per_template = true;
  return finding(fixture, matcher_of(fixture, patterns, job.method, job.match), each, check);
}

/// The first hit is as good as the crop.
Job find_hundred(Fixture& fixture) {
  const Case& job = fixture.job();
  const Pattern pattern = patterns_of(fixture).front();
  const auto check = [=, &fixture, &job](const Hits& hits) -> Verdict {
    const reference::BruteForce truth{fixture.picture(), pattern.pixels, job.method};
    if (hits.empty() || hits[0].score < truth.at(pattern.origin).low)
      return "it missed the window at " + reference::describe(pattern.origin);
    for (const Match& hit : hits) {
      if (std::string fault = truth.check(hit.score, {hit.x, hit.y}); !fault.empty()) return fault;
    }
    return {};
  };
  return finding(fixture, matcher_of(fixture, {pattern}, job.method, job.match), search_for(100),
                 check);
}

Case& add_benchmark(Description& find, const char* group, const Case& job, int side,
                    const char* summary) {
  Case& added = find.benchmark(group, job, summary);
  added.operation = "match";
  added.pattern = {side, side};
  return added;
}

}  // namespace

void describe_find(Description& find) {
  find.rank = 6;
  constexpr Method normed = Method::ccoeff_normed;
  const std::vector<Crop> crops{{{9, 4, 5, 3}}, {{1, 7, 3, 4}}};
  find.tiny.emplace_back("the best alone", find_crop(crops[0], normed, Engine::fused), Size{21, 13},
                         Format::bgr8);
  for (const FindOptions& search :
       {search_for(1), search_for(4), search_for(16), search_for(0, 1, 0.5F)}) {
    find.tiny.emplace_back("top " + std::to_string(search.top), find_in_maps(crops, normed, search),
                           Size{21, 13}, Format::gray8);
  }
  find.tiny.emplace_back("two of one size",
                         find_in_maps({crops[0], {{2, 1, 5, 3}}}, Method::sqdiff, search_for(3)),
                         Size{21, 13}, Format::gray16);
  find.tiny.push_back(find.tiny.back());
  find.tiny.back().format = Format::gray8;
  find.tiny.emplace_back("the best of two",
                         find_in_maps({crops[0], {{2, 1, 5, 3}}}, normed, search_for(1)),
                         Size{21, 13}, Format::gray8);
  FindOptions fine;
  fine.subpixel = true;
  find.tiny.emplace_back("subpixel", find_crop(crops[0], Method::sqdiff, Engine::automatic, fine),
                         Size{21, 13}, Format::gray8);

  FindOptions refined;
  refined.refine = true;
  find.tiny.emplace_back("refined, on the device", find_crop_into({{5, 4, 9, 5}}, refined),
                         Size{21, 13}, Format::gray8);

  constexpr Rect part{31, 17, 9, 7};
  find.typical.emplace_back("fused and refined", find_crop({part}, normed, Engine::fused, refined),
                            typical_size, Format::gray8);
  find.typical.emplace_back("on the device", find_crop_into({part}, {}), typical_size,
                            Format::gray8);
  find.typical.emplace_back("by fft", find_crop({part}, normed, Engine::fft), typical_size,
                            Format::gray8);
  find.typical.emplace_back("masked", find_crop({part, true}, normed, Engine::direct), typical_size,
                            Format::gray32f);
  find.typical.emplace_back("over a threshold",
                            find_crop({part}, normed, Engine::direct, search_for(0, 0.25, 0.9F)),
                            typical_size, Format::gray8);
  find.typical.emplace_back("streamed",
                            find_crop({part}, normed, Engine::automatic, search_for(5, 0.25, 0.9F)),
                            typical_size, Format::gray8, Memory::ordinary);
  find.typical.emplace_back("all on the host", find_crop_from_host(part, refined), typical_size,
                            Format::gray8, Memory::ordinary);
  find.pins.push_back({0x8a51176dc72a4854,
                       {{"top 20", find_in_maps({{part}}, Method::sqdiff, search_for(20)),
                         pinned_size, Format::gray8}}});

  add_benchmark(find, "templates", {"find-64", find_best, full_hd, Format::gray8}, 64,
                "the best hit, on the host");
  add_benchmark(find, "templates", {"find-100", find_hundred, full_hd, Format::gray8}, 64,
                "the 100 best hits, on the host");
  add_benchmark(find, "templates", {"find-small", find_best, {128, 128}, Format::gray8}, 32,
                "the best hit, on the host");
  add_benchmark(find, "templates", {"icons-100", find_best, full_hd, Format::bgr8}, 32,
                "the best hit of each")
      .pattern_count = 100;
  add_benchmark(find, "templates", {"templates-512", find_best, {4096, 4096}, Format::gray8}, 512,
                "the best hit of each")
      .pattern_count = 32;
  for (const int side : {8000, 25000}) {
    const Case job{"stream-" + std::to_string(side),
                   find_best,
                   {side, side},
                   Format::gray16,
                   Memory::ordinary};
    add_benchmark(find, "streaming", job, 256, "the best hit, from the host, in 512 MB")
        .match.scratch_budget = 512'000'000;
  }
}

}  // namespace clpix::cases

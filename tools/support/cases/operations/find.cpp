#include "reference/find.hpp"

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

Job finding(Stage& stage, const Matcher& matcher, const FindOptions& search,
            const std::function<Verdict(const Hits&)>& check) {
  const Operand image = stage.input();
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
  return [=](Stage& stage) {
    const Hits wanted{{0, crop.part.x, crop.part.y, lower_is_better(method) ? 0.0F : 1.0F}};
    return finding(
        stage, matcher_of(stage, patterns_of(stage, {crop}), method, {engine}), search,
        [=](const Hits& hits) -> Verdict { return reference::difference(hits, wanted); });
  };
}

/// The hits are those that the reference finds in the maps, which agree with brute force.
Prepare find_in_maps(const std::vector<Crop>& crops, Method method, const FindOptions& search) {
  return [=](Stage& stage) {
    const std::vector<Pattern> patterns = patterns_of(stage, crops);
    const Matcher matcher = matcher_of(stage, patterns, method, {});
    const std::vector<Operand> maps = maps_of(stage, patterns);
    Job job = finding(stage, matcher, search, [=, &stage](const Hits& hits) -> Verdict {
      std::vector<reference::ScoreMap> scores;
      for (std::size_t i = 0; i < maps.size(); ++i) {
        scores.push_back({stage.read_all(maps[i]), patterns[i].pixels.size()});
        Verdict verdict = check_small_map(stage, patterns[i], method, scores[i].scores);
        if (!verdict.fault.empty()) return verdict;
      }
      return reference::difference(hits, reference::find(scores, method, search));
    });
    job.run = [=, find = job.run, image = stage.inputs().front().device](const Queue& queue,
                                                                         const WaitList& wait) {
      return find(queue, {matcher.match(queue, image, device_views(maps), wait)});
    };
    return job;
  };
}

/// The user's picture may hold the crop twice, so this checks scores rather than the position.
Job find_best(Stage& stage) {
  const Case& job = stage.job();
  const std::vector<Pattern> patterns = patterns_of(stage);
  const auto check = [=, &stage, &job](const Hits& hits) -> Verdict {
    if (hits.size() != 1) return std::to_string(hits.size()) + " hits, not 1";
    const Match& hit = hits.front();
    const reference::BruteForce truth{stage.picture(), patterns[0].pixels, job.method};
    const reference::Score rival = truth.at(patterns[0].origin);
    if (lower_is_better(job.method) ? hit.score > rival.high : hit.score < rival.low) {
      return "it missed the better window at " + reference::describe(patterns[0].origin);
    }
    return truth.check(hit.score, {hit.x, hit.y});
  };
  return finding(stage, matcher_of(stage, patterns, job.method, job.match), {}, check);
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
  for (const FindOptions& search : {search_for(1), search_for(4), search_for(0, 1, 0.5F)}) {
    find.tiny.emplace_back("top " + std::to_string(search.top), find_in_maps(crops, normed, search),
                           Size{21, 13}, Format::gray8);
  }
  find.tiny.emplace_back("two of one size",
                         find_in_maps({crops[0], {{2, 1, 5, 3}}}, Method::sqdiff, search_for(3)),
                         Size{21, 13}, Format::gray16);
  FindOptions fine;
  fine.subpixel = true;
  find.tiny.emplace_back("subpixel", find_crop(crops[0], Method::sqdiff, Engine::automatic, fine),
                         Size{21, 13}, Format::gray8);

  constexpr Rect part{31, 17, 9, 7};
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
  find.pins.push_back({0x8a51176dc72a4854,
                       {{"top 20", find_in_maps({{part}}, Method::sqdiff, search_for(20)),
                         pinned_size, Format::gray8}}});

  add_benchmark(find, "templates", {"find-64", find_best, full_hd, Format::gray8}, 64,
                "the best hit, on the host");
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

// Searches in photographs, where bounds rule out most windows.
#include <algorithm>

#include "cases/description.hpp"
#include "cases/templates.hpp"
#include "reference/find.hpp"
#include "reference/match.hpp"
#include "reference/photograph.hpp"

namespace clpix::cases {
namespace {

using Hits = std::vector<Match>;

struct PhotoSearch {
  std::optional<float> threshold;  ///< With one, every hit above it. Otherwise the best.
  bool has_absent = false;         ///< Every second template is from elsewhere.
  bool has_holes = false;
  double min_cover = 1;
};

/// A photograph with noise, and templates that were cut before that was added.
struct PhotoScene {
  PhotoScene(const Fixture& fixture, const PhotoSearch& wanted) {
    const Case& job = fixture.job();
    const bool is_given = job.picture.data() != nullptr;
    const Pixels clean = is_given ? reference::copy_of(fixture.picture())
                                  : reference::photograph(job.size, job.format, 1);
    image = reference::with_noise(clean, 2, 2);
    reference::Random random{3};
    for (int i = 0; i < job.pattern_count; ++i) {
      const Point at = origins.emplace_back(random.point_in(map_size(job.size, job.pattern)));
      const Pixels crop = reference::crop(clean, at, job.pattern);
      const bool is_users = job.pattern_picture.data() != nullptr && channels_of(job.format) == 1;
      templates.push_back(is_users                          ? job.pattern_picture
                          : wanted.has_absent && i % 2 == 1 ? upside_down(crop)
                                                            : crop);
    }
    if (!wanted.has_holes) return;
    mask = Pixels{job.size, Format::gray8};
    reference::fill(mask, 1);
    const Size hole{job.size.width / 32 + 1, job.size.height / 32 + 1};
    for (int i = 0; i < 20; ++i) {
      const Point at = random.point_in(map_size(job.size, hole));
      reference::fill(mask.region({at.x, at.y, hole.width, hole.height}), 0);
    }
    for (const Point at : origins)
      reference::fill(mask.region({at.x, at.y, job.pattern.width, job.pattern.height}), 1);
  }

  static Pixels upside_down(const Pixels& picture) {
    Pixels turned{picture.size(), picture.format()};
    for (int y = 0; y < picture.height(); ++y) {
      reference::paste(picture.region({0, y, picture.width(), 1}), turned,
                       {0, picture.height() - 1 - y});
    }
    return turned;
  }

  Pixels image, mask;
  std::vector<Pixels> templates;
  std::vector<Point> origins;
};

/// Each template's best hit has its true score, and is no worse than the place it was cut from.
Verdict check_hits(const PhotoScene& scene, const PhotoSearch& wanted, Method method,
                   const Hits& hits) {
  for (std::size_t i = 0; i < scene.templates.size(); ++i) {
    const reference::BruteForce truth{
        scene.image, scene.templates[i], method, {}, {scene.mask, {}, wanted.min_cover}};
    const reference::Score rival = truth.at(scene.origins[i]);
    const auto best = std::find_if(hits.begin(), hits.end(),
                                   [&](const Match& hit) { return hit.template_index == i; });
    if (best == hits.end() && wanted.threshold && rival.low < *wanted.threshold) continue;
    if (best == hits.end() ||
        (lower_is_better(method) ? best->score > rival.high : best->score < rival.low)) {
      return "it missed the better window at " + reference::describe(scene.origins[i]);
    }
    if (std::string fault = truth.check(best->score, {best->x, best->y}); !fault.empty())
      return fault;
  }
  return {};
}

Prepare in_photograph(const PhotoSearch& wanted) {
  return [=](Fixture& fixture) -> Job {
    const Case& job = fixture.job();
    const auto scene = std::make_shared<const PhotoScene>(fixture, wanted);
    MatchOptions options = without_transparency(job.match);
    options.min_cover = wanted.min_cover;
    const Matcher matcher{fixture.queue(),
                          std::vector<View>(scene->templates.begin(), scene->templates.end()),
                          job.method, options};
    const Operand image = fixture.input(scene->image), mask = fixture.input(scene->mask);
    const View view =
        image.on_device() ? View{image.device, mask.device} : View{image.host, mask.host};
    FindOptions search;
    search.threshold = wanted.threshold;
    search.per_template = true;
    const auto hits = std::make_shared<Hits>();
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      *hits = matcher.find(queue, view, search, {}, wait);
      return Event{};
    };
    return {run, [=, &job] { return check_hits(*scene, wanted, job.method, *hits); }, 0,
            [=] { return text_of(*hits); }};
  };
}

Case with_templates(Case job, int side, int count = 1) {
  job.pattern = {side, side};
  job.pattern_count = count;
  return job;
}

}  // namespace

void describe_bounds(Description& bounds) {
  bounds.rank = 6;
  const Prepare best = in_photograph({}), every = in_photograph({0.9F, true});
  bounds.tiny.push_back(with_templates({"the best", best, {31, 25}, Format::gray8}, 16));
  bounds.tiny.push_back(with_templates({"in colour", every, {27, 22}, Format::bgr8}, 16, 2));
  bounds.tiny.push_back(with_templates(
      {"floats with holes", in_photograph({{}, false, true}), {48, 43}, Format::gray32f}, 40));
  bounds.typical.push_back(with_templates({"the best", best, typical_size, Format::gray8}, 20));
  bounds.typical.push_back(
      with_templates({"streamed", every, typical_size, Format::gray8, Memory::ordinary}, 20, 2));

  bounds.pins.push_back({0xb1c61422a041103e, {bounds.tiny.begin(), bounds.tiny.end()}});
  bounds.tiny.push_back(with_templates(
      {"partial windows", in_photograph({{}, false, true, 0.9}), {14, 11}, Format::gray8}, 8));
  bounds.tiny.push_back(with_templates({"the best of two", best, {22, 19}, Format::gray8}, 16, 2));
  // Every window reaches the threshold, and the budget has no room to list so many.
  Case& crowded = bounds.tiny.emplace_back(
      with_templates({"a census", in_photograph({1e9F}), {40, 26}, Format::gray8}, 16));
  crowded.method = Method::sqdiff;
  crowded.match.scratch_budget = 120'000;

  const auto add = [&](const Case& job, int side, int count, const char* summary) -> Case& {
    Case& added = bounds.benchmark("photographs", with_templates(job, side, count), summary);
    added.operation = "match";
    return added;
  };
  add({"find-photo", best, full_hd, Format::gray8}, 64, 1, "the best hit, on the host");
  add({"find-photo-u16", best, full_hd, Format::gray16}, 64, 1, "the same in u16");
  add({"find-photo-f32", best, full_hd, Format::gray32f}, 64, 1, "the same in f32");
  add({"find-photo-holes", in_photograph({{}, false, true}), full_hd, Format::gray8}, 64, 1,
      "the same with a mask on the image");
  add({"icons-photo", every, full_hd, Format::bgr8}, 32, 100, "every hit above 0.9; half absent");
  add({"templates-photo", best, {4096, 4096}, Format::gray8}, 512, 32, "the best hit of each");
  add({"find-large", best, large_size, Format::gray16}, 4000, 1, "the best sqdiff hit").method =
      Method::sqdiff;
}

}  // namespace clpix::cases

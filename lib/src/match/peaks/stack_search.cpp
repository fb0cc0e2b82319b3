#include "match/peaks/stack_search.hpp"

#include <algorithm>

#include "match/peaks/ranking.hpp"
#include "match/run/float_units.hpp"
#include "match/run/map_sinks.hpp"
#include "shared/refine.h"
#include "shared/stack.h"

namespace clpix::detail {

extern const Recipe stack_recipe{"match-stack", "match", "match/stack.cl", Elements::none, 1};

namespace {

using Hits = std::vector<std::optional<std::vector<Match>>>;

/// Consecutive frames of the stack, as the engines take them.
struct Run {
  int first, count;
  Problem problem;
  Scene scene;
};

/// A float's unit follows from its frame, so only frames with the same units can be scored as one.
std::vector<Run> runs_of(Chain& chain, const Problem& problem, const TemplateSet& templates,
                         const Scene& scene, int frames) {
  if (!problem.samples.is_float) return {{0, frames, problem, scene}};
  const Size size{problem.image.width, problem.image.height / frames};
  std::vector<Job> jobs;
  jobs.reserve(frames);
  for (int i = 0; i < frames; ++i) jobs.push_back(make_job(i, {0, i * size.height}, size));
  JobBatch batch = whole_image(scene.image);
  batch.run.shape.size = size;
  batch.run.count = frames;
  batch.params = {};  // The jobs come from the table.
  batch.table = chain.send(std::move(jobs));
  enqueue_survey(chain, batch, batch.table);

  const auto units = [](const Scene& of) {
    std::vector fields{of.image.unit.field};
    for (const FloatUnit unit : of.finer_units) fields.push_back(unit.field);
    return fields;
  };
  std::vector<Run> runs;
  int number = 0;
  for (const Job& job : chain.fetch<Job>(batch.table, frames)) {
    Run next{number++, 1, problem, scene};
    set_units(job.stats, faint_templates(templates.jobs), next.problem, next.scene);
    if (!runs.empty() && units(runs.back().scene) == units(next.scene)) {
      ++runs.back().count;
    } else {
      runs.push_back(std::move(next));
    }
  }
  return runs;
}

/// Each template's maps take as many rows of `scores` as the stack has.
void score(Chain& chain, Run run, const TemplateSet& templates, Size frame, const ImageView& scores,
           std::size_t reserved) {
  const Rect part{0, run.first * frame.height, frame.width, run.count * frame.height};
  const int stack_rows = run.problem.image.height;
  run.problem.image = {part.width, part.height};
  run.scene.image = run.scene.image.part(part);
  std::vector<ImageView> maps;
  for (const Size size : templates.sizes) {
    const Size map = map_size(run.problem.image, size);
    maps.push_back(scores.region(
        {0, static_cast<int>(maps.size()) * stack_rows + part.y, map.width, map.height}));
  }
  const std::size_t held = chain.scratch_count();
  DeviceMaps sink(templates.jobs, maps);
  Pipeline(chain, run.problem, templates.list, run.scene, &templates.kept, reserved).run(sink);
  chain.return_scratch(held);
}

/// Enough candidates of each map that a frame seldom needs a search of its own. 0: all.
int candidates_wanted(const FindOptions& options) {
  const std::size_t top = options.top;
  if (top > STACK_BUCKETS / 2) return 0;
  const bool keeps_all = (top <= 1 || options.overlap >= 1) && !options.max_difference;
  return static_cast<int>(keeps_all ? top : std::min<std::size_t>(8 * top, STACK_BUCKETS / 2));
}

/// As search() ends, for one frame's candidates. Nothing if they are too few to be sure.
std::optional<std::vector<Match>> hits_among(const std::vector<Match>& candidates,
                                             const TemplateSet& templates,
                                             const FindOptions& options,
                                             const DifferenceLimit& limit, std::size_t wanted,
                                             Pacer& pacer) {
  const Method method = templates.samples.method;
  Rankings rankings(method, templates.sizes.size(), options.per_template,
                    wanted != 0 ? wanted : SIZE_MAX);
  for (const Match& candidate : candidates) rankings.add(candidate);
  return rankings.take_hits(limit, templates.sizes, options, pacer);
}

/// Refining reads around a window. Hits that would so see another frame get a launch of their own.
void refine(Chain& chain, const TemplateSet& templates, const TermImage& image, Size frame,
            Hits& all) {
  std::vector<int> job_of(templates.jobs.size());
  for (std::size_t i = 0; i < job_of.size(); ++i)
    job_of[templates.jobs[i].index] = static_cast<int>(i);
  std::vector<Match*> hits;
  std::vector<DeviceMatch> records;
  std::vector<int> tops;  // Of the frames of the hits at a rim, which come last.
  for (const bool at_rim : {false, true}) {
    for (std::size_t number = 0; number < all.size(); ++number) {
      if (!all[number]) continue;
      const int top = static_cast<int>(number) * frame.height;
      for (Match& hit : *all[number]) {
        const int bottom = hit.y + templates.sizes[hit.template_index].height;
        if (at_rim != (hit.y < REFINE_REACH || bottom + REFINE_REACH > frame.height)) continue;
        hits.push_back(&hit);
        records.push_back(
            {0, hit.x, hit.y + (at_rim ? 0 : top), 0, 0, 0, 0, job_of[hit.template_index]});
        if (at_rim) tops.push_back(top);
      }
    }
  }
  if (hits.empty()) return;
  cl_mem buffer = chain.send(std::move(records));
  std::size_t done = hits.size() - tops.size();
  refine_records(chain, templates, image, {buffer}, done);
  for (const int top : tops) {
    refine_records(chain, templates, image.part({0, top, frame.width, frame.height}),
                   {buffer, done++ * sizeof(DeviceMatch) / sizeof(uint)}, 1);
  }
  records = chain.fetch<DeviceMatch>(buffer, hits.size());
  for (std::size_t i = 0; i < hits.size(); ++i) {
    hits[i]->subpixel_x = hits[i]->x + double{records[i].subpixel_x};
    hits[i]->subpixel_y = hits[i]->y + double{records[i].subpixel_y};
  }
}

}  // namespace

std::size_t frames_to_stack(const RuntimeState& runtime, const TemplateSet& templates, Size frame,
                            std::size_t budget) {
  constexpr std::size_t longest_axis = 60000;
  const std::size_t count = templates.sizes.size(), windows = area(frame) * count;
  // Beyond that, a frame keeps the device busy by itself, and its own search can skip windows.
  const bool is_cpu = runtime.device.kind == DeviceKind::cpu;
  if (windows > (is_cpu ? 1U << 16 : 1U << 20) || count > longest_axis) return 1;
  // A CPU pays in full for the windows that straddle two frames.
  const auto is_tall = [&](Size size) { return 2 * size.height > frame.height + 1; };
  if (is_cpu && std::any_of(templates.sizes.begin(), templates.sizes.end(), is_tall)) return 1;
  // Overhanging windows would see the next frame, and clFFT's rounding follows the image's size.
  if (templates.options.min_cover < 1 || templates.options.engine == Engine::clfft) return 1;
  const std::size_t room = std::min<std::size_t>(budget / 8, runtime.device.max_allocation);
  return std::clamp<std::size_t>(room / (windows * sizeof(float)), 1, longest_axis);
}

Hits search_stack(Chain& chain, Problem problem, const TemplateSet& templates, const Scene& scene,
                  int frames, const FindOptions& options, const DifferenceLimit& limit) {
  const Size stack = problem.image, frame{stack.width, stack.height / frames};
  const std::size_t count = templates.sizes.size(), reserved = problem.budget / 2;
  problem.extent = Extent::valid;
  problem.budget -= reserved;
  const ImageView scores =
      chain.scratch_image({stack.width, stack.height * static_cast<int>(count)}, Format::gray32f);
  for (const Run& run : runs_of(chain, problem, templates, scene, frames))
    score(chain, run, templates, frame, scores, reserved);

  const Method method = problem.samples.method;
  const int wanted = candidates_wanted(options);
  const std::size_t capacity = std::min(area(stack) * count / 16, reserved / 4 / sizeof(Record));
  cl_mem list = chain.scratch((capacity + 1) * sizeof(Record));
  chain.clear(list, sizeof(uint));
  Kernel& kernel = chain.kernel(stack_recipe, "list_stack");
  chain.run(
      kernel, {kernel.group_size * frames, count}, scores, chain.send(templates.sizes),
      StackSearch{frame.width, frame.height, stack.height, wanted, lower_is_better(method),
                  options.overlap < 1, floor_of(options, method), static_cast<uint>(capacity)},
      list);
  Hits hits(frames);
  const std::size_t listed = chain.fetch<uint>(list, 1)[0];
  if (listed > capacity) return hits;

  std::vector<std::vector<Match>> candidates(frames);
  std::vector<Record> records = chain.fetch<Record>(list, 1 + listed);
  for (auto record = records.begin() + 1; record != records.end(); ++record) {
    Place& place = record->place;
    const auto number = static_cast<std::size_t>(place.y / frame.height);
    // The frames' own searches will tell of a device that is at fault.
    if (number >= hits.size() || static_cast<std::size_t>(place.index) >= count) return hits;
    place.y %= frame.height;
    candidates[number].push_back(to_match(*record, method, options.subpixel));
  }
  Pacer pacer([&] { chain.checkpoint(); });
  for (int i = 0; i < frames; ++i) {
    const DifferenceLimit own = limit.within({0, i * frame.height, frame.width, frame.height});
    hits[i] = hits_among(candidates[i], templates, options, own, wanted, pacer);
  }
  if (options.refine) refine(chain, templates, scene.image, frame, hits);
  return hits;
}

}  // namespace clpix::detail

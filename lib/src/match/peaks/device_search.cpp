#include "match/peaks/device_search.hpp"

#include <algorithm>
#include <cmath>

#include "match/peaks/ranking.hpp"
#include "match/programs.hpp"
#include "match/run/pipeline.hpp"
#include "runtime/basics.hpp"
#include "shared/pick.h"

namespace clpix::detail {
namespace {

/// Every job's whole map, each in as much room as the largest.
class MapStack : public Sink {
 public:
  /// Takes its memory out of the problem's budget.
  MapStack(Chain& chain, Problem& problem, std::size_t jobs) {
    for (const JobRun& run : *problem.runs) {
      // A pass that holds this run may have windows further out, but never beyond the full map.
      const Size own = map_size(problem.image, run.shape.size,
                                problem.overhangs() ? Extent::full : Extent::valid);
      room = {std::max(room.width, own.width), std::max(room.height, own.height)};
    }
    cells_each = cell_count(room, chain.settings());
    const std::size_t maps = area(room) * sizeof(float) * jobs,
                      copies = problem.samples.partial ? 2 : 1;
    const std::size_t bytes =
        maps * copies + (cells_each * sizeof(Best) + sizeof(StackedMap)) * jobs;
    if (bytes > problem.budget / 4 * 3 ||
        static_cast<std::size_t>(room.height) * jobs > INT32_MAX) {
      throw Error(ErrorKind::out_of_memory,
                  "find_into holds every map at once, and for these it needs a scratch budget of "
                  "at least " +
                      std::to_string(bytes / 3 * 4 + mib) + " bytes, not " +
                      std::to_string(problem.budget));
    }
    chain.limit_scratch(problem.budget, true);
    const Size all{room.width, room.height * static_cast<int>(jobs)};
    scores = chain.scratch_image(all, Format::gray32f);
    if (problem.samples.partial) covers = chain.scratch_image(all, Format::gray32f);
    cells = chain.scratch(cells_each * sizeof(Best) * jobs);
    problem.budget -= bytes;
  }

  void aim(Step& step) override {
    const Rect part{step.windows.x, step.batch.run.first * room.height + step.windows.y, 1, 1};
    step.target = {scores.region(part), covers.buffer() != nullptr ? covers.region(part) : covers};
    step.batch.params.map_rows = room.height;
  }

  Size room;
  std::size_t cells_each = 0;
  ImageView scores, covers;
  cl_mem cells = nullptr;
};

std::vector<StackedMap> list_maps(const Plan& plan, const std::vector<Job>& jobs, Point origin) {
  std::vector<StackedMap> maps;
  maps.reserve(jobs.size());
  for (const Job& job : jobs) maps.push_back({job.index, job.width, job.height, 0, 0, 0, 0});
  for (const Pass& pass : plan.passes) {
    const JobRun& last = pass.batches.back();
    for (int i = pass.batches.front().first; i < last.first + last.count; ++i) {
      StackedMap& map = maps[i];
      const Size size = pass.frame.map_of({map.width, map.height});
      const Point first{origin.x + pass.frame.origin.x, origin.y + pass.frame.origin.y};
      map = {map.index, map.width, map.height, first.x, first.y, size.width, size.height};
    }
  }
  return maps;
}

/// In units of 2^-63, and half a step of a double higher, since the host compares rounded
/// quotients.
std::uint64_t fixed_overlap(double overlap) {
  const auto fixed = [](double value) { return static_cast<std::uint64_t>(std::ldexp(value, 63)); };
  return fixed(overlap) + fixed((std::nextafter(overlap, 2.0) - overlap) / 2);
}

}  // namespace

void search_on_device(Chain& chain, Problem problem, const TemplateSet& templates,
                      const Scene& scene, const FindOptions& options, Records hits) {
  constexpr std::size_t longest_axis = 60000;
  const std::size_t jobs = templates.jobs.size(), rankings = options.per_template ? jobs : 1;
  const std::size_t budget = problem.budget;
  MapStack stack(chain, problem, jobs);
  Pipeline pipeline(chain, problem, templates.list, scene, &templates.kept,
                    budget - problem.budget);
  cl_mem maps = chain.send(list_maps(pipeline.plan(), templates.jobs, hits.origin));
  pipeline.run(stack);

  const Method method = problem.samples.method;
  const std::uint64_t overlap = fixed_overlap(options.overlap);
  const Picking picking{stack.room.height,
                        divide_up<int>(stack.room.width, CELL_WIDTH),
                        static_cast<int>(stack.cells_each),
                        static_cast<int>(jobs / rankings),
                        static_cast<int>(options.top),
                        lower_is_better(method),
                        options.overlap < 1,
                        options.subpixel && !options.refine,
                        floor_of(options, method),
                        static_cast<uint>(overlap),
                        static_cast<uint>(overlap >> 32)};
  Kernel& candidates = chain.kernel(pick_recipe, "pick_candidates");
  Kernel& hit = chain.kernel(pick_recipe, "pick_hit");
  for (int found = 0; found < picking.top; ++found) {
    for (std::size_t first = 0; first < jobs; first += longest_axis) {
      chain.run(candidates,
                {candidates.group_size * stack.cells_each, std::min(longest_axis, jobs - first)},
                stack.scores, maps, static_cast<cl_int>(first), picking, found, hits.buffer,
                hits.first_word, stack.cells);
    }
    chain.run(hit, {hit.group_size * rankings}, stack.scores, stack.covers, maps, picking, found,
              stack.cells, hits.buffer, hits.first_word);
  }
  if (options.refine) refine_records(chain, templates, scene.image, hits, rankings * options.top);
}

void send_hits(Chain& chain, const TemplateSet& templates, const Scene& scene,
               const FindOptions& options, std::vector<Match> found, Records hits) {
  move_hits(found, hits.origin);
  const std::size_t rankings = options.per_template ? templates.jobs.size() : 1;
  std::vector<DeviceMatch> records(rankings * options.top, {-1, 0, 0, 0, 0, 0, 0, 0});
  std::vector<int> job_of(templates.jobs.size());
  for (std::size_t i = 0; i < job_of.size(); ++i)
    job_of[templates.jobs[i].index] = static_cast<int>(i);
  std::vector<std::size_t> counts(rankings);
  for (const Match& hit : found) {
    const std::size_t ranking = options.per_template ? hit.template_index : 0;
    records[ranking * options.top + counts[ranking]++] = {
        static_cast<cl_int>(hit.template_index),
        hit.x,
        hit.y,
        hit.score,
        static_cast<float>(options.refine ? hit.x : hit.subpixel_x),
        static_cast<float>(options.refine ? hit.y : hit.subpixel_y),
        hit.cover,
        job_of[hit.template_index]};
  }
  const std::size_t count = records.size();
  const Size words{sizeof(DeviceMatch) / sizeof(uint), static_cast<int>(count)};
  chain.copy({chain.send(std::move(records)), words, Format::gray32u},
             {hits.buffer, words, Format::gray32u, 0, hits.first_word * sizeof(uint)});
  if (options.refine) refine_records(chain, templates, scene.image, hits, count);
  chain.wait();
}

}  // namespace clpix::detail

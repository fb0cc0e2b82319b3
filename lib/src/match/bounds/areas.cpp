#include "match/bounds/areas.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "match/programs.hpp"
#include "match/run/pipeline.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "shared/bounds.h"

namespace clpix::detail {
namespace {

constexpr std::size_t most_areas = 64;
/// The launches for an area take about as long as this many more pixels on each axis.
constexpr int launch_pixels = 64;
/// The most that the areas of a CoverSplit may take, as a share of the exhaustive search's time. On
/// a CPU the planner underrates the scores of partial windows, and so that search, by about half.
constexpr double gpu_areas_share = 0.5, cpu_areas_share = 1;

Rect between(Point first, Point end) {
  return {first.x, first.y, std::max(end.x - first.x, 0), std::max(end.y - first.y, 0)};
}

std::size_t count_in(Rect rect) {
  return area({rect.width, rect.height});
}

/// Adds the windows that may meet a hole. Returns whether the image has any.
bool add_holes(Chain& chain, const Problem& problem, const Scene& scene, Areas& areas) {
  const Size widest = Frame(problem, *problem.runs).widest;
  const std::size_t room = problem.budget / 2 / (pixel_bytes(problem.samples.format) + 2);
  const int cells = std::clamp(static_cast<int>(std::sqrt(room)) / HOLE_CELL, 1, 64);
  const std::vector<Rect> parts =
      list_blocks(problem.image, {cells * HOLE_CELL, cells * HOLE_CELL}, false);
  const std::size_t held = chain.scratch_count();
  SceneReader reader(chain, scene, parts);
  cl_mem flags = chain.scratch(area({cells, cells}));
  bool has_any = false;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const TermImage part = reader.read(i);
    const Size grid{divide_up<int>(parts[i].width, HOLE_CELL),
                    divide_up<int>(parts[i].height, HOLE_CELL)};
    Kernel& kernel = chain.kernel({bound_pixels_recipe, part.element()}, "find_holes");
    chain.run(kernel, {kernel.group_size * grid.width, static_cast<std::size_t>(grid.height)},
              part.term(0, TERM_VALUE), flags);
    const std::vector<cl_uchar> found = chain.fetch<cl_uchar>(flags, area(grid));
    if (problem.streams) chain.wait();
    for (int cell = 0; cell < grid.width * grid.height; ++cell) {
      if (found[cell] == 0) continue;
      has_any = true;
      areas.add({parts[i].x + cell % grid.width * HOLE_CELL - widest.width + 1,
                 parts[i].y + cell / grid.width * HOLE_CELL - widest.height + 1,
                 HOLE_CELL + widest.width - 1, HOLE_CELL + widest.height - 1});
    }
  }
  chain.return_scratch(held);
  return has_any;
}

}  // namespace

Areas::Areas(const Problem& problem)
    : widest_(Frame(problem, *problem.runs).widest),
      inner_{0, 0, problem.image.width, problem.image.height} {
  if (!problem.overhangs()) return;
  const Size image = problem.image;
  const Point first{-widest_.width, -widest_.height},
      last{std::max(image.width - widest_.width, 1), std::max(image.height - widest_.height, 1)};
  inner_ = between({1, 1}, last);
  rim_ = {between(first, {image.width, 1}), between({first.x, last.y}, {image.width, image.height}),
          between({first.x, 1}, {1, last.y}), between({last.x, 1}, {image.width, last.y})};
}

Rect Areas::with_neighbours(Rect windows) const {
  return common_part({windows.x - 1, windows.y - 1, windows.width + 2, windows.height + 2}, inner_);
}

void Areas::add(Rect windows) {
  Rect added = with_neighbours(windows);
  if (count_in(added) == 0) return;
  const auto cost = [&](Rect rect) {
    return area(
        {rect.width + widest_.width + launch_pixels, rect.height + widest_.height + launch_pixels});
  };
  const auto joins = [&](Rect other) {
    return count_in(common_part(added, other)) != 0 || within_.size() == most_areas ||
           cost(bounds_of(added, other)) <= cost(added) + cost(other);
  };
  for (;;) {
    const auto other = std::find_if(within_.begin(), within_.end(), joins);
    if (other == within_.end()) return within_.push_back(added);
    added = bounds_of(added, *other);
    within_.erase(other);
  }
}

bool Areas::covers(Rect windows) const {
  const Rect needed = with_neighbours(windows);
  return count_in(needed) == 0 || std::any_of(within_.begin(), within_.end(), [&](Rect own) {
           return count_in(common_part(needed, own)) == count_in(needed);
         });
}

bool Areas::contains(int x, int y) const {
  const auto holds = [&](Rect own) { return count_in(common_part(own, {x, y, 1, 1})) != 0; };
  return !holds(inner_) || std::any_of(within_.begin(), within_.end(), holds);
}

std::vector<Rect> Areas::list() const {
  std::vector<Rect> all = within_;
  std::copy_if(rim_.begin(), rim_.end(), std::back_inserter(all),
               [](Rect own) { return count_in(own) != 0; });
  return all;
}

void Leftovers::add(const TemplateSet& templates, const std::vector<int>& numbers,
                    const std::vector<Rect>& areas) {
  for (const Rect wanted : areas) {
    JobRuns own;
    const auto first = static_cast<int>(jobs.size());
    for (const int number : numbers) {
      const JobRun& run = run_of(*templates.list.runs, number);
      append_job(own, jobs.emplace_back(templates.jobs[number]), run.shape.masked, run.atlas);
    }
    for (JobRun& run : own) {
      run.first += first;
      run.wanted = wanted;
      runs.push_back(run);
    }
  }
}

Problem Leftovers::problem(Problem whole) const {
  whole.runs = std::make_shared<const JobRuns>(runs);
  whole.prepared = false;
  whole.budget -= std::min(round_up<std::size_t>(jobs.size() * sizeof(Job), 256), whole.budget);
  return whole;
}

double Leftovers::nanoseconds(RuntimeState& runtime, const Problem& whole) const {
  try {
    return jobs.empty() ? 0 : cached_plan(runtime, problem(whole))->nanoseconds;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::out_of_memory) throw;
    return HUGE_VAL;
  }
}

std::optional<CoverSplit> split_by_cover(Chain& chain, const Problem& problem,
                                         const TemplateSet& templates, const Scene& scene) {
  if (!problem.samples.partial || problem.engine != Engine::automatic) return {};
  CoverSplit split{problem, scene, Areas(problem), {}};
  RuntimeState& runtime = chain.runtime();
  std::vector<int> all(templates.jobs.size());
  std::iota(all.begin(), all.end(), 0);
  const double share = runtime.settings.gpu_shapes != 0 ? gpu_areas_share : cpu_areas_share;
  const auto pays = [&] {
    if (split.areas.covers({0, 0, problem.image.width, problem.image.height})) return false;
    split.in_areas = {};
    split.in_areas.add(templates, all, split.areas.list());
    // With a percentage of 0, only an infinite time fails.
    return split.in_areas.nanoseconds(runtime, problem) * runtime.settings.bound_cost_percent <
           100 * share * cached_plan(runtime, problem)->nanoseconds;
  };
  if (!pays()) return {};
  TermImage& image = split.scene.image;
  const bool has_holes = (image.screens || is_given(image.mask) || is_given(scene.host_mask)) &&
                         add_holes(chain, problem, scene, split.areas);
  if (has_holes && !pays()) return {};
  split.problem.min_cover = 1;
  split.problem.samples.partial = false;
  split.problem.samples.has_holes = has_holes;
  if (!has_holes) {
    image = {image.pixels, {}, image.bias, image.unit};
    split.scene.host_mask = {};
    split.problem.streams_mask = false;
  }
  return split;
}

}  // namespace clpix::detail

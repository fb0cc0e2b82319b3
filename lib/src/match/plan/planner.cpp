#include "match/plan/planner.hpp"

#include <algorithm>

#include "runtime/basics.hpp"
#include "shared/search.h"

namespace clpix::detail {
namespace {

/// Kernels index planes with 32 bits.
constexpr std::size_t largest_buffer = 2047 * mib;
/// Some devices limit the second and third axes of a launch to 65535.
constexpr int longest_axis = 60000;

/// Takes a quarter off the longer side, but so that the blocks stay even.
void shrink(Size& tiles, Size all, Size step) {
  const bool narrow = tiles.height == 1 || (tiles.width > 1 && tiles.width * step.width >
                                                                   2 * tiles.height * step.height);
  int& side = narrow ? tiles.width : tiles.height;
  const int whole = narrow ? all.width : all.height;
  side = divide_up(whole, divide_up(whole, side * 3 / 4));
}

}  // namespace

std::size_t Footprint::add(std::size_t bytes, std::size_t copies) {
  scratch += round_up<std::size_t>(bytes, 256) * copies;
  largest_buffer = std::max(largest_buffer, bytes);
  return bytes;
}

Planner::Planner(const Problem& whole, JobRuns its_runs, const DeviceInfo& its_device,
                 const Settings& its_settings, bool its_may_keep)
    : problem(whole),
      runs(std::move(its_runs)),
      frame(whole, runs),
      device(its_device),
      settings(its_settings),
      costs(its_device, its_settings.gpu_shapes != 0),
      may_keep(its_may_keep) {}

// Blocks smaller than the template would spend their time on its rim.
std::size_t Planner::wanted_points() const {
  const std::size_t tuned = std::size_t{1} << settings.match_block_log2;
  return std::min(std::max(tuned, 2 * area(frame.widest)), largest_buffer / 8);
}

bool Planner::fit(EnginePlan& engine_plan, Size step, std::size_t points, std::size_t most_points,
                  int most_jobs, const std::function<void()>& workspace) {
  const Size map = frame.map;
  const Size all{divide_up(map.width, step.width), divide_up(map.height, step.height)};
  const bool is_whole = problem.goal == Goal::tables;
  Blocking& blocking = engine_plan.blocking;
  blocking.jobs = 1;
  blocking.tiles = is_whole ? all
                            : Size{std::min(all.width, longest_axis / step.width),
                                   std::min(all.height, longest_axis / step.height)};
  for (;; shrink(blocking.tiles, all, step)) {
    blocking.block = {std::min(blocking.tiles.width * step.width, map.width),
                      std::min(blocking.tiles.height * step.height, map.height)};
    const bool last = is_whole || area(blocking.tiles) == 1;
    if ((last || area(blocking.tiles) * points <= most_points) && fits(engine_plan, workspace))
      break;
    if (last) return false;
  }

  // Each map on the device is a buffer of its own, which one launch cannot reach.
  if (problem.goal == Goal::maps && !problem.streams && !engine_plan.parts_maps) return true;
  const std::size_t room = most_points / (area(blocking.tiles) * points);
  int jobs = std::min({most_jobs, longest_axis, job_count()});
  for (jobs = static_cast<int>(std::min<std::size_t>(jobs, room)); jobs > 1; jobs = jobs * 3 / 4) {
    blocking.jobs = divide_up(job_count(), divide_up(job_count(), jobs));
    if (fits(engine_plan, workspace)) return true;
  }
  blocking.jobs = 1;
  return fits(engine_plan, workspace);
}

bool Planner::fits(EnginePlan& engine_plan, const std::function<void()>& workspace) {
  Footprint& memory = engine_plan.memory = {};
  memory.add(4 * kib);  // Tables and small results.
  const IoBuffers io(problem, frame, engine_plan, settings);
  for (const std::size_t bytes : {io.input, io.mask}) {
    memory.add(bytes, io.prefetches ? 2 : 1);
  }
  for (const std::size_t bytes : {io.scores, io.covers, io.cells}) memory.add(bytes);
  workspace();
  if (memory.largest_buffer > std::min<std::uint64_t>(device.max_allocation, largest_buffer) ||
      memory.kept > problem.budget / 2) {
    return false;
  }
  // What is kept for other image sizes needs room too.
  if (memory.kept != 0) memory.scratch += problem.budget / 16;
  const std::size_t rest = memory.scratch + memory.kept;
  // A search's share grows with the budget, so the least one is not simply the total.
  const std::size_t least = rest + (problem.searches() ? search_bytes(rest + rest / 8) : 0);
  least_budget_ = std::min(least_budget_.value_or(least), least);
  if (problem.searches()) memory.scratch += search_bytes(problem.budget);
  return memory.scratch + memory.kept <= problem.budget;
}

std::pair<AxisCount, AxisCount> Planner::count(const Blocking& blocking, Size step) const {
  const int rim = problem.searches() ? 2 : 0;
  const auto along = [&](int map, int block, int length) {
    const int more = block >= map ? 0 : divide_up(map - block, block - rim);
    const int last = map - more * (block - rim);
    return AxisCount{more + 1.0, 1.0 * more * divide_up(block, length) + divide_up(last, length)};
  };
  return {along(frame.map.width, blocking.block.width, step.width),
          along(frame.map.height, blocking.block.height, step.height)};
}

double Planner::pixels_read(const Blocking& blocking) const {
  const auto [x, y] = count(blocking, blocking.block);
  return (frame.map.width + x.blocks * (frame.widest.width - 1)) *
         (frame.map.height + y.blocks * (frame.widest.height - 1));
}

double Planner::batches(const EnginePlan& engine_plan) const {
  const int kinds = engine_plan.mixes_sizes ? runs.back().atlas - runs.front().atlas + 1
                                            : static_cast<int>(runs.size());
  return std::max(divide_up(job_count(), engine_plan.blocking.jobs), kinds);
}

double Planner::time_around(const EnginePlan& engine_plan) const {
  const auto [x, y] = count(engine_plan.blocking, engine_plan.blocking.block);
  const double blocks = x.blocks * y.blocks;
  double time = 0;
  if (problem.searches() && !engine_plan.gives_best) {
    time += 2 * blocks * batches(engine_plan) * costs.launch() +
            static_cast<double>(area(frame.map)) * job_count() * costs.pass();
  }
  if (problem.streams) {
    const auto bytes = static_cast<double>(pixel_bytes(problem.samples.format));
    time +=
        pixels_read(engine_plan.blocking) * bytes * costs.upload() + 20 * blocks * costs.launch();
  }
  return time;
}

IoBuffers::IoBuffers(const Problem& problem, const Frame& frame, const EnginePlan& engine_plan,
                     const Settings& settings) {
  const Size block = engine_plan.blocking.block;
  const auto jobs = static_cast<std::size_t>(engine_plan.blocking.jobs);
  if (problem.streams) {
    const Size reach = frame.reach_of({0, 0, block.width, block.height});
    const std::size_t pixels = area(
        {std::min(reach.width, problem.image.width), std::min(reach.height, problem.image.height)});
    input = pixels * pixel_bytes(problem.samples.format);
    mask = problem.streams_mask ? pixels : 0;
    prefetches = settings.zero_copy == 0 && block != frame.map && settings.is_worth_threads(input);
  }
  if (engine_plan.gives_best || problem.goal == Goal::stack ||
      (problem.goal == Goal::maps && !problem.streams))
    return;
  scores = area(block) * sizeof(float) * jobs;
  covers = problem.samples.partial && problem.goal != Goal::maps ? scores : 0;
  if (!problem.searches()) return;
  cells = cell_count(block, settings) * sizeof(uint) * jobs;
}

std::size_t cell_count(Size windows, const Settings& settings) {
  const int height = settings.gpu_shapes != 0 ? GPU_CELL_HEIGHT : CPU_CELL_HEIGHT;
  return area({divide_up<int>(windows.width, CELL_WIDTH), divide_up(windows.height, height)});
}

std::size_t search_bytes(std::size_t budget) {
  return std::clamp(budget / 16, 16 * kib, 4 * mib);
}

}  // namespace clpix::detail

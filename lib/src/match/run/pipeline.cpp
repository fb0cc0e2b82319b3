#include "match/run/pipeline.hpp"

#include <algorithm>
#include <climits>

#include "match/engines/fused_engine.hpp"
#include "match/run/parts.hpp"

namespace clpix::detail {

Rect Step::windows_of(Size pattern) const {
  const Size map = pass->frame.map_of(pattern);
  return {windows.x, windows.y, std::min(windows.width, map.width - windows.x),
          std::min(windows.height, map.height - windows.y)};
}

bool Step::has_windows() const {
  const Rect own = windows_of(batch.run.shape.size);
  return (batch.run.count > 1 && pass->engine_plan->mixes_sizes) ||
         (own.width > 0 && own.height > 0);
}

std::shared_ptr<const Plan> cached_plan(RuntimeState& runtime, const Problem& problem) {
  return runtime.lazy_resource<PlanCache>("plans", std::make_shared<PlanCache>)
      .plan_for(problem, runtime.device, runtime.settings);
}

Pipeline::Pipeline(Chain& chain, const Problem& problem, const JobList& jobs, const Scene& scene,
                   KeptByPlan* kept, std::size_t reserved)
    : chain_(chain), problem_(problem), jobs_(jobs), scene_(scene) {
  RuntimeState& runtime = chain.runtime();
  for (Problem trusted = problem;;) {
    plan_ = cached_plan(runtime, trusted);
    if (products_are_sound(runtime, problem, plan_->products)) break;
    trusted.products = static_cast<Products>(plan_->products - 1);
  }
  if (plan_->kept != 0) kept_ = kept->for_plan(*plan_, problem.budget / 16);
  chain.limit_scratch(problem.budget + reserved - plan_->kept,
                      plan_->scratch + plan_->kept > problem.budget / 4 * 3);
}

void Pipeline::run(Sink& sink, const Progress& progress) {
  if (!held_) held_ = chain_.scratch_count();
  double before = 0;
  for (const Pass& pass : plan_->passes) {
    chain_.return_scratch(*held_);
    const double share = pass.engine_plan->nanoseconds / plan_->nanoseconds;
    run_pass(pass, sink, [&](double done) {
      const bool is_last = done == 1 && &pass == &plan_->passes.back();
      if (progress) progress(is_last ? 1 : std::min(before + done * share, 1.0));
    });
    before += share;
  }
}

Step Pipeline::step_for(const Pass& pass, const Block& block, const JobRun& run) const {
  Step step{&pass, block.windows, jobs_.batch_of(run), {}};
  Batch& params = step.batch.params;
  params.columns = block.windows.width;
  params.rows = params.map_rows = block.windows.height;
  if (problem_.own_windows == Size{}) {
    params.right = pass.frame.padded.width - block.windows.x;
    params.bottom = pass.frame.padded.height - block.windows.y;
  } else if (problem_.samples.partial) {
    params.left = params.top = INT_MIN / 2;
    params.right = params.bottom = INT_MAX / 2;
  } else {
    params.right = problem_.image.width;
    params.bottom = problem_.image.height;
  }
  return step;
}

std::vector<std::vector<Rect>> Pipeline::parts_of_units(const Pass& pass, Rect block) const {
  if (scene_.finer_units.empty()) return {};
  std::vector<std::vector<Rect>> parts(scene_.finer_units.size() + 1, {block});
  const Costs costs(chain_.runtime().device, chain_.settings().gpu_shapes != 0);
  // Only the image's own unit writes covers.
  const bool has_covers = problem_.samples.partial && problem_.goal != Goal::maps;
  for (std::size_t unit = has_covers ? 1 : 0; unit < scene_.unit_places.size(); ++unit)
    parts[unit] = parts_around(scene_.unit_places[unit], pass, block, costs);
  return parts;
}

void Pipeline::run_pass(const Pass& pass, Sink& sink, const Progress& progress) {
  const EnginePlan& engine_plan = *pass.engine_plan;
  const IoBuffers io(problem_, pass.frame, engine_plan, chain_.settings());
  const ScorerSetup setup{
      chain_, problem_, [&](const JobRun& run) { return jobs_.batch_of(run); },
      engine_plan.memory.kept != 0 ? &kept_->at(pass.batches[0].first) : nullptr};
  const std::unique_ptr<Scorer> engine = engine_plan.start(setup);
  cl_mem scores = io.scores != 0 ? chain_.scratch(io.scores) : nullptr;
  cl_mem covers = io.covers != 0 ? chain_.scratch(io.covers) : nullptr;
  sink.start_pass(pass, io);
  Source source(chain_, problem_, scene_, pass, io);

  int serial = 0;
  for (std::size_t index = 0; index < source.count(); ++index) {
    Block block = source.block(index);
    block.serial = ++serial;
    const std::vector<std::vector<Rect>> parts = parts_of_units(pass, block.windows);
    for (const JobRun& run : pass.batches) {
      Step step = step_for(pass, block, run);
      if (!step.has_windows()) continue;
      const Size all{block.windows.width, block.windows.height * run.count};
      step.target = {{scores, all, Format::gray32f}, {covers, all, Format::gray32f}};
      sink.aim(step);
      if (parts.empty()) engine->score(block, step.batch, step.target);
      for (std::size_t unit = 0; unit < parts.size(); ++unit) {
        for (const Rect windows : parts[unit]) {
          const Step own = part_of(step, windows);
          if (!own.has_windows()) continue;
          Block part = scene_.unit_places.empty() ? block : part_of(block, pass.frame, windows);
          if (unit != 0) part.image.unit = scene_.finer_units[unit - 1];
          part.serial = ++serial;
          engine->score(part, own.batch, own.target);
        }
      }
      sink.take(step);
    }
    if (!problem_.streams) continue;
    chain_.wait();
    progress(static_cast<double>(index + 1) / static_cast<double>(source.count()));
  }
}

}  // namespace clpix::detail

#include "match/run/pipeline.hpp"

#include <algorithm>
#include <climits>

#include "match/engines/fused_engine.hpp"

namespace clpix::detail {

Rect Step::windows_of(Size pattern) const {
  const Size map = pass->frame.map_of(pattern);
  return {windows.x, windows.y, std::min(windows.width, map.width - windows.x),
          std::min(windows.height, map.height - windows.y)};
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
    for (const JobRun& run : pass.batches) {
      Step step = step_for(pass, block, run);
      const Rect own = step.windows_of(run.shape.size);
      if ((run.count == 1 || !engine_plan.mixes_sizes) && (own.width <= 0 || own.height <= 0))
        continue;
      const Size all{block.windows.width, block.windows.height * run.count};
      step.target = {{scores, all, Format::gray32f}, {covers, all, Format::gray32f}};
      sink.aim(step);
      engine->score(block, step.batch, step.target);
      for (const FloatUnit unit : scene_.finer_units) {
        Block finer = block;
        finer.image.unit = unit;
        finer.serial = ++serial;
        engine->score(finer, step.batch, step.target);
      }
      sink.take(step);
    }
    if (!problem_.streams) continue;
    chain_.wait();
    progress(static_cast<double>(index + 1) / static_cast<double>(source.count()));
  }
}

}  // namespace clpix::detail

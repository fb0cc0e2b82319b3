#include "match/plan/plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr std::size_t most_plans = 128;

JobRuns list_batches(const JobRuns& runs, const EnginePlan& engine_plan) {
  JobRuns batches;
  for (JobRun run : runs) {
    while (run.count > 0) {
      const bool joins = engine_plan.mixes_sizes && !batches.empty() &&
                         batches.back().count < engine_plan.blocking.jobs &&
                         batches.back().atlas == run.atlas &&
                         batches.back().shape.masked == run.shape.masked;
      JobRun taken = run;
      taken.count =
          std::min(run.count, engine_plan.blocking.jobs - (joins ? batches.back().count : 0));
      joins ? extend(batches.back(), taken) : batches.push_back(taken);
      run.first += taken.count;
      run.count -= taken.count;
    }
  }
  return batches;
}

/// Passes for some of the templates, or else the budget that they would need.
struct Outcome {
  bool fits = false;
  std::vector<Pass> passes;
  double nanoseconds = 0;
  std::optional<std::size_t> least_budget;
};

class PassSplitter {
 public:
  PassSplitter(const Problem& problem, const DeviceInfo& device, const Settings& settings,
               bool may_keep)
      : problem_(problem), device_(device), settings_(settings), may_keep_(may_keep) {}

  /// The cheaper of doing these templates together and doing each half as well as it can be done.
  Outcome plan(const JobRuns& runs) const {
    // Overhanging windows start where their template's size says.
    const bool can_share = end_of_area(runs) == runs.end() && !mixes_weights(runs) &&
                           (!problem_.overhangs() || spread_of(runs) == 1);
    Outcome together = can_share ? in_one_pass(runs) : Outcome{};
    if (runs.size() == 1 || (together.fits && spread_of(runs) < 1.1)) return together;

    const auto middle = split_point(runs);
    Outcome apart = plan({runs.begin(), middle});
    const Outcome later = plan({middle, runs.end()});
    apart.fits = apart.fits && later.fits;
    apart.nanoseconds += later.nanoseconds;
    apart.passes.insert(apart.passes.end(), later.passes.begin(), later.passes.end());
    apart.least_budget = apart.least_budget && later.least_budget
                             ? std::max(apart.least_budget, later.least_budget)
                             : std::nullopt;
    const bool is_better =
        together.fits && (!apart.fits || together.nanoseconds <= apart.nanoseconds);
    return is_better ? together : apart;
  }

 private:
  Outcome in_one_pass(const JobRuns& runs) const {
    Planner planner(problem_, runs, device_, settings_, may_keep_);
    if (planner.frame.map.width <= 0 || planner.frame.map.height <= 0) return {true, {}, 0, 0};
    const bool weighted = runs.front().shape.weighted;
    const Engine engine =
        weighted && problem_.engine == Engine::clfft ? Engine::fft : problem_.engine;
    const bool any = engine == Engine::automatic;
    if (any || engine == Engine::fft) plan_fft(planner);
    if ((any || engine == Engine::fused) && !weighted) plan_fused(planner);
    const bool may_decline = engine == Engine::fused || problem_.own_windows != Size{};
    if (any || engine == Engine::direct || (may_decline && !planner.best())) plan_direct(planner);
    if (engine == Engine::clfft) plan_clfft(planner);
    const auto& engine_plan = planner.best();
    if (!engine_plan) return {false, {}, 0, planner.least_budget()};
    return {true,
            {{planner.frame, engine_plan, list_batches(runs, *engine_plan)}},
            engine_plan->nanoseconds,
            planner.least_budget()};
  }

  /// The first run that wants other windows than those before it.
  static JobRuns::const_iterator end_of_area(const JobRuns& runs) {
    return std::find_if_not(runs.begin(), runs.end(),
                            [&](const JobRun& run) { return want_the_same(run, runs.front()); });
  }

  /// Weighted templates come last, and have passes of their own.
  static bool mixes_weights(const JobRuns& runs) {
    return runs.front().shape.weighted != runs.back().shape.weighted;
  }

  /// The most by which two of the templates differ on an axis, as a ratio.
  static double spread_of(const JobRuns& runs) {
    const auto spread = [&](int Size::*side) {
      const auto [least, most] =
          std::minmax_element(runs.begin(), runs.end(), [&](const JobRun& a, const JobRun& b) {
            return a.shape.size.*side < b.shape.size.*side;
          });
      return static_cast<double>(most->shape.size.*side) / (least->shape.size.*side);
    };
    return std::max(spread(&Size::width), spread(&Size::height));
  }

  /// Between two areas, or before the first weighted template. Otherwise near the middle, and
  /// between two atlases if there are several.
  static JobRuns::const_iterator split_point(const JobRuns& runs) {
    if (end_of_area(runs) != runs.end()) return end_of_area(runs);
    if (mixes_weights(runs)) {
      return std::partition_point(runs.begin(), runs.end(),
                                  [](const JobRun& run) { return !run.shape.weighted; });
    }
    const auto middle = runs.begin() + static_cast<std::ptrdiff_t>(runs.size() / 2);
    auto best = runs.end();
    for (auto run = runs.begin() + 1; run != runs.end(); ++run) {
      if (run->atlas == (run - 1)->atlas) continue;
      if (best == runs.end() || std::abs(run - middle) < std::abs(best - middle)) best = run;
    }
    return best != runs.end() ? best : middle;
  }

  const Problem& problem_;
  const DeviceInfo& device_;
  const Settings& settings_;
  bool may_keep_;
};

Plan assemble(Outcome outcome) {
  Plan plan;
  plan.passes = std::move(outcome.passes);
  plan.nanoseconds = outcome.nanoseconds;
  for (const Pass& pass : plan.passes) {
    const EnginePlan& engine_plan = *pass.engine_plan;
    plan.scratch = std::max(plan.scratch, engine_plan.memory.scratch);
    plan.products = std::max(plan.products, engine_plan.products);
    if (engine_plan.memory.kept == 0) continue;
    plan.kept += engine_plan.memory.kept;
    const JobRun& last = pass.batches.back();
    plan.kept_form.insert(plan.kept_form.end(), {pass.batches[0].first, last.first + last.count});
    plan.kept_form.insert(plan.kept_form.end(), engine_plan.kept_form.begin(),
                          engine_plan.kept_form.end());
  }
  return plan;
}

[[noreturn]] void refuse(const Problem& problem, const DeviceInfo& device, const Outcome& outcome) {
  const std::string what = "a " + to_string(Frame(problem, *problem.runs).widest) + " template";
  throw Error(ErrorKind::out_of_memory,
              !outcome.least_budget
                  ? what + " needs a buffer beyond the largest allocation of " + device.name
                  : "the scratch budget of " + std::to_string(problem.budget) +
                        " bytes is too small: " + what + " needs at least " +
                        std::to_string(*outcome.least_budget));
}

}  // namespace

Plan make_plan(const Problem& problem, const DeviceInfo& device, const Settings& settings) {
  // Each pass has the budget to itself, but what they keep adds up.
  for (bool may_keep = problem.prepared;; may_keep = false) {
    Outcome outcome = PassSplitter(problem, device, settings, may_keep).plan(*problem.runs);
    if (!outcome.fits) refuse(problem, device, outcome);
    Plan plan = assemble(std::move(outcome));
    if (plan.scratch + plan.kept <= problem.budget) return plan;
  }
}

std::shared_ptr<const Plan> PlanCache::plan_for(const Problem& problem, const DeviceInfo& device,
                                                const Settings& settings) {
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(plans_.begin(), plans_.end(),
                                    [&](const auto& entry) { return entry.first == problem; });
    if (found != plans_.end()) {
      plans_.splice(plans_.begin(), plans_, found);
      return found->second;
    }
  }
  auto plan = std::make_shared<const Plan>(make_plan(problem, device, settings));
  const std::lock_guard lock(mutex_);
  plans_.emplace_front(problem, plan);
  if (plans_.size() > most_plans) plans_.pop_back();
  return plan;
}

}  // namespace clpix::detail

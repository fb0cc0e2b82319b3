// What the planner asks of the engines, and what they propose. Nothing in plan/ needs a device.
//
// A map is made block by block, to bound the memory, and the jobs of a block in batches.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "match/model/problem.hpp"
#include "match/plan/costs.hpp"
#include "runtime/settings.hpp"

namespace clpix::detail {

class Scorer;
struct ScorerSetup;

/// Device memory, in bytes.
struct Footprint {
  /// Counts buffers of this size, and returns the size.
  std::size_t add(std::size_t bytes, std::size_t copies = 1);

  std::size_t scratch = 0;
  std::size_t largest_buffer = 0;
  std::size_t kept = 0;  ///< By the Matcher, between calls.
};

/// How a map is cut up.
struct Blocking {
  Size tiles;    ///< The engine's steps in a block.
  Size block;    ///< Its windows.
  int jobs = 1;  ///< The most in a batch.
};

/// One way in which an engine can do some templates.
struct EnginePlan {
  virtual ~EnginePlan() = default;
  /// Takes the workspace from the chain.
  virtual std::unique_ptr<Scorer> start(const ScorerSetup& setup) const = 0;

  Engine engine = Engine::automatic;
  Blocking blocking;
  bool mixes_sizes = false;  ///< In one batch.
  bool parts_maps = false;   ///< It can write a batch's scores to separate buffers.
  bool gives_best = false;   ///< It writes each job's best window instead of scores.
  /// Or that of each of this many tiles: the host joins a few sooner than a kernel could start.
  int bests_per_job = 1;
  /// Its kernels need these, which must first pass a check.
  Products products = PRODUCTS_PORTABLE;
  /// What it keeps of the templates depends on nothing but this.
  std::vector<int> kept_form;
  Footprint memory;  ///< With that of the source and the sink.
  double nanoseconds = 0;
};

/// The blocks along one axis, and the engine's steps in all of them.
struct AxisCount {
  double blocks, steps;
};

/// Collects the engines' plans for some of a problem's templates, and keeps the fastest that fits.
class Planner {
 public:
  Planner(const Problem& whole, JobRuns its_runs, const DeviceInfo& its_device,
          const Settings& its_settings, bool its_may_keep);

  const Problem& problem;
  const JobRuns runs;
  const Frame frame;
  const DeviceInfo& device;
  const Settings& settings;
  const Costs costs;
  const bool may_keep;  ///< Things made from the templates, for later calls.

  bool gpu_shapes() const { return settings.gpu_shapes != 0; }
  int job_count() const { return runs.back().first + runs.back().count - runs.front().first; }

  /// Sets `engine_plan.blocking` to the largest block of whole steps, and then the largest batch,
  /// that fit the budget and stay within `most_points`, at `points` for each step of each job.
  /// `workspace` adds the engine's buffers to `engine_plan.memory`. False if nothing fits.
  bool fit(EnginePlan& engine_plan, Size step, std::size_t points, std::size_t most_points,
           int most_jobs, const std::function<void()>& workspace);
  /// The points that the tuning wants in a block.
  std::size_t wanted_points() const;

  std::pair<AxisCount, AxisCount> count(const Blocking& blocking, Size step) const;
  /// The pixels that all blocks read, and the batches in each block.
  double pixels_read(const Blocking& blocking) const;
  double batches(const EnginePlan& engine_plan) const;

  /// Adds the time of the source and the sink to the plan's own.
  template <class Kind>
  void submit(Kind engine_plan) {
    engine_plan.nanoseconds += time_around(engine_plan);
    if (best_ && best_->nanoseconds <= engine_plan.nanoseconds) return;
    best_ = std::make_shared<const Kind>(std::move(engine_plan));
  }

  const std::shared_ptr<const EnginePlan>& best() const { return best_; }
  /// The least budget that any plan would have fitted, if there is one.
  std::optional<std::size_t> least_budget() const { return least_budget_; }

 private:
  bool fits(EnginePlan& engine_plan, const std::function<void()>& workspace);
  double time_around(const EnginePlan& engine_plan) const;

  std::shared_ptr<const EnginePlan> best_;
  std::optional<std::size_t> least_budget_;
};

/// Each engine submits its candidates.
void plan_fft(Planner& planner);
void plan_regions(Planner& planner);
void plan_direct(Planner& planner);
void plan_fused(Planner& planner);
void plan_clfft(Planner& planner);

/// The buffers between which an engine works, in bytes.
struct IoBuffers {
  IoBuffers(const Problem& problem, const Frame& frame, const EnginePlan& engine_plan,
            const Settings& settings);

  std::size_t input = 0;  ///< For a block of a host image,
  std::size_t mask = 0;
  /// and a second of each, so that the next block arrives while this one is scored.
  bool prefetches = false;
  std::size_t scores = 0;  ///< Of a batch, unless they go straight to maps.
  std::size_t covers = 0;
  std::size_t cells = 0;
};

/// The groups that search this many windows.
std::size_t cell_count(Size windows, const Settings& settings);

/// The memory that a search holds for its candidates, out of `budget`.
std::size_t search_bytes(std::size_t budget);

}  // namespace clpix::detail

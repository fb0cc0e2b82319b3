// A match flows one way, block by block and batch by batch: source, engine, sink.
#pragma once

#include "match/run/job_list.hpp"
#include "match/run/source.hpp"

namespace clpix::detail {

/// One batch on one block.
struct Step {
  const Pass* pass;
  Rect windows;  ///< Of the block, in the pass's map.
  JobBatch batch;
  /// The call's own buffers, unless the sink has chosen others.
  ScoreTarget target;

  /// The windows of a template of this size, which may be none.
  Rect windows_of(Size pattern) const;
  /// False if the batch surely has none.
  bool has_windows() const;
};

/// Where scores go.
class Sink {
 public:
  virtual ~Sink() = default;
  /// Scratch memory that it takes here is its own until the next pass.
  virtual void start_pass(const Pass&, const IoBuffers&) {}
  /// May redirect the scores, before they are made.
  virtual void aim(Step&) {}
  virtual void take(const Step&) {}
};

/// From the runtime's recent plans, if it is among them.
std::shared_ptr<const Plan> cached_plan(RuntimeState& runtime, const Problem& problem);

class Pipeline {
 public:
  /// Finds the plan. It holds on to all its arguments; `kept` may be null unless the problem is
  /// `prepared`. The caller holds `reserved` bytes of scratch memory beside the problem's budget.
  Pipeline(Chain& chain, const Problem& problem, const JobList& jobs, const Scene& scene,
           KeptByPlan* kept, std::size_t reserved = 0);

  const Plan& plan() const { return *plan_; }

  /// For a host image it waits after each block, and tells `progress`. The last pass's buffers
  /// keep their contents until the next run.
  void run(Sink& sink, const Progress& progress = {});

 private:
  void run_pass(const Pass& pass, Sink& sink, const Progress& progress);
  /// For each unit, the parts of a block that it scores. Empty if there is only one unit.
  std::vector<std::vector<Rect>> parts_of_units(const Pass& pass, Rect block) const;
  Step step_for(const Pass& pass, const Block& block, const JobRun& run) const;

  Chain& chain_;
  const Problem& problem_;
  const JobList& jobs_;
  const Scene& scene_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<KeptByPlan::ByPass> kept_;
  std::optional<std::size_t> held_;  // The chain's scratch blocks that are not a pass's.
};

}  // namespace clpix::detail

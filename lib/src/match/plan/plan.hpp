// Choosing among the engines' plans, and keeping the choice.
#pragma once

#include <list>
#include <mutex>

#include "match/plan/planner.hpp"

namespace clpix::detail {

/// One pass over the image, for templates that are cheaper together than apart.
struct Pass {
  Frame frame;
  std::shared_ptr<const EnginePlan> engine_plan;
  JobRuns batches;
};

struct Plan {
  std::vector<Pass> passes;
  std::size_t scratch = 0;  ///< The most that a pass needs.
  std::size_t kept = 0;     ///< By all.
  /// Plans with the same form can share what they keep.
  std::vector<int> kept_form;
  Products products = PRODUCTS_PORTABLE;
  double nanoseconds = 0;  ///< The estimate that chose it.
};

/// Throws out_of_memory if nothing fits the budget.
Plan make_plan(const Problem& problem, const DeviceInfo& device, const Settings& settings);

/// The plans of one runtime's recent calls.
class PlanCache {
 public:
  std::shared_ptr<const Plan> plan_for(const Problem& problem, const DeviceInfo& device,
                                       const Settings& settings);

 private:
  std::mutex mutex_;
  std::list<std::pair<Problem, std::shared_ptr<const Plan>>> plans_;  // The last used first.
};

}  // namespace clpix::detail

// Exact scores for a list of windows. Their sums are laid out as small maps of the direct engine's,
// and its scorers take those, so the bits are the same.
#pragma once

#include "match/bounds/bound_plan.hpp"
#include "match/bounds/kept_bounds.hpp"
#include "match/engines/sum_scorer.hpp"
#include "match/run/job_list.hpp"

namespace clpix::detail {

/// Windows on the device, in any order. Those of each job have its slots from 0 on.
struct WindowList {
  cl_mem buffer = nullptr;
  cl_uint first_word = 0;
  std::size_t count = 0;
  std::vector<std::size_t> of_jobs;  ///< The slots that are in use. A job with 0 is passed over.
};

/// Host memory that kernels can use, for a short list after a head. Null if there is none.
const PinnedBlock* visible_list(Chain& chain, std::size_t head_bytes, std::size_t count);

/// Windows count from the corner of the part of the image that is given. Every call blocks.
class WindowScorer : SumScorer {
 public:
  /// Takes its memory from the chain.
  WindowScorer(Chain& chain, const Problem& problem, const JobList& list, const BoundPlan& plan,
               const BoundTables& tables);

  /// Returns the windows, with their scores as values. A faulty device may return anything.
  std::vector<Window> score_all(const TermImage& part, const std::vector<Window>& windows);
  /// Returns only those whose keys reach their job's floor, which must be above 0.
  std::vector<Window> score_above(const TermImage& part, const WindowList& list,
                                  std::vector<uint> floors);

 private:
  /// Each batch writes `scores`. The kernel `keep_scores` takes those to `kept`, if that is given.
  struct Outputs {
    cl_mem scores = nullptr, kept = nullptr, floors = nullptr;
  };

  void enqueue_list(const TermImage& part, const WindowList& list, Outputs outputs);
  void enqueue_batch(const TermImage& part, const JobRun& run);
  void enqueue_sums(const Block& block, const JobBatch& batch, const SumTarget& to) override;

  const Problem& whole_;
  const JobList& jobs_;
  const BoundPlan& plan_;
  cl_mem listed_, floors_, scores_, kept_;
  // What the batch in hand takes.
  const WindowList* list_ = nullptr;
  Outputs outputs_;
  Listing listing_{};
};

}  // namespace clpix::detail

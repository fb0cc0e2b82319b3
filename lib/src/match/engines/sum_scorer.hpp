// The second half of the engines that write their sums to planes: from those planes to scores.
#pragma once

#include "match/engines/engine.hpp"
#include "shared/transform.h"

namespace clpix::detail {

/// An engine plan of such an engine.
struct SumEnginePlan : EnginePlan {
  /// Counts the buffers below, for batches of these shapes.
  void add_sum_buffers(const std::vector<std::vector<Sum>>& kinds);
  /// Of the score kernel and the templates' totals, in all blocks.
  double scoring_time(const Planner& planner, int planes_read) const;

  std::size_t planes_bytes = 0;
  std::size_t totals_bytes = 0;
  int totals_room = 0;  ///< The jobs whose totals that holds.
};

/// A batch's sums, and where they go.
struct SumTarget {
  std::vector<Sum> sums;
  cl_mem buffer;
  Planes planes;
};

/// What SCORE_ARGUMENTS stands for in a kernel.
using ScoreArguments = std::tuple<Batch, cl_mem, cl_mem, Planes, Scoring, Primes, cl_mem, cl_int,
                                  ImageView, ImageView>;

class SumScorer : public Scorer {
 public:
  void score(const Block& block, const JobBatch& batch, const ScoreTarget& target) final;

 protected:
  SumScorer(const ScorerSetup& setup, const SumEnginePlan& engine_plan);
  virtual void enqueue_sums(const Block& block, const JobBatch& batch, const SumTarget& to) = 0;
  /// May score the batch in a way of its own.
  virtual bool enqueue_scores(const SumTarget&, const ScoreArguments&) { return false; }

  /// Takes the totals of all jobs from a buffer, where the first job's have this number.
  void use_totals(cl_mem buffer, int first) { given_ = {buffer, first}; }

  Chain& chain_;
  const SampleEncoding& samples_;

 private:
  /// As if the batch began with its job number `skipped`.
  Scoring scoring_for(const Block& block, const std::vector<Sum>& sums, int skipped) const;

  WeightedSums weighted_sums_for(const std::vector<Sum>& sums, int skipped) const;

  int rows_per_item(Variant variant, std::size_t windows) const;
  /// Returns a buffer, and the number of the batch's first in it.
  std::pair<cl_mem, int> make_totals(const Block& block, const JobBatch& batch);

  const Problem& problem_;
  Engine engine_;
  cl_mem planes_;
  cl_mem totals_;
  int totals_room_;
  std::pair<cl_mem, int> given_{};
  // What `totals_` holds: these jobs, for this unit of the image.
  int first_totalled_ = 0, totalled_ = 0, totalled_unit_ = 0;
};

}  // namespace clpix::detail

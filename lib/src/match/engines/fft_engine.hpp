// The fft engine: a number-theoretic transform over tiles, once for each prime that a sum needs.
// The clfft engine is the same but for the products.
#pragma once

#include "match/engines/box_sums.hpp"
#include "match/engines/transform.hpp"

namespace clpix::detail {

struct FftEnginePlan : SumEnginePlan {
  std::unique_ptr<Scorer> start(const ScorerSetup& setup) const override;

  JobRuns runs;
  Tiling tiling;
  /// The image's spectra are kept for all sums and templates of a block.
  bool shares_spectra = false;
  bool shares_weights = false;  ///< And those of a batch's templates for all its sums.
  /// Each spectrum of a template would serve one tile, so the middle pass makes it as it goes.
  bool fuses_weights = false;
  BoxWorkspace boxes;
  std::size_t tile_bytes = 0;     ///< One template spectrum. 0: no sum needs a prime.
  std::size_t spectra_bytes = 0;  ///< One of the image's, for a whole block.
  std::size_t holes_bytes = 0;    ///< The block's pixels, with their holes blanked.
};

/// Calls `submit` with each way of tiling that fits. `engine` is fft or clfft, and `more` adds
/// further buffers to an engine plan.
void list_tilings(Planner& planner, Engine engine, const std::function<void(FftEnginePlan&)>& more,
                  const std::function<void(const FftEnginePlan&)>& submit);

class FftScorer : public SumScorer {
 public:
  FftScorer(const ScorerSetup& setup, const FftEnginePlan& engine_plan);

 protected:
  virtual void correlate(const Block& block, const JobBatch& batch, const Sum& sum,
                         const SumTarget& to);

  const Tiling& tiling_;

 private:
  struct Shared {
    cl_mem buffer = nullptr;
    bool is_current = false;
  };

  void enqueue_sums(const Block& block, const JobBatch& batch, const SumTarget& to) final;
  bool enqueue_scores(const SumTarget& to, const ScoreArguments& arguments) final;
  void transform_templates(const ScorerSetup& setup);
  Weights weights_for(const JobBatch& batch, const Sum& sum, const PieceChannel& part, int prime);
  cl_mem shared_spectra(Transform& transform, int channel, Term term, int prime);

  const FftEnginePlan& engine_plan_;
  Kept* kept_;
  BoxSums boxes_;
  cl_mem holes_ = nullptr;
  std::vector<int> in_weights_;  // The key of the spectra that the next holds.
  cl_mem weights_ = nullptr;
  cl_mem work_ = nullptr;
  cl_mem spare_ = nullptr;
  std::map<std::tuple<Term, int, int>, Shared> shared_, shared_weights_;
  int serial_ = -1;
  TermImage image_;  // From the block's first window on, with its holes blanked.
  Size boxed_;       // The template whose box sums the planes hold.
};

}  // namespace clpix::detail

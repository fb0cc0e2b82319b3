#include "match/engines/fft_engine.hpp"

#include <algorithm>
#include <climits>

#include "match/programs.hpp"

namespace clpix::detail {
namespace {

std::vector<int> key_of(const JobRun& run, const Sum& sum, const PieceChannel& part, int prime) {
  return {run.first, sum.template_term, part.template_channel, prime, part.piece.x, part.piece.y};
}

void transform_weights(Chain& chain, const Tiling& tiling, const JobBatch& batch, const Sum& sum,
                       const PieceChannel& part, int prime, cl_mem out) {
  Transform transform(chain, tiling, batch.count(), prime);
  transform.load(batch, part.piece, part.template_channel, sum.template_term, out);
  transform.middle(out, out, STEP_FORWARD);
}

}  // namespace

std::unique_ptr<Scorer> FftEnginePlan::start(const ScorerSetup& setup) const {
  if (setup.chain.settings().gpu_shapes != 0 && tile_bytes != 0) {
    const Element element = element_of(setup.problem.samples.format);
    setup.chain.runtime().programs.build_together(
        {ntt_recipe,
         load_variant(element),
         boxes.last_program(holes_bytes != 0 ? Element::u32 : element),
         {totals_recipe, element}});
  }
  return std::make_unique<FftScorer>(setup, *this);
}

FftScorer::FftScorer(const ScorerSetup& setup, const FftEnginePlan& engine_plan)
    : SumScorer(setup, engine_plan),
      tiling_(engine_plan.tiling),
      engine_plan_(engine_plan),
      kept_(setup.kept),
      boxes_(chain_, engine_plan.boxes) {
  const auto jobs = static_cast<std::size_t>(engine_plan.blocking.jobs);
  if (engine_plan.holes_bytes != 0) holes_ = chain_.scratch(engine_plan.holes_bytes);
  if (engine_plan.tile_bytes == 0) return;
  work_ = chain_.scratch(engine_plan.spectra_bytes * jobs);
  if (kept_ != nullptr) {
    transform_templates(setup);
  } else if (!engine_plan.shares_weights) {
    weights_ = chain_.scratch(engine_plan.tile_bytes * jobs);
  }
}

// On a queue of the runtime's own, so that no caller ever waits behind another's events. Only calls
// that need these very spectra wait for the lock.
void FftScorer::transform_templates(const ScorerSetup& setup) {
  const std::lock_guard lock(kept_->making);
  if (kept_->is_made) return;
  RuntimeState& runtime = chain_.runtime();
  const auto queue = runtime.borrow_queue();
  Chain chain(runtime, *queue);
  kept_->buffers.clear();
  for (const JobRun& run : engine_plan_.runs) {
    const JobBatch batch = setup.batch_of(run);
    for (const Sum& sum : list_sums(samples_, run.shape, Engine::fft)) {
      if (sum.is_box) continue;
      for (const PieceChannel& part :
           list_piece_channels(samples_, sum, run.shape.size, tiling_.piece)) {
        for (int prime = 0; prime < sum.planes.digits; ++prime) {
          cl::Buffer& buffer = kept_->buffers[key_of(run, sum, part, prime)];
          if (buffer() != nullptr) continue;
          buffer =
              allocate(runtime.context(), runtime.device, engine_plan_.tile_bytes * batch.count());
          transform_weights(chain, tiling_, batch, sum, part, prime, buffer());
        }
      }
    }
  }
  chain.wait();
  kept_->is_made = true;
}

void FftScorer::enqueue_sums(const Block& block, const JobBatch& batch, const SumTarget& to) {
  if (std::exchange(serial_, block.serial) != block.serial) {
    image_ = holes_ != nullptr ? blank_holes(chain_, block.image, block.corner, block.reach, holes_)
                               : block.image;
    for (auto& entry : shared_) entry.second.is_current = false;
    boxed_ = {};
  }
  for (auto& entry : shared_weights_) entry.second.is_current = false;
  const TemplateShape& shape = batch.run.shape;
  // The sums of a masked template overwrite the boxes.
  if (const Size wanted = shape.masked ? Size{} : shape.size;
      std::exchange(boxed_, wanted) != wanted && !engine_plan_.boxes.are_scored) {
    boxes_.enqueue(image_, shape.size, to);
  }
  for (const Sum& sum : to.sums) {
    if (!sum.is_box) correlate(block, batch, sum, to);
  }
}

bool FftScorer::enqueue_scores(const SumTarget& to, const ScoreArguments& arguments) {
  if (engine_plan_.boxes.are_scored) boxes_.score(image_, boxed_, to, arguments);
  return engine_plan_.boxes.are_scored;
}

void FftScorer::correlate(const Block& block, const JobBatch& batch, const Sum& sum,
                          const SumTarget& to) {
  const auto parts = list_piece_channels(samples_, sum, batch.run.shape.size, tiling_.piece);
  for (int prime = 0; prime < sum.planes.digits; ++prime) {
    Transform transform(chain_, tiling_, block.size(), prime);
    for (const PieceChannel& part : parts) {
      const Weights weights = weights_for(batch, sum, part, prime);
      cl_int steps = STEP_MULTIPLY;
      if (!part.first) steps |= STEP_ACCUMULATE;
      if (part.last) steps |= STEP_INVERSE;
      cl_mem from = work_;
      if (engine_plan_.shares_spectra) {
        from = shared_spectra(transform, part.image_channel, sum.image_term, prime);
      } else {
        if (!part.first && spare_ == nullptr) spare_ = chain_.scratch(engine_plan_.spectra_bytes);
        if (!part.first) from = spare_;
        transform.load(image_.part({part.piece.x, part.piece.y, INT_MAX, INT_MAX}),
                       part.image_channel, sum.image_term, from);
        steps |= STEP_FORWARD;
      }
      transform.middle(from, work_, steps, weights);
    }
    SumPlanes digit = sum.planes;
    digit.first += prime;
    transform.store(work_, to, digit, batch.count());
  }
}

Weights FftScorer::weights_for(const JobBatch& batch, const Sum& sum, const PieceChannel& part,
                               int prime) {
  if (engine_plan_.shares_weights) {
    Shared& shared = shared_weights_[{sum.template_term, part.template_channel, prime}];
    if (shared.buffer == nullptr)
      shared.buffer = chain_.scratch(engine_plan_.tile_bytes * engine_plan_.blocking.jobs);
    if (!std::exchange(shared.is_current, true))
      transform_weights(chain_, tiling_, batch, sum, part, prime, shared.buffer);
    return {shared.buffer, 0, batch.count()};
  }
  if (engine_plan_.fuses_weights) {
    Transform(chain_, tiling_, batch.count(), prime)
        .load(batch, part.piece, part.template_channel, sum.template_term, weights_);
    return {weights_, 0, batch.count(), {part.piece.width, part.piece.height}};
  }
  if (kept_ == nullptr) {
    // A lone spectrum serves every block.
    std::vector<int> key = key_of(batch.run, sum, part, prime);
    key.push_back(batch.run.count);
    if (std::exchange(in_weights_, key) != key)
      transform_weights(chain_, tiling_, batch, sum, part, prime, weights_);
    return {weights_, 0, batch.count()};
  }
  const JobRun& run = run_of(engine_plan_.runs, batch.run.first);
  return {kept_->buffers.at(key_of(run, sum, part, prime))(), batch.run.first - run.first,
          batch.count()};
}

cl_mem FftScorer::shared_spectra(Transform& transform, int channel, Term term, int prime) {
  Shared& shared = shared_[{term, channel, prime}];
  if (shared.buffer == nullptr) shared.buffer = chain_.scratch(engine_plan_.spectra_bytes);
  if (!shared.is_current) {
    transform.load(image_, channel, term, shared.buffer);
    transform.middle(shared.buffer, shared.buffer, STEP_FORWARD);
    shared.is_current = true;
  }
  return shared.buffer;
}

}  // namespace clpix::detail

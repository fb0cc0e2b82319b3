#include "match/engines/sum_scorer.hpp"

#include <algorithm>

#include "match/model/primes.hpp"
#include "match/programs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

SumPlanes& slot_for(Scoring& scoring, const Sum& sum) {
  if (sum.is_product()) return scoring.products;
  const bool of_image = sum.template_term == TERM_PRESENT;
  SideSums& side = of_image ? scoring.of_image : scoring.of_template;
  switch (of_image ? sum.image_term : sum.template_term) {
    case TERM_VALUE: return side.values;
    case TERM_PRESENT: return scoring.present;
    case TERM_OVERSIZED: return scoring.oversized;
    case TERM_SQUARE_HIGH: return side.high_squares;
    default: return side.squares;
  }
}

const Recipe& recipe_for(const SampleEncoding& samples, const JobBatch& batch,
                         const Sum& products) {
  if (samples.is_float) return samples.partial ? score_float_partial_recipe : score_float_recipe;
  if (samples.partial) return score_partial_recipe;
  const bool wide =
      samples.needs_wide_scores(batch.run.shape.pixels) || products.planes.digits == 3;
  return wide ? score_wide_recipe : score_recipe;
}

}  // namespace

void SumOffer::add_sum_buffers(const std::vector<std::vector<Sum>>& kinds) {
  int planes = 0;
  for (const std::vector<Sum>& sums : kinds) planes = std::max(planes, plane_count(sums, cut.jobs));
  planes_bytes = memory.add(plane_bytes(cut.block, planes));
  totals_bytes = memory.add(cut.jobs * detail::totals_bytes);
}

double SumOffer::scoring_time(const Tender& tender, int planes_read) const {
  const auto [x, y] = tender.count(cut, cut.block);
  const double launches = x.blocks * y.blocks * tender.batches(*this) * 2;
  const double windows = static_cast<double>(area(tender.frame.map)) * tender.job_count();
  return launches * tender.costs.launch() + windows * planes_read * tender.costs.pass();
}

SumScorer::SumScorer(const ScorerSetup& setup, const SumOffer& offer)
    : chain_(setup.chain),
      samples_(setup.problem.samples),
      engine_(offer.engine),
      min_cover_(setup.problem.min_cover),
      planes_(chain_.scratch(offer.planes_bytes)),
      totals_(chain_.scratch(offer.totals_bytes)) {}

Scoring SumScorer::scoring_for(const Block& block, const std::vector<Sum>& sums) const {
  Scoring scoring{};
  scoring.method = static_cast<int>(samples_.method);
  scoring.channels = samples_.channels;
  scoring.counted_channels = samples_.counted_channels();
  scoring.least_cover = fixed_share(min_cover_);
  scoring.unit = block.image.unit;
  for (const Sum& sum : sums) {
    if (sum.channel == 0) slot_for(scoring, sum) = sum.planes;
  }
  return scoring;
}

void SumScorer::score(const Block& block, const JobBatch& batch, const ScoreTarget& target) {
  const SumTarget to{list_sums(samples_, batch.run.shape, engine_), planes_,
                     planes_for(block.size())};
  if (const std::pair wanted{batch.run.first, block.image.unit.field}; totalled_ != wanted) {
    enqueue_totals(chain_, batch, block.image, totals_);
    totalled_ = wanted;
  }
  enqueue_sums(block, batch, to);

  const Variant variant{recipe_for(samples_, batch, to.sums.back())};
  const int rows = chain_.settings().gpu_shapes != 0 ? lanes_of(variant, chain_.settings()) : 1;
  const Grid grid = plane_grid(chain_, to.planes, rows, batch.count());
  const std::tuple arguments(batch.jobs(), planes_, to.planes, scoring_for(block, to.sums),
                             garner_constants(), totals_, target.scores, target.covers);
  if (samples_.is_float) {
    chain_.run(chain_.kernel(variant, "score_float"), grid, arguments, block.image.stats);
  } else {
    chain_.run(chain_.kernel(variant, "score"), grid, arguments);
  }
}

}  // namespace clpix::detail

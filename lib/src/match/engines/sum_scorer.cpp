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

PartedSum& slot_for(WeightedSums& weighted, const Sum& sum) {
  const Term of_template = kind_of(sum.template_term);
  const bool is_squared = (sum.template_term & TERM_TIMES_SQUARED) != 0;
  if (sum.image_term == of_template) {
    return of_template == TERM_VALUE ? weighted.products : is_squared ? weighted.ww : weighted.w;
  }
  WeightedSide& side = of_template == TERM_PRESENT ? weighted.of_image : weighted.of_template;
  if (sum.image_term != TERM_VALUE && of_template != TERM_VALUE) return side.ww_xx;
  return is_squared ? side.ww_x : side.w_x;
}

const Recipe& recipe_for(const SampleEncoding& samples, const JobBatch& batch,
                         const Sum& products) {
  if (products.is_weighted()) return score_weighted_recipe;
  if (samples.is_float) return samples.partial ? score_float_partial_recipe : score_float_recipe;
  if (samples.partial) return score_partial_recipe;
  const bool wide =
      samples.needs_wide_scores(batch.run.shape.pixels) || products.planes.digits == 3;
  return wide ? score_wide_recipe : score_recipe;
}

/// The default method on one channel, with no holes and the windows' sums in binary.
bool is_usual(const Recipe& recipe, const Scoring& scoring) {
  const SideSums& side = scoring.of_image;
  return &recipe == &score_recipe && scoring.method == static_cast<int>(Method::ccoeff_normed) &&
         scoring.channels == 1 && scoring.present.digits == 0 && side.high_squares.digits == 0 &&
         side.values.form == FORM_BINARY;
}

}  // namespace

void SumEnginePlan::add_sum_buffers(const std::vector<std::vector<Sum>>& kinds) {
  int planes = 0;
  for (const std::vector<Sum>& sums : kinds)
    planes = std::max(planes, plane_count(sums, blocking.jobs));
  planes_bytes = memory.add(plane_bytes(blocking.block, planes));
  totals_room = std::max(blocking.jobs, 32);
  totals_bytes = memory.add(totals_room * detail::totals_bytes(kinds[0].back().is_weighted()));
}

double SumEnginePlan::scoring_time(const Planner& planner, int planes_read) const {
  const auto [x, y] = planner.count(blocking, blocking.block);
  const double launches = x.blocks * y.blocks * planner.batches(*this);
  const double windows = static_cast<double>(area(planner.frame.map)) * planner.job_count();
  return (launches + 1) * planner.costs.launch() + windows * planes_read * planner.costs.pass();
}

SumScorer::SumScorer(const ScorerSetup& setup, const SumEnginePlan& engine_plan)
    : chain_(setup.chain),
      samples_(setup.problem.samples),
      problem_(setup.problem),
      engine_(engine_plan.engine),
      planes_(chain_.scratch(engine_plan.planes_bytes)),
      totals_(chain_.scratch(engine_plan.totals_bytes)),
      totals_room_(engine_plan.totals_room) {}

Scoring SumScorer::scoring_for(const Block& block, const std::vector<Sum>& sums,
                               int skipped) const {
  Scoring scoring{};
  scoring.method = static_cast<int>(samples_.method);
  scoring.channels = samples_.channels;
  scoring.counted_channels = samples_.counted_channels();
  scoring.least_cover = fixed_share(problem_.min_cover);
  scoring.unit = block.image.unit;
  for (const Sum& sum : sums) {
    if (sum.channel != 0 || sum.is_weighted()) continue;
    SumPlanes& slot = slot_for(scoring, sum) = sum.planes;
    slot.first += skipped * slot.per_job;
  }
  return scoring;
}

WeightedSums SumScorer::weighted_sums_for(const std::vector<Sum>& sums, int skipped) const {
  WeightedSums weighted{};
  weighted.is_float = samples_.is_float;
  weighted.is_partial = samples_.partial;
  weighted.per_job = sums.back().planes.per_job;
  // Backwards, so that a sum's first part ends up in the lowest byte.
  for (auto sum = sums.rbegin(); sum != sums.rend(); ++sum) {
    if (sum->channel != 0 || !sum->is_weighted()) continue;
    const SumPlanes& part = sum->planes;
    PartedSum& slot = slot_for(weighted, *sum);
    slot.first = part.first + skipped * part.per_job;
    slot.planes += part.digits;
    slot.parts = slot.parts << 8 | part.digits << PART_DIGITS | part.form << PART_FORM |
                 sum->splits() << PART_SPLITS;
  }
  return weighted;
}

// On a GPU, more rows share the cost of starting a work-item, if that leaves enough of them.
int SumScorer::rows_per_item(Variant variant, std::size_t windows) const {
  if (chain_.settings().gpu_shapes == 0 || samples_.is_float) return 1;
  const int lanes = lanes_of(variant, chain_.settings());
  const auto filling =
      static_cast<std::size_t>(Costs(chain_.runtime().device, true).filling_windows());
  return lanes * static_cast<int>(std::clamp<std::size_t>(windows / lanes / filling, 1, 8));
}

// Small batches of one size are totalled ahead, in one launch.
std::pair<cl_mem, int> SumScorer::make_totals(const Block& block, const JobBatch& batch) {
  const int first = batch.run.first, unit = block.image.unit.field;
  if (given_.first != nullptr) return {given_.first, given_.second + first};
  if (unit != totalled_unit_ || first < first_totalled_ ||
      first + batch.run.count > first_totalled_ + totalled_) {
    const JobRun& run = run_of(*problem_.runs, first);
    JobBatch ahead = batch;
    ahead.run.count =
        std::max(batch.run.count, std::min(run.first + run.count - first, totals_room_));
    enqueue_totals(chain_, ahead, block.image, totals_);
    std::tie(first_totalled_, totalled_, totalled_unit_) = std::tuple(first, ahead.run.count, unit);
  }
  return {totals_, first - first_totalled_};
}

void SumScorer::score(const Block& block, const JobBatch& batch, const ScoreTarget& target) {
  const SumTarget to{list_sums(samples_, batch.run.shape, engine_), planes_,
                     planes_for(block.size())};
  const std::pair<cl_mem, int> totals = make_totals(block, batch);
  enqueue_sums(block, batch, to);

  const Recipe& recipe = recipe_for(samples_, batch, to.sums.back());
  const auto launch = [&](int skipped, std::size_t jobs, const ImageView& map) {
    Batch params = batch.params;
    params.start += skipped;
    Scoring scoring = scoring_for(block, to.sums, skipped);
    scoring.fits_doubles = samples_.centred_sums_reach(51, batch.run.shape.pixels) ? 0 : 1;
    const ScoreArguments arguments(params, batch.table, planes_, to.planes, scoring,
                                   garner_constants(), totals.first, totals.second + skipped, map,
                                   target.covers);
    if (enqueue_scores(to, arguments)) return;
    if (batch.run.shape.weighted) {
      chain_.run(chain_.kernel(recipe, "score_weighted"), plane_grid(chain_, to.planes, 1, jobs),
                 arguments, block.image.stats, weighted_sums_for(to.sums, skipped));
      return;
    }
    Kernel& kernel = chain_.kernel(recipe, samples_.is_float           ? "score_float"
                                           : is_usual(recipe, scoring) ? "score_usual"
                                                                       : "score");
    const int rows = rows_per_item(recipe, area(block.size()) * jobs);
    const Grid grid = plane_grid(chain_, to.planes, rows, jobs);
    samples_.is_float ? chain_.run(kernel, grid, arguments, block.image.stats)
                      : chain_.run(kernel, grid, arguments, rows);
  };
  if (target.maps.empty()) launch(0, batch.count(), target.scores);
  for (std::size_t i = 0; i < target.maps.size(); ++i)
    launch(static_cast<int>(i), 1, target.maps[i]);
}

}  // namespace clpix::detail

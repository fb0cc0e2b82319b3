#include "locate/follow.hpp"

#include <cfloat>

#include "locate/scores.hpp"
#include "locate/trials.hpp"
#include "match/peaks/suppression.hpp"
#include "match/plan/costs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr double full_turn = 360 * radians_per_degree;
/// Up to this many pixels, what lies around a part can weigh in its score.
constexpr std::size_t small_template = 2500;

/// Of a level's least score. A candidate that is below it after a step by edges will not reach it.
constexpr double hopeless_share = 0.7;

/// On the image's `level`, for a template that has `ratio` of its pixels at scale 1.
Candidate to_device(const PoseCandidate& candidate, int level, double ratio) {
  const double unit = 1.0 / (1 << level), x = candidate.x * unit, y = candidate.y * unit;
  const int left = static_cast<int>(x), top = static_cast<int>(y);
  return {left,
          top,
          {static_cast<float>(x - left), static_cast<float>(y - top),
           static_cast<float>(candidate.angle), static_cast<float>(candidate.scale * ratio),
           static_cast<float>(candidate.stretch), static_cast<float>(candidate.shear)},
          0,
          candidate.means[0],
          candidate.means[1],
          candidate.means[2],
          candidate.means[3],
          candidate.gain};
}

PoseCandidate from_device(const Candidate& found, int level, double ratio) {
  return {(found.x + double{found.warp[WARP_DX]}) * (1 << level),
          (found.y + double{found.warp[WARP_DY]}) * (1 << level),
          found.warp[WARP_ANGLE],
          found.warp[WARP_SCALE] / ratio,
          found.score,
          1,
          {found.mean_0, found.mean_1, found.mean_2, found.mean_3},
          found.gain,
          1,
          found.warp[WARP_STRETCH],
          found.warp[WARP_SHEAR]};
}

const Recipe& follow_recipe_of(const PartSet& set, const LevelPlan& plan) {
  return plan.is_by_edges() ? edge_follow_recipe : follow_recipes.at(set.options.affine ? 1 : 0);
}

/// How far apart two poses put a point at `radius` from the centre, at most.
double distance_between(const PoseCandidate& a, const PoseCandidate& b, double radius) {
  const double rotation = std::remainder(a.angle - b.angle, full_turn) * a.scale;
  return std::hypot(a.x - b.x, a.y - b.y) + radius * std::hypot(rotation, a.scale - b.scale);
}

/// Calls `work(buffer, index of the first, count)` for as many candidates at a time as the budget
/// and a display's watchdog allow.
template <class Work>
void in_batches(Chain& chain, const SearchContext& context,
                const std::vector<PoseCandidate>& candidates, int level, double ratio,
                std::size_t samples_each, std::size_t bytes_each, const Work& work) {
  const std::size_t most_samples = Costs(chain.runtime().device, true).most_products() / 16;
  const std::size_t most = std::clamp<std::size_t>(
      std::min(most_samples / samples_each, context.budget / 2 / bytes_each), 1, 65535);
  const std::size_t held = chain.scratch_count();
  for (std::size_t first = 0; first < candidates.size(); first += most) {
    std::vector<Candidate> batch(std::min(most, candidates.size() - first));
    const std::size_t count = batch.size();
    for (std::size_t i = 0; i < count; ++i)
      batch[i] = to_device(candidates[first + i], level, ratio);
    work(chain.send(std::move(batch)), first, count);
    chain.return_scratch(held);
  }
}

RefineParams refine_params(const SearchContext& context, const LevelPlan& plan) {
  const LocatorOptions& options = context.set.options;
  const auto angle = [&](double degrees, float if_free) {
    return is_full_turn(context.angles) ? if_free
                                        : static_cast<float>(degrees * radians_per_degree);
  };
  const WarpLimits limits{static_cast<float>(plan.content.radius), angle(context.angles.low, -1e6F),
                          angle(context.angles.high, 1e6F),
                          static_cast<float>(options.scales.low * plan.ratio()),
                          static_cast<float>(options.scales.high * plan.ratio())};
  return {
      plan.points.count,
      limits,
      static_cast<float>(context.part.content.range),
      static_cast<float>(context.part.least_rough_cover() *
                         static_cast<double>(plan.content.pixels)),
      plan.is_final ? 1 : 0,
      plan.is_final && plan.content.pixels <= small_template ? 1 : 0,
      plan.is_final ? 16 : 6,
      plan.is_final ? 1e-3F : 0.08F,
      static_cast<int>(plan.polarity),
      options.affine ? 1 : 0,
      static_cast<float>(hopeless_share * least_on_level(context.set, plan, context.threshold))};
}

/// Improves the candidates on one level, and keeps one of each group that has met there.
std::vector<PoseCandidate> step_down(Chain& chain, const SearchContext& context,
                                     const LevelPlan& plan,
                                     const std::vector<PoseCandidate>& candidates) {
  const Level& level = context.image[plan.image_level];
  const RefineParams params = refine_params(context, plan);
  const double least = least_on_level(context.set, plan, context.threshold);
  Kernel& kernel = chain.kernel(follow_recipe_of(context.set, plan), "follow");
  std::vector<PoseCandidate> kept;
  const auto work = [&](cl_mem batch, std::size_t first, std::size_t count) {
    chain.run(kernel, {count * kernel.group_size}, level.arguments(), plan.points.buffer, params,
              batch);
    for (const Candidate& found : chain.fetch<Candidate>(batch, count)) {
      const PoseCandidate& before = candidates[first++];
      if (found.score > 0 && found.score >= least &&
          std::isfinite(found.warp[WARP_DX] + found.warp[WARP_DY])) {
        kept.push_back(from_device(found, plan.image_level, plan.ratio()));
        if (plan.only_refines) kept.back().score = before.score;
      } else if (plan.only_refines) {
        kept.push_back(before);
      }
    }
  };
  in_batches(chain, context, candidates, plan.image_level, plan.ratio(),
             area({params.points,
                   params.steps * (plan.is_by_edges() ? PATCH_PIXELS : level.shape.channels)}),
             sizeof(Candidate), work);

  std::stable_sort(kept.begin(), kept.end(), [](const PoseCandidate& a, const PoseCandidate& b) {
    return a.score > b.score;
  });
  const double near = std::ldexp(0.5, plan.image_level);
  const auto box_of = [&](const PoseCandidate& one) { return box_around(one.x, one.y, near / 2); };
  const auto have_met = [&](const PoseCandidate& a, const PoseCandidate& b) {
    return distance_between(a, b, context.part.radius()) < near;
  };
  Pacer pacer;
  suppress(kept, 0, 0, box_of, have_met, pacer);
  return kept;
}

/// 1 only if it is all.
float share_of(double count, std::size_t all) {
  const double share = count / static_cast<double>(all);
  return share < 1 ? std::min(static_cast<float>(share), 1 - FLT_EPSILON / 2) : 1;
}

/// From the sums of one candidate's strips.
void set_score(const float* sums, std::size_t strips, const SearchContext& context,
               PoseCandidate& candidate) {
  const Part& part = context.part;
  const std::size_t count = GRAY_SUMS;
  std::vector<double> totals(count * part.levels[0].shape.channels);
  for (std::size_t first = 0; first < totals.size(); first += count) {
    for (std::size_t strip = 0; strip < strips; ++strip) {
      for (std::size_t i = 0; i < count; ++i) totals[first + i] += *sums++;
    }
  }
  candidate.cover = share_of(totals[POSED_N], part.content.pixels);
  candidate.seen = share_of(totals[POSED_CORE], part.core.pixels);
  candidate.score = final_score(context.set.is_by_shape() ? candidate.score : gray_score(totals));
}

void score(Chain& chain, const SearchContext& context, std::vector<PoseCandidate>& candidates) {
  const Part& part = context.part;
  const int channels = part.levels[0].shape.channels;
  const std::size_t strips = divide_up<int>(part.size.height, SCORED_ROWS);
  const std::size_t each = strips * channels * GRAY_SUMS;
  Kernel& kernel =
      chain.kernel(follow_recipe_of(context.set, context.octave.levels.back()), "score_poses");
  const auto work = [&](cl_mem batch, std::size_t first, std::size_t count) {
    cl_mem results = chain.scratch(count * each * sizeof(float));
    chain.run(kernel, {strips * kernel.group_size, static_cast<std::size_t>(channels), count},
              context.image[0].arguments(), part.levels[0].arguments(),
              as_float4(part.content.means), static_cast<float>(part.content.range), part.core.rows,
              batch, results);
    const std::vector<float> sums = chain.fetch<float>(results, count * each);
    for (std::size_t i = 0; i < count; ++i) {
      set_score(&sums[i * each], strips, context, candidates[first + i]);
    }
  };
  in_batches(chain, context, candidates, 0, 1, area(part.size) * channels,
             sizeof(Candidate) + each * sizeof(float), work);
}

}  // namespace

std::vector<PoseCandidate> follow(Chain& chain, const SearchContext& context,
                                  std::vector<PoseCandidate> candidates) {
  for (const LevelPlan& plan : context.octave.levels) {
    candidates = step_down(chain, context, plan, candidates);
  }
  score(chain, context, candidates);
  const auto falls_short = [&](const PoseCandidate& candidate) {
    return !(candidate.score >= static_cast<float>(context.threshold) &&
             candidate.cover >= static_cast<float>(context.part.core.least_cover) &&
             candidate.seen >= static_cast<float>(context.part.core.least_seen));
  };
  candidates.erase(std::remove_if(candidates.begin(), candidates.end(), falls_short),
                   candidates.end());
  return candidates;
}

}  // namespace clpix::detail

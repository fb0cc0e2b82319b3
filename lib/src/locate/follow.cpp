#include "locate/follow.hpp"

#include <cfloat>

#include "match/plan/costs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr double full_turn = 360 * radians_per_degree;
/// Up to this many pixels, what lies around a part can weigh in its score.
constexpr std::size_t small_template = 2500;

/// On the image's `level`, for a template that has `ratio` of its pixels at scale 1.
Candidate candidate_of(const Lead& lead, int level, double ratio) {
  const double unit = 1.0 / (1 << level), x = lead.x * unit, y = lead.y * unit;
  const int left = static_cast<int>(x), top = static_cast<int>(y);
  return {left,
          top,
          static_cast<float>(x - left),
          static_cast<float>(y - top),
          static_cast<float>(lead.angle),
          static_cast<float>(lead.scale * ratio),
          0,
          lead.means[0],
          lead.means[1],
          lead.means[2],
          lead.means[3],
          lead.gain};
}

Lead lead_of(const Candidate& found, int level, double ratio) {
  return {(found.x + double{found.dx}) * (1 << level),
          (found.y + double{found.dy}) * (1 << level),
          found.angle,
          found.scale / ratio,
          found.score,
          1,
          {found.mean_0, found.mean_1, found.mean_2, found.mean_3},
          found.gain};
}

/// How far apart two poses put a point at `radius` from the centre, at most.
double distance_between(const Lead& a, const Lead& b, double radius) {
  const double turn = std::remainder(a.angle - b.angle, full_turn) * a.scale;
  return std::hypot(a.x - b.x, a.y - b.y) + radius * std::hypot(turn, a.scale - b.scale);
}

/// Calls `work(buffer, index of the first, count)` for as many candidates at a time as the budget
/// and a display's watchdog allow.
template <class Work>
void in_batches(Chain& chain, const Hunt& hunt, const std::vector<Lead>& leads, int level,
                double ratio, std::size_t samples_each, std::size_t bytes_each, const Work& work) {
  const std::size_t most_samples = Costs(chain.runtime().device, true).most_products() / 16;
  const std::size_t most = std::clamp<std::size_t>(
      std::min(most_samples / samples_each, hunt.budget / 2 / bytes_each), 1, 65535);
  const std::size_t held = chain.scratch_count();
  for (std::size_t first = 0; first < leads.size(); first += most) {
    std::vector<Candidate> batch(std::min(most, leads.size() - first));
    const std::size_t count = batch.size();
    for (std::size_t i = 0; i < count; ++i) batch[i] = candidate_of(leads[first + i], level, ratio);
    work(chain.send(std::move(batch)), first, count);
    chain.return_scratch(held);
  }
}

Following following(const Hunt& hunt, const Rung& rung) {
  const LocatorOptions& options = hunt.set.options;
  const bool refines = &rung == &hunt.descent.rungs.back();
  const auto angle = [&](double degrees, float if_free) {
    return hunt.set.turns_fully() ? if_free : static_cast<float>(degrees * radians_per_degree);
  };
  return {
      rung.points.count,
      static_cast<float>(rung.content.radius),
      static_cast<float>(hunt.part.content.range),
      static_cast<float>(hunt.part.least_rough_cover() * static_cast<double>(rung.content.pixels)),
      angle(options.angles.low, -1e6F),
      angle(options.angles.high, 1e6F),
      static_cast<float>(options.scales.low * rung.ratio()),
      static_cast<float>(options.scales.high * rung.ratio()),
      refines ? 1 : 0,
      refines && rung.content.pixels <= small_template ? 1 : 0,
      refines ? 16 : 6,
      refines ? 1e-3F : 0.08F};
}

/// Improves the leads on one rung, and keeps one of each group that has met there.
std::vector<Lead> step_down(Chain& chain, const Hunt& hunt, const Rung& rung,
                            const std::vector<Lead>& leads) {
  const Level& level = hunt.image[rung.image_level];
  const Following how = following(hunt, rung);
  const double least = rung.least_score(hunt.threshold);
  Kernel& kernel = chain.kernel(follow_recipe, "follow");
  std::vector<Lead> kept;
  const auto work = [&](cl_mem batch, std::size_t, std::size_t count) {
    chain.run(kernel, {count * kernel.group_size}, level.arguments(), rung.points.buffer, how,
              batch);
    for (const Candidate& found : chain.fetch<Candidate>(batch, count)) {
      if (found.score > 0 && found.score >= least && std::isfinite(found.dx + found.dy)) {
        kept.push_back(lead_of(found, rung.image_level, rung.ratio()));
      }
    }
  };
  in_batches(chain, hunt, leads, rung.image_level, rung.ratio(),
             area({how.points, level.shape.channels * how.steps}), sizeof(Candidate), work);

  std::stable_sort(kept.begin(), kept.end(),
                   [](const Lead& a, const Lead& b) { return a.score > b.score; });
  const double near = std::ldexp(0.5, rung.image_level);
  keep_first(kept, near, SIZE_MAX, [&](const Lead& a, const Lead& b) {
    return distance_between(a, b, hunt.part.radius()) < near;
  });
  return kept;
}

/// 1 only if it is all.
float share_of(double count, std::size_t all) {
  const double share = count / static_cast<double>(all);
  return share < 1 ? std::min(static_cast<float>(share), 1 - FLT_EPSILON / 2) : 1;
}

/// From the sums of one candidate's strips.
void set_score(const float* sums, int channels, std::size_t strips, const Part& part, Lead& lead) {
  double of_template = 0, of_image = 0, of_both = 0, rounding = 0;
  for (int c = 0; c < channels; ++c) {
    std::array<double, POSED_SUMS> all{};
    for (std::size_t i = 0; i < strips * POSED_SUMS; ++i) all.at(i % POSED_SUMS) += *sums++;
    const double count = std::max(all[POSED_N], 1.0);
    of_template += all[POSED_TT] - all[POSED_T] * all[POSED_T] / count;
    of_image += all[POSED_GG] - all[POSED_G] * all[POSED_G] / count;
    of_both += all[POSED_TG] - all[POSED_T] * all[POSED_G] / count;
    rounding += 1e-6 * all[POSED_TT];
    lead.cover = share_of(all[POSED_N], part.content.pixels);
    lead.seen = share_of(all[POSED_CORE], part.core.pixels);
  }
  const bool is_flat = of_template <= rounding || of_image <= 0;
  const double score = is_flat ? NAN : of_both / std::sqrt(of_template * of_image);
  lead.score = score > 1 - score_error ? 1 : static_cast<float>(score);
}

void score(Chain& chain, const Hunt& hunt, std::vector<Lead>& leads) {
  const Part& part = hunt.part;
  const int channels = part.levels[0].shape.channels;
  const std::size_t strips = divide_up<int>(part.size.height, SCORED_ROWS);
  const std::size_t each = strips * channels * POSED_SUMS;
  Kernel& kernel = chain.kernel(follow_recipe, "score_poses");
  const auto work = [&](cl_mem batch, std::size_t first, std::size_t count) {
    cl_mem results = chain.scratch(count * each * sizeof(float));
    chain.run(kernel, {strips * kernel.group_size, static_cast<std::size_t>(channels), count},
              hunt.image[0].arguments(), part.levels[0].arguments(), as_float4(part.content.means),
              static_cast<float>(part.content.range), part.core.rows, batch, results);
    const std::vector<float> sums = chain.fetch<float>(results, count * each);
    for (std::size_t i = 0; i < count; ++i) {
      set_score(&sums[i * each], channels, strips, part, leads[first + i]);
    }
  };
  in_batches(chain, hunt, leads, 0, 1, area(part.size) * channels,
             sizeof(Candidate) + each * sizeof(float), work);
}

}  // namespace

std::vector<Lead> follow(Chain& chain, const Hunt& hunt, std::vector<Lead> leads) {
  for (const Rung& rung : hunt.descent.rungs) {
    leads = step_down(chain, hunt, rung, leads);
  }
  score(chain, hunt, leads);
  const auto falls_short = [&](const Lead& lead) {
    return !(lead.score >= static_cast<float>(hunt.threshold) &&
             lead.cover >= static_cast<float>(hunt.part.core.least_cover) &&
             lead.seen >= static_cast<float>(hunt.part.core.least_seen));
  };
  leads.erase(std::remove_if(leads.begin(), leads.end(), falls_short), leads.end());
  return leads;
}

}  // namespace clpix::detail

#include "locate/follow.hpp"

#include <cfloat>
#include <utility>

#include "locate/scores.hpp"
#include "match/peaks/suppression.hpp"
#include "match/plan/costs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr double full_turn = 360 * radians_per_degree;
/// Up to this many pixels, what lies around a part can weigh in its score.
constexpr std::size_t small_template = 2500;

/// Of a level's least score. A candidate that is below it after a step will not reach it.
constexpr double hopeless_by_edges = 0.7, hopeless_by_gray = 0.9;

/// The host prepares a batch of candidates while the device follows the one before. It waits after
/// a few, which bounds the pinned memory.
constexpr std::size_t largest_batch = 32768, batches_per_wait = 8;

/// On the image's `level`, for a template that has `ratio` of its pixels at scale 1.
Candidate to_device(const PoseCandidate& candidate, int level, double ratio, int job) {
  const double unit = 1.0 / (1 << level), x = candidate.x * unit, y = candidate.y * unit;
  const int left = static_cast<int>(x), top = static_cast<int>(y);
  return {job,
          left,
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

/// What one search's candidates ask of a kernel.
struct Task {
  Candidates& candidates;
  const LevelPlan& plan;
  int job;                     ///< As in a Candidate.
  std::size_t samples, bytes;  ///< For each candidate.
  double ratio = plan.ratio();
};

/// Some of a task's candidates.
struct TaskRun {
  std::size_t task, first, count;
};

/// The candidates of one launch.
struct CandidateBatch {
  std::vector<TaskRun> runs;
  std::size_t count = 0;
  ImageView on_device;
  std::shared_ptr<PinnedBlock> pinned;
  HostView on_host;
};

/// Calls `work(batch)` for as many candidates at a time as the budget and a display's watchdog
/// allow. `convert(task, pose)` gives each Candidate.
template <class Convert, class Work>
void in_batches(Chain& chain, const SearchContext& context, const std::vector<Task>& tasks,
                const Convert& convert, const Work& work) {
  const std::size_t most_samples = Costs(chain.runtime().device, true).most_products() / 16;
  CandidateBatch batch;
  double filled = 0;
  const auto launch = [&] {
    const std::size_t held = chain.scratch_count(), bytes = batch.count * sizeof(Candidate);
    batch.pinned = chain.pinned(bytes);
    batch.on_host = {batch.pinned->data(), {static_cast<int>(bytes), 1}, Format::gray8};
    auto* next = static_cast<Candidate*>(batch.on_host.data());
    for (const auto [task, first, count] : batch.runs) {
      // An assignment, which copies fields that were just written, takes far longer.
      for (std::size_t i = first; i < first + count; ++i)
        new (next++) Candidate(convert(tasks[task], tasks[task].candidates[i]));
    }
    batch.on_device = chain.scratch_image(batch.on_host.size(), Format::gray8);
    chain.write(batch.on_host, batch.on_device);
    work(std::exchange(batch, {}));
    chain.return_scratch(held);
    filled = 0;
  };
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const Task& task = tasks[i];
    const std::size_t all = task.candidates.size();
    const std::size_t most = std::clamp<std::size_t>(
        std::min(most_samples / task.samples, context.budget / 2 / task.bytes), 1, largest_batch);
    for (std::size_t first = 0; first < all; first += most) {
      const std::size_t count = std::min(most, all - first);
      const double share = static_cast<double>(count) / static_cast<double>(most);
      if (filled + share > 1) launch();
      batch.runs.push_back({i, first, count});
      batch.count += count;
      filled += share;
    }
  }
  if (batch.count != 0) launch();
}

RefineParams refine_params(const PartSet& set, const OctaveSearch& search, const LevelPlan& plan) {
  const LocatorOptions& options = set.options;
  const auto angle = [&](double degrees, float if_free) {
    return is_full_turn(search.angles) ? if_free : static_cast<float>(degrees * radians_per_degree);
  };
  const WarpLimits limits{static_cast<float>(plan.content.radius), angle(search.angles.low, -1e6F),
                          angle(search.angles.high, 1e6F),
                          static_cast<float>(options.scales.low * plan.ratio()),
                          static_cast<float>(options.scales.high * plan.ratio())};
  const double hopeless = plan.is_by_edges()    ? hopeless_by_edges
                          : plan.gives_up_early ? hopeless_by_gray
                                                : 0;
  return {plan.points.first,
          plan.points.count,
          limits,
          static_cast<float>(search.part.content.range),
          static_cast<float>(search.part.least_rough_cover() *
                             static_cast<double>(plan.content.pixels)),
          plan.is_final ? 1 : 0,
          plan.is_final && plan.content.pixels <= small_template ? 1 : 0,
          plan.is_final ? 16 : 6,
          plan.is_final ? 1e-3F : 0.08F,
          static_cast<float>(hopeless * least_on_level(set, plan, search.threshold)),
          static_cast<int>(plan.polarity),
          options.affine ? 1 : 0};
}

/// Keeps the best of each group of poses that have met on the image's `level`.
void merge(std::vector<PoseCandidate>& poses, const Part& part, int level) {
  const auto rank = [](const PoseCandidate& pose) {
    return std::tuple(-pose.score, pose.scale, pose.angle, pose.y, pose.x);
  };
  std::sort(poses.begin(), poses.end(),
            [&](const PoseCandidate& a, const PoseCandidate& b) { return rank(a) < rank(b); });
  const double near = std::ldexp(0.5, level);
  const auto box_of = [&](const PoseCandidate& one) { return box_around(one.x, one.y, near / 2); };
  const auto have_met = [&](const PoseCandidate& a, const PoseCandidate& b) {
    return distance_between(a, b, part.radius()) < near;
  };
  Pacer pacer;
  suppress(poses, 0, 0, box_of, have_met, pacer);
}

/// Improves the candidates of tasks that have the same level of the image, kernel and buffer of
/// points. `jobs` holds their RefineParams.
void step_down(Chain& chain, const SearchContext& context, const std::vector<Task>& tasks,
               cl_mem jobs) {
  const int level = tasks[0].plan.image_level;
  Kernel& kernel = chain.kernel(follow_recipe_of(context.set, tasks[0].plan), "follow");
  std::vector<std::vector<PoseCandidate>> kept(tasks.size());
  const auto convert = [&](const Task& task, const PoseCandidate& pose) {
    return to_device(pose, level, task.ratio, task.job);
  };
  const auto keep_survivors = [&](const CandidateBatch& batch) {
    const auto* found = static_cast<const Candidate*>(batch.on_host.data());
    for (const TaskRun& run : batch.runs) {
      const LevelPlan& plan = tasks[run.task].plan;
      const Candidates& own = tasks[run.task].candidates;
      const double least = least_on_level(context.set, plan, own.search->threshold);
      for (std::size_t i = run.first; i < run.first + run.count; ++i, ++found) {
        if (found->score > 0 && found->score >= least && !(found->gain > plan.most_gain) &&
            std::isfinite(found->warp[WARP_DX] + found->warp[WARP_DY])) {
          kept[run.task].push_back(from_device(*found, level, tasks[run.task].ratio));
          if (plan.only_refines) kept[run.task].back().score = own[i].score;
        } else if (plan.only_refines) {
          kept[run.task].push_back(own[i]);
        }
      }
    }
  };
  std::vector<CandidateBatch> started;
  const auto finish = [&] {
    if (!started.empty()) chain.wait();
    for (const CandidateBatch& batch : std::exchange(started, {})) keep_survivors(batch);
  };
  in_batches(chain, context, tasks, convert, [&](CandidateBatch batch) {
    chain.run(kernel, {batch.count * kernel.group_size}, context.image[level].arguments(),
              tasks[0].candidates.search->part.points, jobs, batch.on_device.buffer());
    chain.read(batch.on_device, batch.on_host);
    started.push_back(std::move(batch));
    if (started.size() == batches_per_wait) finish();
  });
  finish();
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    merge(kept[i], tasks[i].candidates.search->part, level);
    tasks[i].candidates.peaks = 0;
    tasks[i].candidates.poses = std::move(kept[i]);
  }
}

/// 1 only if it is all.
float share_of(double count, std::size_t all) {
  const double share = count / static_cast<double>(all);
  return share < 1 ? std::min(static_cast<float>(share), 1 - FLT_EPSILON / 2) : 1;
}

/// From the sums of one candidate's strips.
void set_score(const float* sums, std::size_t strips, const PartSet& set, const Part& part,
               PoseCandidate& candidate) {
  const std::size_t count = GRAY_SUMS;
  std::vector<double> totals(count * part.levels[0].shape.channels);
  for (std::size_t first = 0; first < totals.size(); first += count) {
    for (std::size_t strip = 0; strip < strips; ++strip) {
      for (std::size_t i = 0; i < count; ++i) totals[first + i] += *sums++;
    }
  }
  candidate.cover = share_of(totals[POSED_N], part.content.pixels);
  candidate.seen = share_of(totals[POSED_CORE], part.core.pixels);
  candidate.score = final_score(set.is_by_shape() ? candidate.score : gray_score(totals));
}

std::size_t strips_of(const Part& part) {
  return divide_up<int>(part.size.height, SCORED_ROWS);
}

/// Of one candidate.
std::size_t sums_of(const Part& part) {
  return strips_of(part) * part.levels[0].shape.channels * GRAY_SUMS;
}

void score(Chain& chain, const SearchContext& context, std::vector<Candidates>& all) {
  const std::size_t channels = context.image[0].shape.channels;
  std::vector<Task> tasks;
  for (Candidates& own : all) {
    const Part& part = own.search->part;
    tasks.push_back({own, own.search->octave.levels.back(), 0, area(part.size) * channels,
                     sizeof(Candidate) + sums_of(part) * sizeof(float)});
  }
  const auto part_of = [&](const TaskRun& run) -> const Part& {
    return all[run.task].search->part;
  };
  const auto convert = [](const Task&, const PoseCandidate& pose) {
    return to_device(pose, 0, 1, 0);
  };
  const auto work = [&](const CandidateBatch& batch) {
    const std::vector<TaskRun>& runs = batch.runs;
    std::size_t floats = 0;
    for (const TaskRun& run : runs) floats += run.count * sums_of(part_of(run));
    cl_mem results = chain.scratch(floats * sizeof(float));
    std::size_t first = 0, first_sum = 0;
    for (const TaskRun& run : runs) {
      const Part& part = part_of(run);
      Kernel& kernel =
          chain.kernel(follow_recipe_of(context.set, tasks[run.task].plan), "score_poses");
      chain.run(kernel, {strips_of(part) * kernel.group_size, channels, run.count},
                context.image[0].arguments(), part.levels[0].arguments(),
                as_float4(part.content.means), static_cast<float>(part.content.range),
                part.core.rows, batch.on_device.buffer(), static_cast<uint>(first), results,
                static_cast<uint>(first_sum));
      first += run.count;
      first_sum += run.count * sums_of(part);
    }
    const std::vector<float> sums = chain.fetch<float>(results, floats);
    const float* next = sums.data();
    for (const TaskRun& run : runs) {
      const Part& part = part_of(run);
      for (std::size_t i = run.first; i < run.first + run.count; ++i, next += sums_of(part))
        set_score(next, strips_of(part), context.set, part, all[run.task].poses[i]);
    }
  };
  in_batches(chain, context, tasks, convert, work);
}

}  // namespace

void follow(Chain& chain, const SearchContext& context, std::vector<Candidates>& all) {
  if (all.empty()) return;
  // By the steps that remain after them, since most ways down end alike, and then by launch.
  std::map<std::tuple<std::size_t, int, Measure, cl_mem>, std::vector<Task>, std::greater<>> steps;
  std::vector<RefineParams> jobs;
  for (Candidates& own : all) {
    const OctaveSearch& search = *own.search;
    std::size_t remaining = search.octave.levels.size();
    for (const LevelPlan& plan : search.octave.levels) {
      const RefineParams params = refine_params(context.set, search, plan);
      const int pixels = plan.is_by_edges() ? PATCH_PIXELS : context.image[0].shape.channels;
      steps[{--remaining, plan.image_level, plan.measure, search.part.points}].push_back(
          {own, plan, static_cast<int>(jobs.size()), area({params.points, params.steps * pixels}),
           sizeof(Candidate)});
      jobs.push_back(params);
    }
  }
  const std::size_t held = chain.scratch_count();
  cl_mem table = chain.send(std::move(jobs));
  for (const auto& [key, tasks] : steps) step_down(chain, context, tasks, table);
  chain.return_scratch(held);

  score(chain, context, all);
  for (Candidates& own : all) {
    const Core& core = own.search->part.core;
    const auto falls_short = [&](const PoseCandidate& pose) {
      return !(pose.score >= static_cast<float>(own.search->threshold) &&
               pose.cover >= static_cast<float>(core.least_cover) &&
               pose.seen >= static_cast<float>(core.least_seen));
    };
    own.poses.erase(std::remove_if(own.poses.begin(), own.poses.end(), falls_short),
                    own.poses.end());
  }
}

}  // namespace clpix::detail

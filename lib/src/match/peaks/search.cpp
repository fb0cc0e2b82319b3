// Bounds settle the templates that they can. For the others, every window is scored.
// The device lists the best K candidates, and the host suppresses overlaps among them. If too few
// hits are left, or the list overflows, the scores are searched again.
#include "match/peaks/search.hpp"

#include <algorithm>
#include <limits>

#include "match/bounds/bounded_search.hpp"
#include "match/peaks/best_list.hpp"
#include "match/peaks/short_list.hpp"

namespace clpix::detail {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

std::size_t times_up_to_unlimited(std::size_t count, std::size_t factor) {
  return count > unlimited / factor ? unlimited : count * factor;
}

/// Enough candidates that a second pass is rare. It costs more where the image is streamed.
std::size_t first_guess(const FindOptions& options, bool streams) {
  if (options.top == 0) return unlimited;
  if (options.max_difference)
    return std::max<std::size_t>(times_up_to_unlimited(options.top, 64), 1024);
  if (options.top == 1 || options.overlap >= 1) return options.top;
  return std::max<std::size_t>(times_up_to_unlimited(options.top, streams ? 64 : 8), 64);
}

/// Gives each step to the list that suits it, as often as it is asked. If the scores came in one
/// step, they are still on the device, and nothing is scored twice.
class Replay : Sink {
 public:
  Replay(Pipeline& pipeline, ShortList& of_scores, BestList& of_bests)
      : pipeline_(pipeline), of_scores_(of_scores), of_bests_(of_bests) {}

  void run(const Progress& progress) {
    if (steps_ == 1 && sink_ == &of_scores_) return sink_->take(*last_);
    steps_ = 0;
    pipeline_.run(*this, progress);
    of_bests_.end();
  }

 private:
  void start_pass(const Pass& pass, const IoBuffers& io) override {
    of_bests_.end();
    sink_ = pass.engine_plan->gives_best ? static_cast<Sink*>(&of_bests_) : &of_scores_;
    sink_->start_pass(pass, io);
  }
  void aim(Step& step) override { sink_->aim(step); }
  void take(const Step& step) override {
    sink_->take(last_.emplace(step));
    ++steps_;
  }

  Pipeline& pipeline_;
  ShortList& of_scores_;
  BestList& of_bests_;
  Sink* sink_ = nullptr;
  std::optional<Step> last_;
  std::size_t steps_ = 0;
};

/// Scores every window of `jobs`. The candidates of the other templates are `known`.
std::vector<Match> search_jobs(Chain& chain, const Problem& problem, const TemplateSet& templates,
                               const std::vector<Job>& jobs, const JobList& job_list,
                               const std::vector<Match>& known, const Scene& scene,
                               const FindOptions& options, const Progress& progress,
                               const DifferenceLimit& limit) {
  const Method method = problem.samples.method;
  Pipeline pipeline(chain, problem, job_list, scene, &templates.kept);
  ShortList list(chain, problem, jobs, templates.jobs.size(), options);
  BestList bests(chain, problem, pipeline.plan(), jobs, options);
  Replay scores(pipeline, list, bests);
  Pacer pacer([&] { chain.checkpoint(); });
  bool stepwise = problem.streams || (options.top == 0 && !options.threshold);
  for (std::size_t wanted = first_guess(options, problem.streams);;) {
    Rankings rankings(method, templates.jobs.size(), options.per_template, wanted);
    for (const Match& candidate : known) rankings.add(candidate);
    list.begin(rankings, stepwise);
    bests.begin(rankings);
    scores.run(progress);
    if (!list.end()) {
      stepwise = true;
      continue;
    }
    if (auto hits = rankings.take_hits(limit, templates.sizes, options, pacer))
      return std::move(*hits);
    wanted = times_up_to_unlimited(wanted, options.max_difference ? 128 : 16);
  }
}

/// The hits from the bar on, with the jobs that the bounds have left.
std::vector<Match> finish(Chain& chain, const Problem& problem, const TemplateSet& templates,
                          const Sifted& sifted, const Scene& scene, FindOptions options,
                          const Progress& progress, const DifferenceLimit& limit) {
  if (sifted.left.jobs.empty()) {
    const Method method = problem.samples.method;
    Pacer pacer([&] { chain.checkpoint(); });
    Rankings rankings(method, templates.jobs.size(), options.per_template, unlimited);
    for (const Match& candidate : sifted.candidates) rankings.add(candidate);
    return rankings.take_hits(limit, templates.sizes, options, pacer).value();
  }
  const std::vector<Job>& jobs = sifted.left.jobs;
  const Problem rest = sifted.left.problem(problem);
  const std::size_t held = chain.scratch_count();
  JobList list = templates.list;
  list.table = chain.send(jobs);
  list.grid = {};
  list.runs = rest.runs;
  if (sifted.bars.size() == 1 && sifted.bars[0]) options.threshold = sifted.bars[0];
  std::vector<Match> hits = search_jobs(chain, rest, templates, jobs, list, sifted.candidates,
                                        scene, options, progress, limit);
  chain.return_scratch(held);
  return hits;
}

/// The best hit of each ranking. The partial windows go first, and their hits set a bar for the
/// others.
std::vector<Match> best_by_cover(Chain& chain, const Problem& problem, const TemplateSet& templates,
                                 const CoverSplit& split, const Scene& scene,
                                 const FindOptions& options, const Progress& progress) {
  std::vector<Match> found =
      finish(chain, problem, templates, {{}, split.in_areas, {}}, scene, options, {}, {});
  FindOptions above = options;
  if (found.size() == (options.per_template ? templates.jobs.size() : 1))
    above.threshold = found.back().score;
  for (const Match& hit : search(chain, split.problem, templates, split.scene, above, progress)) {
    if (!split.areas.contains(hit.x, hit.y)) found.push_back(hit);
  }
  return finish(chain, problem, templates, {found, {}, {}}, scene, options, {}, {});
}

/// With `max_difference`, the best scores may be those of windows that are dropped, so they make a
/// poor bar. A threshold is a sound one. Without it, ccoeff_normed first tries a bar that dimmed
/// copies and true ones all reach.
std::optional<Sifted> sift_for(Chain& chain, const Problem& problem, const TemplateSet& templates,
                               const Scene& scene, const std::optional<CoverSplit>& split,
                               FindOptions options, const Progress& progress) {
  constexpr float score_of_a_copy = 0.9F;
  const bool tries_copies = options.max_difference && !options.threshold && options.top != 0 &&
                            problem.samples.method == Method::ccoeff_normed;
  if (tries_copies) options.threshold = score_of_a_copy;
  if (options.max_difference && (options.threshold || options.per_template)) options.top = 0;
  std::optional<Sifted> sifted = sift(chain, problem, templates, scene, split, options, progress);
  if (sifted && tries_copies) sifted->bars.assign(sifted->bars.size(), score_of_a_copy);
  return sifted;
}

}  // namespace

std::vector<Match> search(Chain& chain, const Problem& problem, const TemplateSet& templates,
                          const Scene& scene, const FindOptions& options, const Progress& progress,
                          const DifferenceLimit& limit) {
  // Progress never falls, and reaches 1 only when no further pass can follow.
  double reported = 0;
  const Progress rising = [&](double done) {
    if (done < 1 && progress) progress(reported = std::max(reported, done));
  };
  std::vector<Match> hits;
  const std::optional<CoverSplit> split = split_by_cover(chain, problem, templates, scene);
  if (split && options.top == 1 && !options.max_difference) {
    hits = best_by_cover(chain, problem, templates, *split, scene, options, rising);
    if (progress) progress(1);
    return hits;
  }
  const std::optional<Sifted> sifted =
      sift_for(chain, problem, templates, scene, split, options, rising);
  if (sifted) hits = finish(chain, problem, templates, *sifted, scene, options, rising, limit);
  if (!sifted || !sifted->is_enough_for(hits, options, problem.samples.method)) {
    hits = search_jobs(chain, problem, templates, templates.jobs, templates.list, {}, scene,
                       options, rising, limit);
  }
  if (progress) progress(1);
  return hits;
}

}  // namespace clpix::detail

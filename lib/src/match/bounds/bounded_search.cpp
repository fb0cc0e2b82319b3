// Each ranking has a bar: the threshold, or better the score that `top` seeds reach. Every window
// that may reach the bar is scored. One that does is a peak if it beats its scored neighbours,
// since the others are below the bar. So the candidates from the bar on are the exhaustive
// search's. Areas where too many windows survive are left to that search, with their candidates.
#include "match/bounds/bounded_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "match/bounds/sieve.hpp"
#include "match/bounds/window_scorer.hpp"
#include "match/peaks/ranking.hpp"
#include "match/peaks/suppression.hpp"
#include "match/run/pipeline.hpp"

namespace clpix::detail {
namespace {

struct InOrder {
  bool operator()(const Window& a, const Window& b) const {
    return std::tie(a.job, a.y, a.x) < std::tie(b.job, b.y, b.x);
  }
};

std::vector<Rect> parts_for(const BoundPlan& plan, std::vector<Rect> blocks, Size image) {
  for (Rect& block : blocks) block = plan.part_of(block, image);
  return blocks;
}

/// A search for some of the jobs cannot use the spectra that are kept for all.
bool leaves_too_many(std::size_t left, std::size_t jobs) {
  return left * 3 > jobs * 2;
}

std::size_t count_set(const Sieve::Limits& limits) {
  return std::count_if(limits.begin(), limits.end(), [](auto limit) { return limit.has_value(); });
}

class BoundedSearch {
 public:
  BoundedSearch(Chain& chain, const Problem& problem, const TemplateSet& templates,
                const Scene& scene, const FindOptions& options, BoundPlan& plan,
                const BoundTables& tables, const Areas& areas)
      : chain_(chain),
        problem_(problem),
        templates_(templates),
        options_(options),
        plan_(plan),
        tables_(tables),
        method_(problem.samples.method),
        field_(scene.image.unit.field),
        blocks_(list_blocks(plan.map, plan.block, false)),
        reader_(chain, scene, parts_for(plan, blocks_, problem.image)),
        sieve_(chain, problem, plan, tables),
        bars_(options.per_template ? templates.jobs.size() : 1, options.threshold),
        limits_(templates.jobs.size(), 0.0F),
        spent_(templates.jobs.size()),
        unrelated_distances_(templates.jobs.size()),
        areas_(areas),
        has_areas_(templates.jobs.size(), !areas.list().empty()) {}

  /// Whether it has bounded any block.
  bool has_worked() const { return loaded_.has_value(); }
  bool has_paid() const {
    return !leaves_too_many(limits_.size() - count_set(limits_), limits_.size());
  }

  Sifted run(const Progress& progress) {
    const bool has_seeds = plan_.tile != Size{};
    const auto steps = static_cast<double>(blocks_.size() * (has_seeds ? 2 : 1) + 1);
    double done = 0;
    const auto step = [&] {
      if (problem_.streams) progress(++done / steps);
    };
    // Even a perfect seed may leave a job with no limit.
    const float perfect = lower_is_better(method_) ? 0 : INFINITY;
    for (std::size_t job = 0; job < limits_.size() && has_seeds; ++job) set_limit(job, perfect);
    for (std::size_t i = 0; i < blocks_.size() && has_seeds && has_limits(); ++i, step()) {
      load(i);
      score_seeds(sieve_.seeds());
    }
    raise_bars();
    if (is_mostly_loose(plan_.tried_limit)) limits_.assign(limits_.size(), std::nullopt);
    if (plan_.is_sparse && !is_tight()) plan_.expect_many();
    if (!has_seeds && !plan_.is_forced && has_limits() && is_mostly_loose(0)) try_a_census();
    // Backwards, since the last block is still there.
    for (std::size_t i = blocks_.size(); i-- > 0 && has_limits(); step()) {
      load(i);
      sift_block(blocks_[i]);
    }
    return conclude();
  }

 private:
  std::size_t ranking_of(std::size_t job) const { return options_.per_template ? job : 0; }
  bool has_limits() const { return count_set(limits_) != 0; }

  /// A search that fails early needs none.
  WindowScorer& scorer() {
    return scorer_ ? *scorer_ : scorer_.emplace(chain_, problem_, templates_.list, plan_, tables_);
  }

  /// A job with no limit is left to the exhaustive search, for good.
  void set_limit(std::size_t job, std::optional<float> bar) {
    const TemplateTable& table = tables_.jobs[job];
    std::optional<float>& limit = limits_[job];
    limit = limit && bar && table.job.across != 0
                ? most_loss(problem_.samples, templates_.jobs[job], table.energies, field_, *bar)
                : std::nullopt;
    if (is_loose(job, 1, plan_.tried_limit)) limit.reset();
  }

  /// This share of the loss of an unrelated window of like texture, if that is known. A residual is
  /// at least the share `of_energy` of the template's energy.
  double high_loss(std::size_t job, double share, double of_energy) const {
    const TemplateEnergies& energies = tables_.jobs[job].energies;
    if (loss_of(method_) != LOSS_RESIDUAL) {
      const double distance = unrelated_distances_[job];
      return distance > 0 ? share * distance : HUGE_VAL;
    }
    return std::max(share * energies.unrelated_loss, of_energy * energies.scored);
  }

  bool is_loose(std::size_t job, double share, double of_energy) const {
    return !limits_[job] || *limits_[job] >= high_loss(job, share, of_energy);
  }

  bool is_mostly_loose(double of_energy) const {
    std::size_t loose = 0;
    for (std::size_t job = 0; job < limits_.size(); ++job)
      loose += is_loose(job, plan_.loosest_limit, of_energy) ? 1 : 0;
    return leaves_too_many(loose, limits_.size());
  }

  /// Whether the first job's limit is likely to leave only a few patches.
  bool is_tight() const {
    return loss_of(method_) != LOSS_PRODUCT && limits_[0] &&
           *limits_[0] <= 0.1 * tables_.jobs[0].energies.unrelated_loss;
  }

  /// Loose limits pay only if little of the image is like the templates. A census can tell that
  /// before most windows have been bounded.
  void try_a_census() {
    load(blocks_.size() - 1, true);
    choose_areas(blocks_.back(), limits_, 0.6);
    if (!has_paid()) limits_.assign(limits_.size(), std::nullopt);
    if (has_limits()) sieve_.bound();
  }

  void read(std::size_t block) {
    if (std::exchange(read_, block) == block) return;
    if (problem_.streams) chain_.wait();
    part_ = reader_.read(block);
  }

  void load(std::size_t block, bool only_for_census = false) {
    read(block);
    if (std::exchange(loaded_, block) == block) return;
    sieve_.load(part_, {blocks_[block].width, blocks_[block].height});
    sieve_.bound(only_for_census);
  }

  /// From the block that was read last to the image, or with -1 the other way.
  std::vector<Window> moved(std::vector<Window> windows, int sign = 1) const {
    for (Window& window : windows) {
      window.x += sign * blocks_[*read_].x;
      window.y += sign * blocks_[*read_].y;
    }
    return windows;
  }

  const Window* find_scored(const Window& window) const {
    const auto found = std::lower_bound(scored_.begin(), scored_.end(), window, InOrder{});
    return found != scored_.end() && !InOrder{}(window, *found) ? &*found : nullptr;
  }

  /// Sorts them, and drops doubles and those that have been scored.
  std::vector<Window> new_among(std::vector<Window> windows) const {
    std::sort(windows.begin(), windows.end(), InOrder{});
    const auto is_same = [](const Window& a, const Window& b) { return !InOrder{}(a, b); };
    windows.erase(std::unique(windows.begin(), windows.end(), is_same), windows.end());
    std::vector<Window> fresh;
    std::set_difference(windows.begin(), windows.end(), scored_.begin(), scored_.end(),
                        std::back_inserter(fresh), InOrder{});
    return fresh;
  }

  /// `fresh` is from new_among().
  void add_scored(const std::vector<Window>& fresh) {
    const auto added = scored_.insert(scored_.end(), fresh.begin(), fresh.end());
    std::inplace_merge(scored_.begin(), added, scored_.end(), InOrder{});
  }

  /// They lie in the block that was read last.
  void score(std::vector<Window> windows) {
    windows = new_among(std::move(windows));
    const std::vector<Window> scored = scorer().score_all(part_, moved(windows, -1));
    for (std::size_t i = 0; i < windows.size(); ++i) windows[i].value = scored[i].value;
    add_scored(windows);
  }

  std::size_t windows_allowed(int job) const { return plan_.prices_of(problem_, job).most_windows; }

  /// Scores up to `count` windows of each job, those with the least losses.
  void score_likeliest(std::vector<Window> windows, std::size_t count) {
    std::vector<std::vector<Window>> of_jobs(limits_.size());
    for (const Window& window : std::exchange(windows, {})) {
      if (limits_[window.job]) of_jobs[window.job].push_back(window);
    }
    for (std::vector<Window>& own : of_jobs) {
      if (own.empty()) continue;
      const std::size_t affordable = windows_allowed(own[0].job) / 32 / blocks_.size() + 1;
      const auto end =
          own.begin() + static_cast<std::ptrdiff_t>(std::min({count, affordable, own.size()}));
      std::nth_element(own.begin(), end - 1, own.end(),
                       [](const Window& a, const Window& b) { return a.value < b.value; });
      windows.insert(windows.end(), own.begin(), end);
    }
    score(std::move(windows));
  }

  /// The first job that is given up costs a pass over the image as well, so jobs may exceed their
  /// allowances while all together are well within theirs.
  void give_up_the_costly() {
    double spent = 0, allowed = 0;
    for (std::size_t job = 0; job < limits_.size(); ++job) {
      spent += limits_[job] ? spent_[job] : 1;
      allowed += 0.5;
    }
    for (std::size_t job = 0; job < limits_.size() && spent > allowed; ++job) {
      if (spent_[job] > 1) limits_[job].reset();
    }
  }

  /// Whether scoring all of a list takes about as long as this many launches, or less.
  bool costs_at_most(const WindowList& list, double launches) const {
    return list.count <= plan_.quick_windows &&
           static_cast<double>(list.count) * plan_.window_cost <= launches;
  }

  /// An unrelated window's distance depends on the image, so it is taken from the better seeds.
  void note_distances(const std::vector<Window>& seeds) {
    std::vector<std::vector<float>> of_jobs(limits_.size());
    for (const Window& seed : seeds) of_jobs[seed.job].push_back(seed.value);
    for (std::size_t job = 0; job < of_jobs.size(); ++job) {
      std::vector<float>& losses = of_jobs[job];
      if (losses.empty()) continue;
      const auto quartile = losses.begin() + static_cast<std::ptrdiff_t>(losses.size() / 4);
      std::nth_element(losses.begin(), quartile, losses.end());
      unrelated_distances_[job] = std::max({unrelated_distances_[job], double{*quartile},
                                            tables_.jobs[job].energies.unrelated_loss});
    }
  }

  void score_seeds(const std::vector<Window>& seeds) {
    if (!plan_.is_forced) {
      if (loss_of(method_) == LOSS_DISTANCE) note_distances(seeds);
      // The others could only set a bar at which the search is given up. Those of a fine texture
      // may yet score well, but many are too costly to try.
      const double of_energy = options_.top <= 8 ? plan_.tried_limit : 0;
      const auto is_promising = [&](const Window& seed) {
        return seed.value < high_loss(seed.job, plan_.loosest_seed, of_energy);
      };
      const std::size_t promising = std::count_if(seeds.begin(), seeds.end(), is_promising);
      if (promising < (blocks_.size() == 1 ? std::size_t{options_.top} : 1)) return;
    }
    score_likeliest(moved(seeds), 3 * options_.top);
  }

  /// Counts survivors against their jobs' allowances, and takes those of lost jobs off the counts.
  void spend(std::vector<std::size_t>& of_jobs) {
    for (std::size_t job = 0; job < of_jobs.size(); ++job) {
      spent_[job] += static_cast<double>(of_jobs[job]) /
                     static_cast<double>(windows_allowed(static_cast<int>(job)) + 1);
    }
    give_up_the_costly();
    for (std::size_t job = 0; job < of_jobs.size(); ++job) of_jobs[job] *= limits_[job] ? 1 : 0;
  }

  void score_survivors(WindowList list) {
    // Many windows that are each quick to score stay on the device, and only the good ones come.
    if (list.count > plan_.few_windows &&
        costs_at_most(list, 0.1 * static_cast<double>(list.count))) {
      spend(list.of_jobs);
      std::vector<uint> floors;
      for (std::size_t job = 0; job < limits_.size(); ++job)
        floors.push_back(limits_[job] ? key_of(*bars_[ranking_of(job)], method_) : 0);
      if (!has_limits()) return;
      return add_scored(
          new_among(moved(sieve_.checked(scorer().score_above(part_, list, std::move(floors))))));
    }
    std::vector<Window> windows = moved(sieve_.fetch(list));
    const auto drop_hopeless = [&] {
      const auto is_hopeless = [&](const Window& window) {
        return list.of_jobs[window.job] == 0 || !limits_[window.job] ||
               window.value > *limits_[window.job];
      };
      windows.erase(std::remove_if(windows.begin(), windows.end(), is_hopeless), windows.end());
    };
    drop_hopeless();
    // Where scoring costs more than a wait, the likeliest go first and may raise the bar.
    if (options_.top == 1 && list.count > 2 * limits_.size() && !costs_at_most(list, 16)) {
      score_likeliest(windows, 2);
      raise_bars();
      drop_hopeless();
    }
    std::vector<std::size_t> of_jobs(limits_.size());
    for (const Window& window : windows) ++of_jobs[window.job];
    spend(of_jobs);
    drop_hopeless();
    score(std::move(windows));
  }

  /// Jobs with few survivors are settled at once. For the others, a census tells where the
  /// survivors lie before much is spent on them.
  void sift_block(Rect block) {
    Sieve::Limits settled = limits_, crowded(limits_.size());
    score_survivors(sieve_.survivors(settled, plan_.at_once));
    for (std::size_t job = 0; job < limits_.size(); ++job) {
      if (!settled[job]) std::swap(crowded[job], limits_[job]);
    }
    if (count_set(crowded) < plan_.fewest_for_census) return;
    const std::vector<bool> skipped = choose_areas(block, crowded, 0.9);
    if (count_set(crowded) == 0) return;
    const WindowList list = sieve_.survivors(crowded, plan_.most, has_areas_, skipped);
    for (std::size_t job = 0; job < limits_.size(); ++job) {
      if (crowded[job]) limits_[job] = crowded[job];
    }
    score_survivors(list);
  }

  /// Takes a census, and adds the tiles that are quicker to score whole to the areas. It empties
  /// the limits of jobs that would still take more than this share of their exhaustive search.
  /// Returns which tiles the areas cover.
  std::vector<bool> choose_areas(Rect block, Sieve::Limits& crowded, double share) {
    const std::vector<std::vector<double>> costs = sieve_.census(crowded);
    const std::vector<Rect> tiles = sieve_.tiles(block);
    // Times are shares of one job's exhaustive search.
    const auto share_of = [&](Rect windows) {
      return static_cast<double>(area({windows.width, windows.height})) /
             static_cast<double>(area(plan_.map));
    };
    const double whole_tile = tile_overhead * share_of(tiles[0]);
    std::vector<int> costly;
    std::vector<double> sums(tiles.size());
    for (std::size_t job = 0; job < crowded.size(); ++job) {
      if (!crowded[job]) continue;
      double least = 0;
      for (const double cost : costs[job]) least += std::min(cost, whole_tile);
      if (least > 0.3 + 0.55 * share_of(block) && !plan_.is_forced) crowded[job].reset();
      if (!crowded[job] || std::accumulate(costs[job].begin(), costs[job].end(), 0.0) <
                               (plan_.is_forced ? 0 : 0.3 * share_of(block))) {
        continue;
      }
      costly.push_back(static_cast<int>(job));
      std::transform(sums.begin(), sums.end(), costs[job].begin(), sums.begin(), std::plus<>());
    }

    const auto count = static_cast<double>(costly.size());
    Areas wider = areas_;
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      if (sums[i] > count * whole_tile) wider.add(tiles[i]);
    }
    const auto time_with = [&](const Areas& areas) {
      Leftovers left;
      left.add(templates_, costly, areas.list());
      double time = left.nanoseconds(chain_.runtime(), problem_) / plan_.job_nanoseconds;
      for (std::size_t i = 0; i < tiles.size(); ++i) time += areas.covers(tiles[i]) ? 0 : sums[i];
      return time;
    };
    const double before = time_with(areas_), after = time_with(wider);
    const bool pays =
        plan_.is_forced ? std::isfinite(after) : std::min(before, after) < share * count;
    if (pays && (after < before || plan_.is_forced)) areas_ = wider;
    for (const int job : costly) {
      has_areas_[job] = true;
      if (!pays) crowded[job].reset();
    }
    std::vector<bool> skipped;
    skipped.reserve(tiles.size());
    for (const Rect tile : tiles) skipped.push_back(areas_.covers(tile));
    return skipped;
  }

  Match match_of(const Window& window) const {
    Record record{{templates_.jobs[window.job].index, window.x, window.y}, 1, {}};
    record.around[4] = window.value;
    return to_match(record, method_, false);
  }

  bool reaches(float score, std::optional<float> bar) const {
    return !std::isnan(score) && (!bar || key_of(score, method_) >= key_of(*bar, method_));
  }

  /// The hits among `matches`, which are of one ranking.
  std::vector<Match> hits_among(std::vector<Match> matches) const {
    Pacer pacer([&] { chain_.checkpoint(); });
    std::sort(matches.begin(), matches.end(), pacer.paced(Better{method_}));
    suppress(matches, templates_.sizes, options_, pacer);
    return matches;
  }

  /// Sets each bar to the worst of `top` scored windows that do not overlap, and then the limits.
  void raise_bars() {
    std::vector<std::vector<Match>> rankings(bars_.size());
    for (const Window& window : scored_) {
      const std::size_t ranking = ranking_of(window.job);
      if (reaches(window.value, bars_[ranking])) rankings[ranking].push_back(match_of(window));
    }
    for (std::size_t i = 0; i < rankings.size(); ++i) {
      const std::vector<Match> hits = hits_among(std::move(rankings[i]));
      if (!hits.empty() && hits.size() == options_.top) bars_[i] = hits.back().score;
    }
    for (std::size_t job = 0; job < limits_.size(); ++job) set_limit(job, bars_[ranking_of(job)]);
  }

  /// The window at place `i` of the 3 by 3 around this one.
  static Window neighbour(const Window& window, int i) {
    return {window.job, 0, window.x + i % 3 - 1, window.y + i / 3 - 1, 0};
  }

  bool is_peak(const Window& window) const {
    const uint key = key_of(window.value, method_);
    for (const int i : {3, 5, 1, 7, 0, 2, 6, 8}) {
      const Window* other = find_scored(neighbour(window, i));
      const uint rival = other != nullptr ? key_of(other->value, method_) : 0;
      if (i < 4 ? rival >= key : rival > key) return false;
    }
    return true;
  }

  void score_neighbours(const std::vector<Window>& windows) {
    std::vector<std::vector<Window>> of_blocks(blocks_.size());
    const int across = divide_up(plan_.map.width, plan_.block.width);
    for (const Window& window : windows) {
      const Job& job = templates_.jobs[window.job];
      const Size map = map_size(problem_.image, {job.width, job.height});
      for (int i = 0; i < 9; ++i) {
        const Window other = neighbour(window, i);
        if (other.x < 0 || other.y < 0 || other.x >= map.width || other.y >= map.height) continue;
        of_blocks[other.y / plan_.block.height * across + other.x / plan_.block.width].push_back(
            other);
      }
    }
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      if (of_blocks[i].empty()) continue;
      read(i);
      score(std::move(of_blocks[i]));
    }
  }

  Sifted conclude() {
    if (options_.top == 1) raise_bars();
    std::vector<Window> candidates;
    std::vector<std::vector<Match>> of_jobs(limits_.size());
    for (const Window& window : scored_) {
      if (!limits_[window.job] || !reaches(window.value, bars_[ranking_of(window.job)])) continue;
      if (options_.overlap < 1 && !is_peak(window)) continue;
      if (!has_areas_[window.job] || !areas_.contains(window.x, window.y))
        candidates.push_back(window);
      if (options_.per_template) of_jobs[window.job].push_back(match_of(window));
    }
    Sifted sifted{{}, {}, std::vector<std::optional<float>>(bars_.size())};
    std::vector<int> lost, in_areas;
    for (std::size_t job = 0; job < limits_.size(); ++job) {
      // Two seeds may have been on the slopes of one hit.
      const std::optional<float> bar = bars_[ranking_of(job)];
      if (options_.per_template && bar != options_.threshold &&
          hits_among(std::move(of_jobs[job])).size() < options_.top) {
        limits_[job].reset();
      }
      if (!limits_[job] || has_areas_[job])
        (limits_[job] ? in_areas : lost).push_back(static_cast<int>(job));
      if (limits_[job] && bar != options_.threshold)
        sifted.bars[options_.per_template ? templates_.jobs[job].index : 0] = bar;
    }
    sifted.left.add(templates_, lost, {Rect{}});
    sifted.left.add(templates_, in_areas, areas_.list());

    const bool fits = options_.subpixel && !options_.refine;
    if (fits) score_neighbours(candidates);
    for (const Window& window : candidates) {
      if (!limits_[window.job]) continue;
      Record record{{templates_.jobs[window.job].index, window.x, window.y}, 1, {}};
      for (int i = 0; i < 9; ++i) {
        const Window* other = i == 4 ? &window : fits ? find_scored(neighbour(window, i)) : nullptr;
        record.around[i] = other != nullptr ? other->value : NAN;
      }
      sifted.candidates.push_back(to_match(record, method_, fits));
    }
    return sifted;
  }

  Chain& chain_;
  const Problem& problem_;
  const TemplateSet& templates_;
  const FindOptions& options_;
  BoundPlan& plan_;
  const BoundTables& tables_;
  Method method_;
  int field_;
  std::vector<Rect> blocks_;
  SceneReader reader_;
  Sieve sieve_;
  std::optional<WindowScorer> scorer_;
  std::optional<std::size_t> read_, loaded_;  // Blocks: the one in `part_`, and in the sieve.
  TermImage part_;

  std::vector<std::optional<float>> bars_;   // Of each ranking.
  Sieve::Limits limits_;                     // Of each job's losses.
  std::vector<double> spent_;                // The share of each job's allowance of windows.
  std::vector<double> unrelated_distances_;  // 0 where unknown.
  std::vector<Window> scored_;               // In order.
  Areas areas_;
  std::vector<bool> has_areas_;  // Whether a job leaves those to the exhaustive search.
};

/// Empty unless the bounds are to be tried, and the exhaustive search would take longer than some
/// number of launches.
std::optional<BoundPlan> plan_for(Chain& chain, const Problem& problem,
                                  const TemplateSet& templates, const FindOptions& options,
                                  double launches) {
  RuntimeState& runtime = chain.runtime();
  const Settings& settings = runtime.settings;
  const auto exhaustive = cached_plan(runtime, problem);
  auto plan = plan_bounds(problem, options, *exhaustive, runtime.device, settings);
  if (!plan || settings.bound_cost_percent == 0) return plan;
  const double least = launches * Costs(runtime.device, settings.gpu_shapes != 0).launch();
  if (exhaustive->nanoseconds < least || templates.bounds.sits_out(problem.image, options))
    return {};
  return plan;
}

}  // namespace

bool Sifted::is_enough_for(const std::vector<Match>& hits, const FindOptions& options,
                           Method method) const {
  std::vector<std::size_t> counts(bars.size());
  for (const Match& hit : hits) {
    const std::size_t i = options.per_template ? hit.template_index : 0;
    counts[i] += bars[i] && key_of(hit.score, method) >= key_of(*bars[i], method) ? 1 : 0;
  }
  for (std::size_t i = 0; i < bars.size(); ++i) {
    if (bars[i] && counts[i] < options.top) return false;
  }
  return true;
}

bool repays_a_thread(Chain& chain, const Problem& problem, const TemplateSet& templates,
                     const FindOptions& options) {
  return plan_for(chain, problem, templates, options, 150).has_value();
}

std::optional<Sifted> sift(Chain& chain, const Problem& whole, const TemplateSet& templates,
                           const Scene& scene, const std::optional<CoverSplit>& split,
                           const FindOptions& options, const Progress& progress) {
  const Problem& problem = split ? split->problem : whole;
  std::optional<BoundPlan> plan = plan_for(chain, problem, templates, options, 0);
  if (!plan) return {};
  const std::size_t held = chain.scratch_count();
  chain.limit_scratch(problem.budget, false);
  const auto tables = templates.bounds.tables(chain, problem.samples, templates.list,
                                              templates.jobs, problem.prepared);
  BoundedSearch search(chain, problem, templates, split ? split->scene : scene, options, *plan,
                       *tables, split ? split->areas : Areas(problem));
  Sifted sifted = search.run(progress);
  if (problem.streams) chain.wait();
  chain.return_scratch(held);
  const bool has_paid = search.has_paid();
  if (search.has_worked()) templates.bounds.note_outcome(problem.image, options, has_paid);
  return has_paid ? std::optional(std::move(sifted)) : std::nullopt;
}

}  // namespace clpix::detail

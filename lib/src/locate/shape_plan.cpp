#include "locate/edge_model.hpp"
#include "locate/plans.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

// The points of a list.
constexpr std::size_t edges_to_search = 128, edges_to_follow = 256, edges_to_refine = 1024;

/// A level with fewer edges cannot fix a pose.
constexpr std::size_t least_edges_of_all = 8;
// A level is searched only if it has so many edges, which tell the part from clutter, and if those
// keep this share of their gradient.
constexpr std::size_t least_edges_to_search = 56;
constexpr double least_steepness = 0.42;

// Each is a LevelPlan::least_share. A coarse level has other edges than the finest, and the
// surroundings blur into them.
constexpr double share_to_search = 0.57, share_on_top = 0.5, share_below = 0.65;

// Shrinking makes a blurred edge steeper, up to twice. If it does so by the first factor, the
// coarser level gives the score, which is then less noisy. By the second, it gives the pose too.
constexpr double steeper_to_score = 1.3, steeper_to_end = 1.55;
/// A larger part is scored on a coarser level, as its edges may be off by 1% of its size.
constexpr double largest_scored_radius = 128;

/// A level is clean if this share of the finest edges lies on pixels of it that owe little to the
/// unknown surroundings.
constexpr double least_clean = 0.7;

/// A gradient, over the template's standard deviation. An outline on its ground has about 1, and a
/// photograph's edges half of that.
constexpr double bold_edge = 0.8;

class ShapePlanner {
 public:
  explicit ShapePlanner(const PlanInput& input) : input_(input) {
    for (EdgeLevel level(input.finest); level.edge_count() >= least_edges_of_all;
         level = level.shrunk())
      levels_.push_back(level);
    const Pyramid& strict = input.part.levels;
    clean_ = last_where([&](int level) {
      return level < static_cast<int>(strict.size()) &&
             levels_[0].share_on(without_rim(fetch_level(input.chain, strict[level])), level) >=
                 least_clean;
    });
  }

  bool has_edges() const { return !levels_.empty(); }

  OctavePlan plan_octave(const Octave& octave) {
    const int sharpest = last_where([&](int level) { return is_steeper(level, steeper_to_end); });
    const int last = std::max(std::min(-octave.number, deepest()), std::min(sharpest, top()));
    const int first = std::max(top(), last);
    const int scored = std::clamp(scored_level(), last, first);
    OctavePlan plan = plan_start(octave, first, scored);
    for (int level = scored; level >= last; --level) {
      LevelPlan& step = plan.levels.emplace_back(
          plan_level(level, octave, edges_to_refine, level == scored ? 1 : share_on_top));
      step.is_final = level == scored || level == last;
      step.only_refines = level != scored;
    }
    return plan;
  }

  /// The search on level `first`, and the way down that ends above level `end`.
  OctavePlan plan_start(const Octave& octave, int first, int end) {
    const int followed = std::min(first, std::max(clean_, end));
    OctavePlan plan{octave.scales,
                    plan_level(first, octave, edges_to_search, share_to_search),
                    {plan_level(followed, octave, edges_to_search, share_on_top)}};
    // What blurs into the edges at the rim spoils their patches. It may turn them round too, but it
    // leaves them lying as they did. That matters where most edges lie at the rim, and to the gray
    // method, whose parts it may far outshine.
    if (followed < first && (clean_ == 0 || input_.options.method == LocateMethod::gray))
      plan.search.polarity = Polarity::any;
    for (int level = followed - 1; level > end; --level)
      plan.levels.push_back(plan_level(level, octave, edges_to_follow, share_below));
    return plan;
  }

  /// Whether the template's contrast lies in a level's edges. Then neither noise nor blur removes
  /// those and leaves a high gray score.
  bool has_bold_edges(int level) const {
    const double variance = input_.part.content.variance() / input_.finest.shape.channels;
    return levels_[level].mean_steepness() >= bold_edge * std::sqrt(variance);
  }

  /// The level to search.
  int top() const {
    const int levels = input_.options.levels;
    return levels == 0 ? last_where([&](int level) { return can_search(level); })
                       : std::min(levels - 1, deepest());
  }

 private:
  int deepest() const { return static_cast<int>(levels_.size()) - 1; }

  /// The last level up to which all but level 0 pass a test.
  template <class Test>
  int last_where(const Test& test) const {
    int level = 0;
    while (level < deepest() && test(level + 1)) ++level;
    return level;
  }

  bool can_search(int level) const {
    return level <= clean_ + 1 && levels_[level].edge_count() >= least_edges_to_search &&
           levels_[level].steepness() >= least_steepness * levels_[0].steepness();
  }

  int scored_level() const {
    return last_where([&](int level) {
      return (level <= clean_ &&
              std::ldexp(input_.part.content.radius, 1 - level) > largest_scored_radius) ||
             is_steeper(level, steeper_to_score);
    });
  }

  bool is_steeper(int level, double factor) const {
    return levels_[level].steepness() > factor * levels_[level - 1].steepness();
  }

  /// Parts of scales near 2^octave look on image level n + octave as the template does on level n.
  LevelPlan plan_level(int level, const Octave& octave, std::size_t most, double least_share) {
    Points& points = lists_[{level, std::min(most, levels_[level].edge_count())}];
    if (points.count == 0) {
      const int scored = input_.options.method == LocateMethod::shape ? scored_level() : level;
      const std::vector<float> planes = levels_[level].choose_points(most, levels_[scored]);
      points = input_.add_points(planes, planes.size() / EDGE_PLANES);
    }
    LevelPlan plan{level, std::max(level + octave.number, 0),
                   measure_content(levels_[level].pixels()), points};
    plan.measure = Measure::edges;
    plan.least_share = least_share;
    plan.polarity = input_.options.polarity;
    return plan;
  }

  const PlanInput& input_;
  std::vector<EdgeLevel> levels_;
  int clean_ = 0;  ///< The last clean level. The search may use one more.
  std::map<std::pair<int, std::size_t>, Points> lists_;
};

}  // namespace

std::vector<OctavePlan> plan_shape(const PlanInput& input) {
  ShapePlanner planner(input);
  std::vector<OctavePlan> plans;
  for (const Octave& octave : input.octaves) {
    if (planner.has_edges()) plans.push_back(planner.plan_octave(octave));
  }
  return plans;
}

void start_by_edges(const PlanInput& input, int least_level, std::vector<OctavePlan>& plans) {
  ShapePlanner planner(input);
  const int first = planner.top();
  if (first < least_level || !planner.has_bold_edges(first)) return;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    std::vector<LevelPlan>& by_gray = plans[i].levels;
    if (first <= by_gray.back().template_level) continue;  // Small scales end on a coarse level.
    while (by_gray.front().template_level >= first) by_gray.erase(by_gray.begin());
    OctavePlan plan = planner.plan_start(input.octaves[i], first, by_gray.front().template_level);
    // Patches on the finest level would suffer more from noise and blur than the gray score does.
    if (plan.levels.back().template_level == 0) plan.levels.pop_back();
    plan.levels.insert(plan.levels.end(), by_gray.begin(), by_gray.end());
    plans[i] = std::move(plan);
  }
}

}  // namespace clpix::detail

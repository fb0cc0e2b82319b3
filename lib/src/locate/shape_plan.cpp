#include "locate/edge_model.hpp"
#include "locate/plans.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

#define edges_to_search (std::size_t) TUNE(search, 128)
#define edges_to_follow (std::size_t) TUNE(follow, 256)
#define edges_to_refine (std::size_t) TUNE(refine, 1024)

constexpr std::size_t least_edges_of_all = 8;

class ShapePlanner {
 public:
  explicit ShapePlanner(const PlanInput& input) : input_(input) {
    for (EdgeLevel level(input.finest); level.edge_count() >= least_edges_of_all;
         level = level.shrunk())
      levels_.push_back(level);
    if (TUNE(log, 0))
      for (auto& l : levels_)
        fprintf(stderr, "edges %zu steep %g\n", l.edge_count(), l.steepness());
  }

  bool has_edges() const { return !levels_.empty(); }

  OctavePlan plan_octave(const Octave& octave) {
    const int last =
        std::max(std::min(-octave.number, deepest()),
                 std::min(last_where([&](int level) { return is_sharper(level); }), top()));
    const int first = std::max(top(), last);
    const int scored =
        std::clamp(last_where([&](int level) { return radius_on(level - 1) > TUNE(radius, 128); }),
                   last, first);
    OctavePlan plan = plan_start(octave, first, scored);
    for (int level = scored; level >= last; --level) {
      LevelPlan& step = plan.levels.emplace_back(
          plan_level(level, octave, edges_to_refine, level == scored ? 1 : 0.5));
      step.is_final = level == scored || level == last;
      step.only_refines = level != scored;
    }
    return plan;
  }

  /// The search on level `first`, and the way down that ends above level `end`.
  OctavePlan plan_start(const Octave& octave, int first, int end) {
    OctavePlan plan{octave.scales,
                    plan_level(first, octave, edges_to_search, TUNE(s0, 0.6)),
                    {plan_level(first, octave, edges_to_search, TUNE(s1, 0.7))}};
    for (int level = first - 1; level > end; --level)
      plan.levels.push_back(plan_level(level, octave, edges_to_follow, TUNE(s2, 0.75)));
    return plan;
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

  double radius_on(int level) const { return std::ldexp(input_.part.content.radius, -level); }

  /// Whether the level has enough edges to tell the part from clutter, and those are not faint.
  bool can_search(int level) const {
    return levels_[level].edge_count() >= TUNE(edges, 56) &&
           levels_[level].steepness() >= TUNE(faint, 0.2) * levels_[0].steepness();
  }

  /// Shrinking makes blurred edges nearly twice as steep. It then loses nothing but noise.
  bool is_sharper(int level) const {
    return levels_[level].steepness() > TUNE(sharper, 1.55) * levels_[level - 1].steepness();
  }

  /// Parts of scales near 2^octave look on image level n + octave as the template does on level n.
  LevelPlan plan_level(int level, const Octave& octave, std::size_t most, double least_share) {
    Points& points = lists_[{level, std::min(most, levels_[level].edge_count())}];
    if (points.buffer == nullptr) {
      std::vector<float> planes = levels_[level].choose_points(most);
      points = {input_.buffer_of(planes.size() * sizeof(float)),
                static_cast<int>(planes.size() / EDGE_PLANES)};
      input_.chain.send(std::move(planes), points.buffer);
    }
    LevelPlan plan{level, std::max(level + octave.number, 0),
                   measure_content(levels_[level].pixels()), points};
    plan.least_share = least_share;
    return plan;
  }

  const PlanInput& input_;
  std::vector<EdgeLevel> levels_;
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

bool start_by_edges(const PlanInput& input, std::vector<OctavePlan>& plans) {
  ShapePlanner planner(input);
  const int first = planner.top();
  if (first <= plans.back().search.template_level) return false;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const int end = plans[i].search.template_level;
    if (first <= end) continue;
    OctavePlan plan = planner.plan_start(input.octaves[i], first, end);
    plan.levels.insert(plan.levels.end(), plans[i].levels.begin(), plans[i].levels.end());
    plans[i] = std::move(plan);
  }
  return true;
}

}  // namespace clpix::detail

#include "locate/plans.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

// The points of a list.
constexpr std::size_t to_search = 384, to_follow = 1024, to_refine = 8192;

// A level is searched only if it has this many pixels, and keeps these shares of the energy: in
// all, and for each pixel.
constexpr std::size_t least_pixels = 80, least_pixels_if_forced = 9;
constexpr double least_kept = 0.15, least_density = 0.3, least_kept_by_signs = 0.05;

/// A template that is rougher than this has edges that coarse levels lose.
constexpr double fine_texture = 0.5;

/// In a level's pixels. A search of a template that is any larger takes ten times the usual time.
constexpr double slow_radius = 18;

/// In a part's standard deviations. Surroundings that differ by less cannot outshine it.
constexpr double harmless_contrast = 10;

/// By how many of its standard deviations a u8 template can differ from its surroundings.
double greatest_contrast(Format format, const Content& content) {
  return UINT8_MAX / std::sqrt(content.variance() / channels_of(format));
}

/// The pixels at the rim of each level to leave out. Blur and a coarse pose mix the surroundings
/// into them, which matters where those can differ from the part by many times its own contrast.
int rim_for(Format format, const Content& content) {
  if (element_of(format) != Element::u8) return 2;
  const double contrast = greatest_contrast(format, content);
  return contrast < harmless_contrast ? 0 : contrast < 25 ? 1 : 2;
}

/// Plans the search of each octave for one template.
class GrayPlanner {
 public:
  GrayPlanner(const PlanInput& input, int rim, bool has_rim = false)
      : input_(input), has_rim_(has_rim), whole_(input.part.content) {
    const Part& part = input.part;
    HostLevel finest = input.finest;
    // A template whose contrast lies at its rim must keep that.
    int peeled = 0;
    Content content = whole_;
    for (; peeled < rim; ++peeled) {
      HostLevel inner = without_rim(finest);
      const Content rest = measure_content(inner);
      if (rest.pixels < least_pixels || rest.energy < least_density * whole_.energy) break;
      finest = std::move(inner);
      content = rest;
    }
    levels_.push_back(std::move(finest));
    contents_.push_back(content);
    for (int i = 1; i < static_cast<int>(part.levels.size()); ++i) {
      HostLevel& level =
          levels_.emplace_back(fetch_level(input.chain, part.levels[i], part.centre(i)));
      for (int j = 0; j < peeled; ++j) level = without_rim(level);
      contents_.push_back(measure_content(level));
    }
  }

  std::vector<OctavePlan> plans() {
    std::vector<OctavePlan> all;
    for (const Octave& octave : input_.octaves) all.push_back(plan_octave(octave, top()));
    return all;
  }

  /// Signs ignore uneven light, so they can search one level beyond the top.
  void add_shortcuts(std::vector<OctavePlan>& plans) {
    if (input_.options.levels != 0 || plans[0].search.is_by_edges()) return;
    for (int level = std::min(top() + 1, deepest(true)); level >= top(); --level) {
      if (kept(level) < least_kept_by_signs) continue;
      const std::optional<LevelPlan> search = plan_signs(input_, level, contents_[level]);
      for (std::size_t i = 0; search && i < plans.size(); ++i) {
        const Octave& octave = input_.octaves[i];
        if (level + octave.number < 0) continue;
        OctavePlan& plan = plans[i].shortcuts.emplace_back(plan_octave(octave, level));
        if (level == top()) plan.confirmation = plan.search;
        // Where the surroundings may outshine a rim, its score can leap at any step.
        plan.levels[0].gives_up_early = !has_rim_;
        plan.search = *search;
        plan.search.image_level += octave.number;
        plan.search = blurred(plan.search);
      }
    }
  }

  /// A search by edges leaves many false peaks, so a first gray step takes few points.
  void add_first_steps(std::vector<OctavePlan>& plans) {
    for (OctavePlan& plan : plans) {
      const LevelPlan& first = plan.levels[0];
      if (first.is_by_edges() || static_cast<std::size_t>(first.points.count) < 2 * to_search)
        continue;
      plan.levels.insert(plan.levels.begin(),
                         plan_level(first.template_level, first.image_level, to_search));
    }
  }

  double kept(int level) const {
    return std::min(std::ldexp(contents_[level].energy, 2 * level) / whole_.energy, 1.0);
  }

  bool is_peeled() const { return contents_[0].pixels < whole_.pixels; }

  int top() const {
    return input_.options.levels == 0 ? deepest(false)
                                      : std::min(input_.options.levels - 1, deepest(true));
  }

  /// Whether the search's level is still large, and so needs many trials of many points.
  bool is_slow() const { return contents_[top()].radius > slow_radius; }

 private:
  /// Parts of scales near 2^octave look on image level n + octave as the template does on level n.
  OctavePlan plan_octave(const Octave& octave, int searched) {
    const int last = std::min(std::max(-octave.number, 0), deepest(true));
    const int first = std::max(last, searched);
    const auto on = [&](int level) { return std::max(level + octave.number, 0); };
    OctavePlan plan{octave.scales, plan_level(first, on(first), to_search), {}};
    plan.levels.push_back(plan_level(first, on(first), to_search));
    for (int level = first - 1; level >= last; --level) {
      plan.levels.push_back(plan_level(level, on(level), to_follow));
    }
    plan.levels.push_back(plan_level(last, 0, to_refine));
    plan.levels.back().is_final = true;
    return plan;
  }

  bool can_serve(int level, bool is_forced) const {
    const Content& content = contents_[level];
    if (is_forced) return content.pixels >= least_pixels_if_forced && content.energy > 0;
    return content.pixels >= least_pixels && kept(level) >= least_kept &&
           content.variance() >= least_density * whole_.variance();
  }

  int deepest(bool is_forced) const {
    int level = 0;
    while (level + 1 < static_cast<int>(levels_.size()) && can_serve(level + 1, is_forced)) ++level;
    return level;
  }

  LevelPlan plan_level(int level, int image_level, std::size_t most) {
    const Content& content = contents_[level];
    Points& points = lists_[{level, std::min(most, content.pixels)}];
    if (points.count == 0) {
      const std::vector<float> planes = choose_points(levels_[level], content, most);
      points = input_.add_points(planes, planes.size() / 3 / (1 + levels_[0].shape.channels));
      points.error = content.pixels > most ? 1.5 / std::sqrt(points.count) : 0;
    }
    // Interpolation and a blur that differs with the scale cost as much as this misfit.
    return blurred({level, image_level, content, points, kept(level), 0.3});
  }

  /// Parts that are larger than their template meet its level 0 on a level that shrinking has
  /// blurred. That takes some of their finest detail, and changes the rest.
  static LevelPlan blurred(LevelPlan plan) {
    if (plan.template_level > 0 || plan.image_level == 0) return plan;
    plan.kept *= std::exp(-1.5 * plan.content.roughness);
    plan.misfit += 0.2;
    return plan;
  }

  const PlanInput& input_;
  bool has_rim_;
  Content whole_;
  std::vector<HostLevel> levels_;
  std::vector<Content> contents_;
  std::map<std::pair<int, std::size_t>, Points> lists_;
};

/// A bold template may yet meet a dimmed copy, which its surroundings outshine. Interpolation mixes
/// those into the score of a turned one, so only upright copies need a search without the rim.
/// Edges and signs ignore brightness.
void add_upright_plans(const PlanInput& input, Format format, std::vector<OctavePlan>& plans) {
  if (plans[0].search.is_by_edges() || !plans[0].shortcuts.empty()) return;
  GrayPlanner inner(input, 1);
  if (!inner.is_peeled()) return;
  for (OctavePlan& plan : inner.plans()) {
    plan.is_upright = true;
    plan.levels[0].most_gain =
        std::min(1.5 * greatest_contrast(format, input.part.content) / harmless_contrast, 0.9);
    plans.push_back(std::move(plan));
  }
}

}  // namespace

std::vector<OctavePlan> plan_gray(const PlanInput& input, Format format) {
  const Part& part = input.part;
  const int rim = rim_for(format, part.content);
  GrayPlanner inner(input, rim);
  // Where the rim holds some of the energy it may be what tells the pose, so a second search has
  // it.
  std::optional<GrayPlanner> whole;
  if (inner.kept(0) <= 0.97) whole.emplace(input, 0, true);
  GrayPlanner& outer = whole ? *whole : inner;
  std::vector<OctavePlan> plans = outer.plans();

  // On coarse levels, a thin mask leaves no pixel that is free of the unknown surroundings. Those
  // may outshine the part, but they do less harm to the directions of its edges. But edges over
  // holes count as unseen, whereas the gray score leaves those out.
  const double cover = input.options.min_cover;
  if (part.shape && input.options.levels == 0 && (cover == 0 || cover == 1) &&
      part.content.roughness < fine_texture && inner.is_slow()) {
    start_by_edges(input, std::max(inner.top(), 1), plans);
    outer.add_first_steps(plans);
  }
  outer.add_shortcuts(plans);
  if (rim == 0) add_upright_plans(input, format, plans);
  if (!whole) return plans;
  std::vector<OctavePlan> without_rim = inner.plans();
  inner.add_shortcuts(without_rim);
  for (std::size_t i = 0; i < without_rim.size(); ++i) {
    if (!plans[i].search.is_by_edges()) plans.push_back(std::move(without_rim[i]));
  }
  return plans;
}

}  // namespace clpix::detail

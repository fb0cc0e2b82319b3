#include "locate/part.hpp"

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

// The points of a list.
constexpr std::size_t to_search = 384, to_follow = 1024, to_refine = 8192;

// A level is searched only if it has this many pixels, and keeps these shares of the energy: in
// all, and for each pixel.
constexpr std::size_t least_pixels = 80, least_pixels_if_forced = 9;
constexpr double least_kept = 0.15, least_density = 0.3;

/// Between trials, the farthest point moves by this many of the level's pixels.
constexpr double trial_spacing = 1.5;
/// Beyond this, a search would not end in a useful time.
constexpr double most_trials = 1 << 20;

/// A template's coarse pixel must owe little to what lies beyond its edge, which is unknown.
constexpr float least_template_weight = 0.9F;

/// With no `min_cover`.
constexpr double least_seen_of_part = 0.98, least_cover_with_blank = 0.5;

using BufferOf = std::function<cl_mem(std::size_t)>;

HostLevel fetch_level(Chain& chain, const Level& level, Position centre = {}) {
  return {level.shape, chain.fetch<float>(level.buffer, level.floats()), centre};
}

/// A power of two that brings the largest float near 1.
float gain_for(Chain& chain, const std::vector<Scene>& templates, const std::vector<Size>& sizes) {
  float largest = 0;
  for (std::size_t i = 0; i < templates.size(); ++i) {
    const TermImage pixels =
        SceneReader(chain, templates[i], {{0, 0, sizes[i].width, sizes[i].height}}).read(0);
    const Pyramid levels = build_pyramid(chain, pixels, {{0}},
                                         [&](std::size_t bytes) { return chain.scratch(bytes); });
    for (const float value : fetch_level(chain, levels[0]).floats) {
      largest = std::fmax(largest, std::abs(value));
    }
    chain.wait();
    chain.return_scratch(0);
  }
  return largest > 0 ? std::ldexp(1.0F, std::clamp(-std::ilogb(largest), -126, 126)) : 1;
}

/// The pixels at the rim of each level to leave out. Blur and a coarse pose mix the surroundings
/// into them, which matters where those can differ from the part by many times its own contrast.
int rim_for(Format format, const Content& content) {
  if (element_of(format) != Element::u8) return 2;
  const double deviations = UINT8_MAX / std::sqrt(content.variance() / channels_of(format));
  return deviations < 10 ? 0 : deviations < 25 ? 1 : 2;
}

/// An edge shows on both its sides, so the part ends a pixel inside the convex hull of its edges.
/// Empty if that leaves nothing.
Outline hull_of_part(const HostLevel& level) {
  const Edges edges(level);
  const std::vector<cl_int2> rows =
      rows_within(outline_of(level, [&](int x, int y) { return edges.is_at(x, y); }), level);
  return outline_of(level, [&](int x, int y) {
    const auto holds = [&](int row) { return x > rows[row].s[0] && x < rows[row].s[1]; };
    return y > 0 && y + 1 < level.shape.height && holds(y - 1) && holds(y) && holds(y + 1) &&
           !std::isnan(*level.at(x, y));
  });
}

/// The middles of equal cells of at most `step`. Their number is odd, so the range's own is one.
std::vector<double> cell_middles(double low, double high, double step) {
  const int count = static_cast<int>(std::ceil((high - low) / step)) | 1;
  std::vector<double> middles(count);
  for (int i = 0; i < count; ++i) middles[i] = low + (high - low) * (i + 0.5) / count;
  return middles;
}

/// Plans the search of each octave for one template.
class OctavePlanner {
 public:
  /// `finest` is level 0 with its rim, which the part's content is of.
  OctavePlanner(Chain& chain, const Part& part, HostLevel finest, int rim,
                const LocatorOptions& options, BufferOf buffer_of)
      : chain_(chain), options_(options), buffer_of_(std::move(buffer_of)), whole_(part.content) {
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
      HostLevel& level = levels_.emplace_back(fetch_level(chain, part.levels[i], part.centre(i)));
      for (int j = 0; j < peeled; ++j) level = without_rim(level);
      contents_.push_back(measure_content(level));
    }
  }

  /// Parts of scales near 2^octave look on image level n + octave as the template does on level n.
  OctavePlan plan_octave(int octave, Interval scales) {
    const int last = std::min(std::max(-octave, 0), deepest(true));
    const int first = std::max(last, top());
    const auto on = [&](int level) { return std::max(level + octave, 0); };
    OctavePlan plan{scales, {}, {}, plan_level(first, on(first), to_search), {}};
    add_trials(plan);
    plan.levels.push_back(plan_level(first, on(first), to_search));
    for (int level = first - 1; level >= last; --level) {
      plan.levels.push_back(plan_level(level, on(level), to_follow));
    }
    plan.levels.push_back(plan_level(last, 0, to_refine));
    plan.levels.back().is_final = true;
    return plan;
  }

  double kept(int level) const {
    return std::min(std::ldexp(contents_[level].energy, 2 * level) / whole_.energy, 1.0);
  }

 private:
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

  int top() const {
    return options_.levels == 0 ? deepest(false) : std::min(options_.levels - 1, deepest(true));
  }

  LevelPlan plan_level(int level, int image_level, std::size_t most) {
    const Content& content = contents_[level];
    Points& points = lists_[{level, std::min(most, content.pixels)}];
    if (points.buffer == nullptr) {
      std::vector<float> planes = choose_points(levels_[level], content, most);
      points.count = static_cast<int>(planes.size()) / (3 * (1 + levels_[0].shape.channels));
      points.error = content.pixels > most ? 1.5 / std::sqrt(points.count) : 0;
      points.buffer = buffer_of_(planes.size() * sizeof(float));
      chain_.send(std::move(planes), points.buffer);
    }
    // Interpolation and a blur that differs with the scale cost as much as this misfit.
    return {level, image_level, content, points, kept(level), 0.3};
  }

  void add_trials(OctavePlan& plan) const {
    LevelPlan& search = plan.search;
    const double radius = search.content.radius, step = trial_spacing / radius;
    const double angle_step =
        options_.angle_step > 0 ? options_.angle_step * radians_per_degree : step;
    const Interval angles{options_.angles.low * radians_per_degree,
                          options_.angles.high * radians_per_degree};
    const Interval logs{std::log(plan.scales.low), std::log(plan.scales.high)};
    if (((angles.high - angles.low) / angle_step + 1) * ((logs.high - logs.low) / step + 1) >
        most_trials) {
      reject(
          "the ranges need over a million trials of angle and scale: narrow them, or give more "
          "levels or a wider angle step");
    }
    plan.trial_angles = cell_middles(angles.low, angles.high, angle_step);
    plan.trial_scales = cell_middles(logs.low, logs.high, step);
    for (double& scale : plan.trial_scales) scale = std::exp(scale);

    // Half a cell off in each of the four, where a point's mean square radius is a third of the
    // farthest's.
    const auto off = [&](Interval range, std::size_t cells) {
      return std::pow(radius * (range.high - range.low) / static_cast<double>(2 * cells), 2) / 3;
    };
    search.misfit += 0.5 / std::pow(plan.scales.low * search.ratio(), 2) +
                     off(angles, plan.trial_angles.size()) + off(logs, plan.trial_scales.size());
  }

  Chain& chain_;
  const LocatorOptions& options_;
  BufferOf buffer_of_;
  Content whole_;
  std::vector<HostLevel> levels_;
  std::vector<Content> contents_;
  std::map<std::pair<int, std::size_t>, Points> lists_;
};

}  // namespace

PartSet::PartSet(Chain& chain, const std::vector<Scene>& templates, const std::vector<Size>& sizes,
                 Format its_format, const LocatorOptions& its_options)
    : format(its_format),
      options(its_options),
      budget(chain.runtime().budget_for(options.scratch_budget)),
      most_floats(std::min<std::size_t>(chain.runtime().device.max_allocation / sizeof(float),
                                        most_level_floats)) {
  chain.limit_scratch(budget, true);
  if (element_of(format) == Element::f32) gain = gain_for(chain, templates, sizes);
  for (std::size_t i = 0; i < templates.size(); ++i) {
    const TermImage pixels =
        SceneReader(chain, templates[i], {{0, 0, sizes[i].width, sizes[i].height}}).read(0);
    parts.push_back(prepare(
        chain, pixels, templates.size() == 1 ? "the template" : "template " + std::to_string(i)));
    chain.wait();
    chain.return_scratch(0);
  }
}

cl_mem PartSet::keep(Chain& chain, std::size_t bytes) {
  return buffers_.emplace_back(
      allocate(chain.runtime().context(), chain.runtime().device, bytes))();
}

Core PartSet::core_of(Chain& chain, const Part& part, const HostLevel& level) {
  Core core{part.outline, nullptr, 0, options.min_cover, options.min_cover};
  if (options.min_cover == 0) {
    Outline hull = hull_of_part(level);
    if (!hull.empty()) core.outline = std::move(hull);
  }
  std::vector<cl_int2> rows = rows_within(core.outline, level);
  for (int y = 0; y < level.shape.height; ++y) {
    for (int x = rows[y].s[0]; x <= rows[y].s[1]; ++x)
      core.pixels += std::isnan(*level.at(x, y)) ? 0 : 1;
  }
  rows.resize(round_up<std::size_t>(rows.size(), SCORED_ROWS));
  core.rows = keep(chain, rows.size() * sizeof(cl_int2));
  chain.send(std::move(rows), core.rows);
  if (options.min_cover != 0) return core;

  core.least_seen = least_seen_of_part;
  core.least_cover = std::max(least_seen_of_part * static_cast<double>(core.pixels) /
                                  static_cast<double>(part.content.pixels),
                              least_cover_with_blank);
  for (const Position outer : part.outline) {
    double nearest = HUGE_VAL;
    for (const Position inner : core.outline)
      nearest = std::min(nearest, std::hypot(outer.x - inner.x, outer.y - inner.y));
    core.margin = std::max(core.margin, nearest);
  }
  return core;
}

Part PartSet::prepare(Chain& chain, const TermImage& pixels, const std::string& name) {
  Part part;
  part.size = pixels.pixels.size();
  const BufferOf buffer_of = [&](std::size_t bytes) { return keep(chain, bytes); };
  const int depth = std::max(log2_up(std::min(part.size.width, part.size.height)) - 1, 1);
  part.levels = build_pyramid(chain, pixels, {std::vector<int>(depth), gain, least_template_weight},
                              buffer_of);
  HostLevel finest = fetch_level(chain, part.levels[0], part.centre(0));
  part.content = measure_content(finest);
  if (part.content.pixels == 0) reject("no pixel of " + name + " counts");
  if (!(part.content.energy > 0)) reject(name + " is flat, so nothing can match it");
  part.outline = outline_of(finest, [&](int x, int y) { return !std::isnan(*finest.at(x, y)); });
  if (part.content.pixels < area(part.size)) part.shape = std::make_shared<const Shape>(finest);
  part.core = core_of(chain, part, finest);

  const auto octave_of = [](double scale) {
    return static_cast<int>(std::lround(std::log2(scale)));
  };
  const Interval scales = options.scales;
  // Where the rim holds some of the energy it may be what tells the pose, so a second search has
  // it.
  for (const int rim : {rim_for(format, part.content), 0}) {
    OctavePlanner planner(chain, part, finest, rim, options, buffer_of);
    for (int octave = octave_of(scales.low); octave <= octave_of(scales.high); ++octave) {
      part.octaves.push_back(planner.plan_octave(
          octave, {std::clamp(std::exp2(octave - 0.5), scales.low, scales.high),
                   std::clamp(std::exp2(octave + 0.5), scales.low, scales.high)}));
    }
    if (planner.kept(0) > 0.97) break;
  }
  return part;
}

}  // namespace clpix::detail

#include "locate/part.hpp"

#include <utility>

#include "locate/plans.hpp"
#include "locate/trials.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// A template's coarse pixel must owe little to what lies beyond its edge, which is unknown.
constexpr float least_template_weight = 0.9F;

/// A buffer of points takes no further part once it has this many.
constexpr std::size_t floats_of_points = 4 * mib;

/// With no `min_cover`.
constexpr double least_seen_of_part = 0.98, least_cover_with_blank = 0.5;

TermImage read_template(Chain& chain, const PartTemplate& given) {
  return SceneReader(chain, given.scene, {{0, 0, given.size.width, given.size.height}}).read(0);
}

/// A power of two that brings the largest float near 1.
float gain_for(Chain& chain, const std::vector<PartTemplate>& templates) {
  float largest = 0;
  for (const PartTemplate& given : templates) {
    const Pyramid levels = build_pyramid(chain, read_template(chain, given), {{0}},
                                         [&](std::size_t bytes) { return chain.scratch(bytes); });
    for (const float value : fetch_level(chain, levels[0]).floats) {
      largest = std::fmax(largest, std::abs(value));
    }
    chain.wait();
    chain.return_scratch(0);
  }
  return largest > 0 ? std::ldexp(1.0F, std::clamp(-std::ilogb(largest), -126, 126)) : 1;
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

std::vector<Octave> octaves_of(Interval scales) {
  const auto number_of = [](double scale) {
    return static_cast<int>(std::lround(std::log2(scale)));
  };
  std::vector<Octave> octaves;
  for (int number = number_of(scales.low); number <= number_of(scales.high); ++number) {
    octaves.push_back({number,
                       {std::clamp(std::exp2(number - 0.5), scales.low, scales.high),
                        std::clamp(std::exp2(number + 0.5), scales.low, scales.high)}});
  }
  return octaves;
}

}  // namespace

HostLevel fetch_level(Chain& chain, const Level& level, Position centre) {
  return {level.shape, chain.fetch<float>(level.buffer, level.floats()), centre};
}

PartSet::PartSet(Chain& chain, const std::vector<PartTemplate>& templates, Format its_format,
                 LocatorOptions its_options)
    : format(its_format),
      options(std::move(its_options)),
      budget(chain.runtime().budget_for(options.scratch_budget)),
      most_floats(std::min<std::size_t>(chain.runtime().device.max_allocation / sizeof(float),
                                        most_level_floats)) {
  chain.limit_scratch(budget, true);
  // Squeezing along one axis changes the scale too.
  const double slack = options.affine ? 1 - MOST_STRAIN_PERCENT / 100.0 : 1;
  options.scales = {options.scales.low * slack, options.scales.high / slack};
  if (element_of(format) == Element::f32) gain = gain_for(chain, templates);
  std::vector<float> points;
  for (const PartTemplate& given : templates) {
    parts.push_back(prepare(chain, given, points));
    if (points.size() >= floats_of_points || parts.size() == templates.size()) {
      cl_mem buffer = keep(chain, points.size() * sizeof(float));
      chain.send(std::exchange(points, {}), buffer);
      for (auto part = parts.rbegin(); part != parts.rend() && part->points == nullptr; ++part)
        part->points = buffer;
    }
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

Part PartSet::prepare(Chain& chain, const PartTemplate& given, std::vector<float>& points) {
  const std::string& name = given.name;
  Part part;
  part.size = given.size;
  const auto buffer_of = [&](std::size_t bytes) { return keep(chain, bytes); };
  const int depth = std::max(log2_up(std::min(part.size.width, part.size.height)) - 1, 1);
  part.levels = build_pyramid(chain, read_template(chain, given),
                              {std::vector<int>(depth), gain, least_template_weight}, buffer_of);
  const HostLevel finest = fetch_level(chain, part.levels[0], part.centre(0));
  part.content = measure_content(finest);
  if (part.content.pixels == 0) reject("no pixel of " + name + " counts");
  if (!(part.content.energy > 0)) reject(name + " is flat, so nothing can match it");
  part.outline = outline_of(finest, [&](int x, int y) { return !std::isnan(*finest.at(x, y)); });
  if (part.content.pixels < area(part.size)) part.shape = std::make_shared<const Shape>(finest);
  part.core = core_of(chain, part, finest);

  const std::vector<Octave> octaves = octaves_of(options.scales);
  const PlanInput input{chain, part, finest, options, octaves, buffer_of, points};
  part.octaves = is_by_shape() ? plan_shape(input) : plan_gray(input, format);
  if (part.octaves.empty())
    reject(name +
           " has too few edges for the shape method; widen its mask, or use the gray method");
  for (const OctavePlan& octave : part.octaves) plan_trials(octave, given.angles, options);
  return part;
}

}  // namespace clpix::detail

#include "locate/tiles.hpp"

#include <numeric>

#include "locate/follow.hpp"
#include "locate/masked_tiles.hpp"
#include "locate/scores.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail {
namespace {

/// The pixels of the coarsest level by which a pose may end outside the core that it started in,
/// and those that blur into it.
constexpr int most_drift = 3, blur_reach = 4;

/// Of a level's least margin. A search may be 4 pixels off, and reads whole strips of rows.
constexpr int spare_margin = LEVEL_MARGIN - 4 - GPU_SIGN_ROWS;

/// In units of the templates' largest value. A larger pixel is a mark for missing data, such as
/// -3.4e38, and does not count. Sums of its square would overflow.
constexpr float largest_pixel = 0x1p52F;

/// The pixels from any part's centre to its outline.
int reach_of(const PartSet& set) {
  double radius = 0;
  for (const Part& part : set.parts) radius = std::max(radius, part.radius());
  return static_cast<int>(radius * set.options.scales.high) + 1;
}

/// The fewest pixels of the image that must count under any part.
double least_area_of(const PartSet& set) {
  double least = HUGE_VAL;
  for (const Part& part : set.parts)
    least = std::min(least, part.least_rough_cover() * static_cast<double>(part.content.pixels));
  return least * set.options.scales.low * set.options.scales.low;
}

/// By the quickest plan for the octave that serves this threshold.
OctaveSearch search_for(const PartSet& set, const Part& part, const OctavePlan& octave,
                        Interval angles, double threshold) {
  const auto search_by = [&](OctavePlan plan) {
    Trials trials = plan_trials(plan, angles, set.options);
    plan.search.misfit += trials.misfit;
    if (plan.confirmation) plan.confirmation->misfit += trials.misfit;
    return OctaveSearch{part, std::move(plan), angles, std::move(trials), threshold};
  };
  for (const OctavePlan& shortcut : octave.shortcuts) {
    OctaveSearch search = search_by(shortcut);
    if (choose_patches(search.octave, threshold)) return search;
  }
  return search_by(octave);
}

/// Of the levels of the image's pyramid, for parts that may hang over its edge.
std::vector<int> margins_for(const PartSet& set, const std::vector<OctaveSearch>& searches) {
  std::vector<int> margins;
  for (const OctaveSearch& search : searches) {
    const std::size_t level = search.octave.search.image_level;
    margins.resize(std::max(margins.size(), level + 1));
    const double blank =
        std::ldexp(search.part.core.margin * search.octave.scales.high, -static_cast<int>(level));
    margins[level] =
        std::max(margins[level], set.overhangs() ? 2 * search_reach(search.part, search.octave)
                                                 : static_cast<int>(blank) - spare_margin);
  }
  return margins;
}

/// In (-180, 180].
double degrees_of(double angle, Interval allowed) {
  double degrees = angle / radians_per_degree;
  if (!is_full_turn(allowed)) degrees = std::clamp(degrees, allowed.low, allowed.high);
  degrees = std::remainder(degrees, 360);
  return degrees == -180 ? 180 : degrees + 0.0;
}

/// The candidate's positions count from `corner`.
Pose pose_of(const PartSet& set, const OctaveSearch& search, const PoseCandidate& candidate,
             Point corner) {
  const Part& part = search.part;
  const Interval scales = set.options.scales;
  Pose pose{static_cast<std::size_t>(&part - set.parts.data()),
            corner.x + candidate.x,
            corner.y + candidate.y,
            degrees_of(candidate.angle, search.angles),
            std::clamp(candidate.scale, scales.low, scales.high),
            candidate.score,
            candidate.cover};
  const auto at_pose = [&](Outline outline) {
    for (Position& point : outline) {
      point = {point.x + candidate.stretch * point.x + candidate.shear * point.y,
               point.y - candidate.stretch * point.y + candidate.shear * point.x};
    }
    return posed(std::move(outline), {pose.x, pose.y}, pose.angle * radians_per_degree, pose.scale);
  };
  const double x = part.size.width / 2.0, y = part.size.height / 2.0;
  const Outline corners = at_pose({{-x, -y}, {x, -y}, {x, y}, {-x, y}});
  std::copy(corners.begin(), corners.end(), pose.corners.begin());
  pose.outline = at_pose(part.outline);
  pose.shape = part.shape;
  const Outline axes = at_pose({{0.5 - x, 0.5 - y}, {1.5 - x, 0.5 - y}, {0.5 - x, 1.5 - y}});
  pose.matrix = {axes[1].x - axes[0].x, axes[2].x - axes[0].x, axes[0].x,
                 axes[1].y - axes[0].y, axes[2].y - axes[0].y, axes[0].y};
  return pose;
}

/// The centres that a tile answers for, in its own pixels: its core, and all beyond the image's
/// edges that the core meets.
Rect centres_of(Rect core, Rect tile, Size image, int beyond) {
  const int left = core.x == 0 ? beyond : 0, top = core.y == 0 ? beyond : 0;
  const int right = core.x + core.width == image.width ? beyond : 0;
  const int bottom = core.y + core.height == image.height ? beyond : 0;
  return {core.x - tile.x - left, core.y - tile.y - top, left + core.width + right,
          top + core.height + bottom};
}

bool is_near(const PoseCandidate& candidate, Rect area, int distance) {
  return candidate.x >= area.x - distance && candidate.x <= area.x + area.width + distance &&
         candidate.y >= area.y - distance && candidate.y <= area.y + area.height + distance;
}

}  // namespace

std::vector<Pose> find_poses(Chain& chain, const PartSet& set,
                             const std::vector<PartQuery>& queries, const Scene& scene, Rect region,
                             const Progress& progress, HostMemory& memory) {
  const Size size{region.width, region.height};
  std::vector<OctaveSearch> searches;
  for (std::size_t i = 0; i < set.parts.size(); ++i) {
    for (const Interval angles : queries[i].angles) {
      for (const OctavePlan& octave : set.parts[i].octaves) {
        OctaveSearch search = search_for(set, set.parts[i], octave, angles, queries[i].threshold);
        if (!search.trials.angles.empty()) searches.push_back(std::move(search));
      }
    }
  }
  if (searches.empty()) return {};
  const PyramidOptions levels{margins_for(set, searches), set.gain,
                              static_cast<float>((set.overhangs() ? set.options.min_cover : 1) / 3),
                              largest_pixel};
  // Tiles start at multiples of the unit, so their coarse pixels are the image's. Each searches the
  // centres in its core, and holds a halo for the parts around them.
  const int reach = reach_of(set), unit = 1 << (levels.margins.size() - 1);
  const int halo = round_up(reach, unit) + (most_drift + blur_reach) * unit;
  const std::size_t upload = is_given(scene.host_pixels) ? 2 * (pixel_bytes(set.format) + 1) : 0;
  std::map<Features, Level> features;
  for (const OctaveSearch& search : searches) features[features_of(search.octave.search)];
  std::size_t bytes = 0;
  std::vector<Tile> tiles = tiles_that_fit(size, halo, unit, [&](Size tile) {
    const auto floats = level_floats(tile, channels_of(set.format), levels.margins);
    bytes = std::accumulate(floats.begin(), floats.end(), std::size_t{0}) * sizeof(float) +
            area(tile) * upload;
    for (const auto& [key, level] : features) {
      if (std::get<Measure>(key) != Measure::gray)
        bytes += floats[std::get<int>(key)] * sizeof(float);
    }
    return bytes <= set.budget / 2 &&
           *std::max_element(floats.begin(), floats.end()) <= set.most_floats;
  });
  if (tiles.empty()) {
    throw Error(ErrorKind::out_of_memory,
                "the scratch budget is too small: one part and its surroundings need " +
                    std::to_string(2 * bytes) + " bytes");
  }
  if (is_given(scene.host_mask) || is_given(scene.image.mask)) {
    const bool is_cpu = chain.runtime().device.kind == DeviceKind::cpu;
    tiles = tiles_within(
        is_given(scene.host_mask) ? Surface(scene.host_mask)
                                  : memory.fetch_now(chain, scene.image.mask).image,
        tiles, {unit, round_up(reach, unit), halo, least_area_of(set), is_cpu ? 0x1p13 : 0x1p20});
    if (tiles.empty() && progress) progress(1);
    if (tiles.empty()) return {};
  }
  chain.limit_scratch(set.budget, true);
  SceneReader reader(chain, scene, parts_of(tiles),
                     Reader::gains_by_reading_ahead(chain, scene.host_pixels,
                                                    {tiles[0].part.width, tiles[0].part.height}));

  std::vector<Pose> poses;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    const Rect tile = tiles[i].part, centres = centres_of(tiles[i].core, tile, size, reach);
    const TermImage pixels = reader.read(i);
    const std::size_t held = chain.scratch_count();
    const Pyramid pyramid = build_pyramid(
        chain, pixels, levels, [&](std::size_t wanted) { return chain.scratch(wanted); });
    for (auto& [key, level] : features) {
      const auto [index, measure, polarity] = key;
      level = pyramid[index];
      if (measure == Measure::edges) level = directions_of(chain, level, polarity);
      if (measure == Measure::signs) level = signs_of(chain, level);
    }
    const SearchContext context{set, searches, pyramid, features, set.budget - bytes};
    search(chain, context, centres, [&](std::vector<Candidates> found, double share) {
      follow(chain, context, found);
      for (const Candidates& own : found) {
        for (const PoseCandidate& candidate : own.poses) {
          if (is_near(candidate, centres, most_drift * unit))
            poses.push_back(
                pose_of(set, *own.search, candidate, {region.x + tile.x, region.y + tile.y}));
        }
      }
      if (progress) progress((static_cast<double>(i) + share) / static_cast<double>(tiles.size()));
    });
    chain.wait();
    chain.return_scratch(held);
  }
  return poses;
}

}  // namespace clpix::detail

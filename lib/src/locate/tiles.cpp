#include "locate/tiles.hpp"

#include <numeric>

#include "locate/follow.hpp"
#include "match/run/bands.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail {
namespace {

/// The pixels of the coarsest level by which a pose may end outside the core that it started in,
/// and those that blur into it.
constexpr int most_drift = 3, blur_reach = 4;

/// In units of the templates' largest value. A larger pixel is a mark for missing data, such as
/// -3.4e38, and does not count. Sums of its square would overflow.
constexpr float largest_pixel = 0x1p52F;

/// Each tile searches the centres in its core, and holds a halo for the parts around them.
struct TileLayout {
  TileLayout(const PartSet& set, Size image, bool is_on_host) : core(image) {
    for (const Part& part : set.parts) {
      for (const OctavePlan& octave : part.octaves) {
        const std::size_t level = octave.search.image_level;
        margins.resize(std::max(margins.size(), level + 1));
        // Half of the least margin is to spare.
        const double blank =
            std::ldexp(part.core.margin * octave.scales.high, -static_cast<int>(level));
        margins[level] =
            std::max(margins[level], set.overhangs() ? 2 * search_reach(part, octave)
                                                     : static_cast<int>(blank) - LEVEL_MARGIN / 2);
      }
      reach = std::max(reach, static_cast<int>(part.radius() * set.options.scales.high) + 1);
    }
    unit = 1 << (margins.size() - 1);
    halo = round_up(reach, unit) + (most_drift + blur_reach) * unit;
    const std::size_t upload = is_on_host ? pixel_bytes(set.format) + 1 : 0;
    while (true) {
      const Size most{with_halo(core.width, image.width), with_halo(core.height, image.height)};
      const auto floats = level_floats(most, channels_of(set.format), margins);
      bytes = std::accumulate(floats.begin(), floats.end(), std::size_t{0}) * sizeof(float) +
              area(most) * upload;
      const std::size_t largest = *std::max_element(floats.begin(), floats.end());
      if (bytes <= set.budget / 2 && largest <= set.most_floats) return;
      int& side = core.width > core.height ? core.width : core.height;
      if (side <= std::max(halo / 2, 2 * unit)) {
        throw Error(ErrorKind::out_of_memory,
                    "the scratch budget is too small: one part and its surroundings need " +
                        std::to_string(2 * bytes) + " bytes");
      }
      side = round_up(divide_up(side, 2), unit);
    }
  }

  int with_halo(int side, int whole) const {
    return static_cast<int>(std::min<std::int64_t>(side + std::int64_t{2} * halo, whole));
  }

  std::vector<int> margins;
  int reach = 0;  ///< From any part's centre to its outline.
  int unit = 1;   ///< Tiles start at multiples of it, so their coarse pixels are the image's.
  int halo = 0;
  Size core;
  std::size_t bytes = 0;
};

/// In (-180, 180].
double degrees_of(double angle, Interval allowed) {
  double degrees = angle / radians_per_degree;
  if (allowed.high - allowed.low < 360) degrees = std::clamp(degrees, allowed.low, allowed.high);
  degrees = std::remainder(degrees, 360);
  return degrees == -180 ? 180 : degrees + 0.0;
}

Pose pose_of(const PartSet& set, std::size_t index, const PoseCandidate& candidate, Rect tile) {
  const Interval scales = set.options.scales;
  Pose pose{index,
            tile.x + candidate.x,
            tile.y + candidate.y,
            degrees_of(candidate.angle, set.options.angles),
            std::clamp(candidate.scale, scales.low, scales.high),
            candidate.score,
            candidate.cover};
  const auto at_pose = [&](const Outline& outline) {
    return posed(outline, {pose.x, pose.y}, pose.angle * radians_per_degree, pose.scale);
  };
  const Part& part = set.parts[index];
  const double x = part.size.width / 2.0, y = part.size.height / 2.0;
  const Outline corners = at_pose({{-x, -y}, {x, -y}, {x, y}, {-x, y}});
  std::copy(corners.begin(), corners.end(), pose.corners.begin());
  pose.outline = at_pose(part.outline);
  pose.shape = part.shape;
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

std::vector<Pose> find_poses(Chain& chain, const PartSet& set, const Scene& scene, Size size,
                             double threshold, const Progress& progress) {
  const TileLayout layout(set, size, is_given(scene.host_pixels));
  const Size tiles{divide_up(size.width, layout.core.width),
                   divide_up(size.height, layout.core.height)};
  std::size_t searches = 0, done = 0;
  for (const Part& part : set.parts) searches += part.octaves.size() * area(tiles);
  const PyramidOptions levels{layout.margins, set.gain,
                              static_cast<float>((set.overhangs() ? set.options.min_cover : 1) / 3),
                              largest_pixel};
  chain.limit_scratch(set.budget, true);

  std::vector<Pose> poses;
  for (std::size_t i = 0; i < area(tiles); ++i) {
    const Point corner{static_cast<int>(i % tiles.width) * layout.core.width,
                       static_cast<int>(i / tiles.width) * layout.core.height};
    const Rect core{corner.x, corner.y, std::min(layout.core.width, size.width - corner.x),
                    std::min(layout.core.height, size.height - corner.y)};
    const Rect tile = widened(core, layout.halo, size);
    const Rect centres = centres_of(core, tile, size, layout.reach);
    const Pyramid pyramid = build_pyramid(chain, part_on_device(chain, scene, tile), levels,
                                          [&](std::size_t bytes) { return chain.scratch(bytes); });
    for (std::size_t index = 0; index < set.parts.size(); ++index) {
      const Part& part = set.parts[index];
      for (const OctavePlan& octave : part.octaves) {
        const SearchContext context{set,     part,      octave,
                                    pyramid, threshold, set.budget - layout.bytes};
        search(chain, context, centres, [&](std::vector<PoseCandidate> candidates, double share) {
          for (const PoseCandidate& candidate : follow(chain, context, std::move(candidates))) {
            if (is_near(candidate, centres, most_drift * layout.unit))
              poses.push_back(pose_of(set, index, candidate, tile));
          }
          if (progress)
            progress((static_cast<double>(done) + share) / static_cast<double>(searches));
        });
        ++done;
      }
    }
    chain.wait();
    chain.return_scratch(0);
  }
  return poses;
}

}  // namespace clpix::detail

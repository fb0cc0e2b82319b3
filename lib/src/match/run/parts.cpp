#include "match/run/parts.hpp"

#include <algorithm>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// For a batch of floats on one block.
constexpr double launches = 16;
/// The share of an engine's time that goes by whole tiles. The rest goes by windows.
constexpr double tile_share = 0.6;

ImageView moved(const ImageView& view, Point by) {
  if (view.buffer() == nullptr) return view;
  return {view.buffer(), view.size(), view.format(), view.pitch(),
          view.offset() + by.y * view.pitch() + by.x * sizeof(float)};
}

}  // namespace

std::vector<Rect> parts_around(const std::vector<Rect>& pixels, const Pass& pass, Rect block,
                               const Costs& costs) {
  const EnginePlan& engine_plan = *pass.engine_plan;
  // Other tiles would change its rounding, and need plans of their own.
  if (engine_plan.engine == Engine::clfft) return {block};
  const Frame& frame = pass.frame;
  const Blocking& blocking = engine_plan.blocking;
  const Size tile{divide_up(blocking.block.width, blocking.tiles.width),
                  divide_up(blocking.block.height, blocking.tiles.height)};
  const double per_window =
      engine_plan.nanoseconds / static_cast<double>(area(frame.map) * pass.batches.size());
  const auto time_of = [&](Rect part) {
    const Size tiled{round_up(part.width, tile.width), round_up(part.height, tile.height)};
    return launches * costs.launch() +
           per_window * (tile_share * static_cast<double>(area(tiled)) +
                         (1 - tile_share) * static_cast<double>(area({part.width, part.height})));
  };

  std::vector<Rect> parts;
  double time = 0;
  for (const Rect met : pixels) {
    Rect added = common_part(
        block, {met.x - frame.origin.x - frame.widest.width + 1,
                met.y - frame.origin.y - frame.widest.height + 1,
                met.width + frame.widest.width - 1, met.height + frame.widest.height - 1});
    if (added.width <= 0 || added.height <= 0) continue;
    const auto joins = [&](Rect other) {
      return time_of(bounds_of(added, other)) <= time_of(added) + time_of(other);
    };
    for (;;) {
      const auto other = std::find_if(parts.begin(), parts.end(), joins);
      if (other == parts.end()) break;
      added = bounds_of(added, *other);
      time -= time_of(*other);
      parts.erase(other);
    }
    parts.push_back(added);
    time += time_of(added);
    if (time >= time_of(block)) return {block};
  }
  return parts;
}

Block part_of(const Block& block, const Frame& frame, Rect windows) {
  const Point corner{block.corner.x + windows.x - block.windows.x,
                     block.corner.y + windows.y - block.windows.y};
  const Point first{std::max(corner.x, 0), std::max(corner.y, 0)};
  const Size reach = frame.reach_of(windows);
  return {windows,
          block.image.part({first.x, first.y, corner.x + reach.width - first.x,
                            corner.y + reach.height - first.y}),
          {corner.x - first.x, corner.y - first.y},
          reach};
}

Step part_of(Step step, Rect windows) {
  const Point by{windows.x - step.windows.x, windows.y - step.windows.y};
  step.windows = windows;
  Batch& params = step.batch.params;
  params.columns = windows.width;
  params.rows = windows.height;
  params.right -= by.x;
  params.bottom -= by.y;
  step.target.scores = moved(step.target.scores, by);
  step.target.covers = moved(step.target.covers, by);
  for (ImageView& map : step.target.maps) map = moved(map, by);
  return step;
}

}  // namespace clpix::detail

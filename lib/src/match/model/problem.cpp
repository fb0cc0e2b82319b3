#include "match/model/problem.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

auto fields_of(const JobRun& run) {
  return std::tie(run.shape.size, run.shape.pixels, run.shape.masked, run.shape.weighted,
                  run.fewest_pixels, run.atlas, run.first, run.count);
}

auto fields_of(const Problem& p) {
  const SampleEncoding& s = p.samples;
  return std::tie(p.image, s.format, s.method, s.has_holes, s.partial, s.tiered, p.engine, p.budget,
                  p.goal, p.prepared, p.streams, p.streams_mask, p.extent, p.min_cover,
                  p.own_windows, p.own_reach.x, p.own_reach.y, p.own_reach.width,
                  p.own_reach.height, p.hole_share, p.products);
}

/// The padding before and after the image on one axis. `across` is the most pixels that a window
/// and the image share on the other.
std::pair<int, int> padding(const Problem& problem, int side, int across, std::uint64_t pixels) {
  if (!problem.overhangs()) return {0, 0};
  if (problem.goal == Goal::maps) {
    const bool same = problem.extent == Extent::same;
    return {same ? side / 2 : side - 1, same ? side - 1 - side / 2 : side - 1};
  }
  // Windows further out would have too little cover.
  const std::uint64_t least =
      divide_up<std::uint64_t>(pixels * fixed_share(problem.min_cover), std::uint64_t{1} << 32);
  const auto lines = std::clamp<std::uint64_t>(divide_up<std::uint64_t>(least, across), 1, side);
  return {side - static_cast<int>(lines), side - static_cast<int>(lines)};
}

}  // namespace

void extend(JobRun& run, const JobRun& next) {
  Size& size = run.shape.size;
  size = {std::max(size.width, next.shape.size.width),
          std::max(size.height, next.shape.size.height)};
  run.shape.pixels = std::max(run.shape.pixels, next.shape.pixels);
  run.fewest_pixels = std::min(run.fewest_pixels, next.fewest_pixels);
  run.count += next.count;
}

bool want_the_same(const JobRun& a, const JobRun& b) {
  const Rect p = a.wanted, q = b.wanted;
  return p.x == q.x && p.y == q.y && p.width == q.width && p.height == q.height;
}

const JobRun& run_of(const JobRuns& runs, int job) {
  return *std::prev(std::partition_point(runs.begin(), runs.end(),
                                         [&](const JobRun& run) { return run.first <= job; }));
}

bool operator==(const Problem& a, const Problem& b) {
  return fields_of(a) == fields_of(b) &&
         (a.runs == b.runs || std::equal(a.runs->begin(), a.runs->end(), b.runs->begin(),
                                         b.runs->end(), [](const JobRun& x, const JobRun& y) {
                                           return fields_of(x) == fields_of(y) &&
                                                  want_the_same(x, y);
                                         }));
}

Frame::Frame(const Problem& problem, const JobRuns& runs)
    : own_windows_(problem.own_windows != Size{}) {
  JobRun all = runs.front();
  for (const JobRun& run : runs) extend(all, run);
  widest = all.shape.size;
  if (own_windows_) {
    map = problem.own_windows;
    padded = {map.width + widest.width - 1, map.height + widest.height - 1};
    return;
  }
  const Size image = problem.image;
  if (all.shape.weighted) all.fewest_pixels = 1;  // One pixel may hold most of the weight.
  const auto [left, right] =
      padding(problem, widest.width, std::min(widest.height, image.height), all.fewest_pixels);
  const auto [top, bottom] =
      padding(problem, widest.height, std::min(widest.width, image.width), all.fewest_pixels);
  origin = {-left, -top};
  Point end{image.width + right, image.height + bottom};
  if (const Rect wanted = all.wanted; wanted.width != 0) {
    origin = {std::max(origin.x, wanted.x - 1), std::max(origin.y, wanted.y - 1)};
    end = {std::min(end.x - widest.width, wanted.x + wanted.width) + widest.width,
           std::min(end.y - widest.height, wanted.y + wanted.height) + widest.height};
  }
  padded = {end.x - origin.x, end.y - origin.y};
  blank = {std::max(std::min(-origin.x, end.x - image.width), 0),
           std::max(std::min(-origin.y, end.y - image.height), 0)};
  for (const JobRun& run : runs) {
    const Size own = map_of(run.shape.size);
    map = {std::max(map.width, own.width), std::max(map.height, own.height)};
  }
}

Size Frame::map_of(Size pattern) const {
  return own_windows_ ? map : map_size(padded, pattern);
}

Size Frame::reach_of(Rect block) const {
  return {block.width + std::min(widest.width - 1, padded.width - block.x - block.width),
          block.height + std::min(widest.height - 1, padded.height - block.y - block.height)};
}

std::vector<Rect> list_blocks(Size map, Size block, bool rim) {
  const int overlap = rim ? 2 : 0;
  std::vector<Rect> blocks;
  for (int y = 0;; y += block.height - overlap) {
    for (int x = 0;; x += block.width - overlap) {
      blocks.push_back(
          {x, y, std::min(block.width, map.width - x), std::min(block.height, map.height - y)});
      if (block.width >= map.width - x) break;
    }
    if (block.height >= map.height - y) return blocks;
  }
}

std::uint32_t fixed_share(double min_cover) {
  return static_cast<std::uint32_t>(std::min(std::ldexp(min_cover, 32), double{UINT32_MAX}));
}

}  // namespace clpix::detail

// The parts of plan.hpp that the planner and the engines must work out alike.
#include <algorithm>

#include "match/plan.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {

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

Size widest_of(const std::vector<PatternShape>& patterns) {
  Size size = patterns[0].size;
  for (const PatternShape& pattern : patterns) {
    size = {std::max(size.width, pattern.size.width), std::max(size.height, pattern.size.height)};
  }
  return size;
}

Size narrowest_of(const std::vector<PatternShape>& patterns) {
  Size size = patterns[0].size;
  for (const PatternShape& pattern : patterns) {
    size = {std::min(size.width, pattern.size.width), std::min(size.height, pattern.size.height)};
  }
  return size;
}

Planes::Planes(Size valid)
    : width(valid.width),
      height(valid.height),
      pitch(round_up<cl_uint>(valid.width, 16)),
      size(pitch * round_up<cl_uint>(valid.height, 4)) {}

Chunks::Chunks(int window, int outputs)
    : rows(window > 512 ? 64 : 32),
      count(divide_up(outputs, rows)),
      bands_per_window(window > 96 ? window / rows : 0),
      bands(bands_per_window == 0 ? 0 : count + bands_per_window - 1) {}

Planes staged_planes(Size outputs, Size piece) {
  return Planes({round_up(outputs.width, 16) + piece.width - 1,
                 round_up(outputs.height, 4) + piece.height - 1});
}

std::size_t search_bytes(std::size_t budget) {
  return std::clamp(budget / 16, 16 * kib, 4 * mib);
}

}  // namespace clpix::detail

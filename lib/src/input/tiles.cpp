#include "input/tiles.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/basics.hpp"

namespace clpix::detail {

Rect widened(Rect rect, int margin, Size image) {
  const auto along = [&](std::int64_t start, int length, int whole) {
    const auto first = std::clamp<std::int64_t>(start - margin, 0, whole - 1);
    const auto end = std::clamp<std::int64_t>(start + length + margin, first + 1, whole);
    return std::pair(static_cast<int>(first), static_cast<int>(end - first));
  };
  const auto [x, width] = along(rect.x, rect.width, image.width);
  const auto [y, height] = along(rect.y, rect.height, image.height);
  return {x, y, width, height};
}

Rect bounds_of(Rect a, Rect b) {
  const Point corner{std::min(a.x, b.x), std::min(a.y, b.y)};
  return {corner.x, corner.y, std::max(a.x + a.width, b.x + b.width) - corner.x,
          std::max(a.y + a.height, b.y + b.height) - corner.y};
}

Rect common_part(Rect a, Rect b) {
  const Point corner{std::max(a.x, b.x), std::max(a.y, b.y)};
  return {corner.x, corner.y, std::max(std::min(a.x + a.width, b.x + b.width) - corner.x, 0),
          std::max(std::min(a.y + a.height, b.y + b.height) - corner.y, 0)};
}

std::vector<Tile> tiles_around(const std::vector<Rect>& parts, std::size_t most_pixels,
                               std::size_t most_members) {
  std::vector<std::size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::pair(parts[a].y, parts[a].x) < std::pair(parts[b].y, parts[b].x);
  });
  std::vector<Tile> tiles;
  for (const std::size_t i : order) {
    const Rect joined = tiles.empty() ? Rect{} : bounds_of(tiles.back().part, parts[i]);
    if (tiles.empty() || area({joined.width, joined.height}) > most_pixels ||
        tiles.back().members.size() >= most_members) {
      tiles.push_back({parts[i], {}, {i}});
      continue;
    }
    tiles.back().part = joined;
    tiles.back().members.push_back(i);
  }
  return tiles;
}

std::vector<Tile> tiles_in_grid(Size image, Size core, int halo) {
  std::vector<Tile> tiles;
  for (Rect own; own.y < image.height; own.y += own.height) {
    own.height = std::min(core.height, image.height - own.y);
    for (own.x = 0; own.x < image.width; own.x += own.width) {
      own.width = std::min(core.width, image.width - own.x);
      tiles.push_back({widened(own, halo, image), own, {}});
    }
  }
  return tiles;
}

std::vector<Tile> tiles_that_fit(Size image, int halo, int unit,
                                 const std::function<bool(Size)>& fits) {
  const auto with_halo = [&](int side, int whole) {
    return static_cast<int>(std::min<std::int64_t>(side + std::int64_t{2} * halo, whole));
  };
  Size core = image;
  while (!fits({with_halo(core.width, image.width), with_halo(core.height, image.height)})) {
    int& side = core.width > core.height ? core.width : core.height;
    if (side <= std::max(halo / 2, 2 * unit)) return {};
    side = round_up(divide_up(side, 2), unit);
  }
  return tiles_in_grid(image, core, halo);
}

std::vector<Rect> parts_of(const std::vector<Tile>& tiles) {
  std::vector<Rect> parts(tiles.size());
  std::transform(tiles.begin(), tiles.end(), parts.begin(), std::mem_fn(&Tile::part));
  return parts;
}

}  // namespace clpix::detail

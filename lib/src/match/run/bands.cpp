#include "match/run/bands.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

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

std::vector<WindowBand> list_bands(const std::vector<Rect>& parts, std::size_t most_pixels,
                                   std::size_t most_members) {
  std::vector<std::size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::pair(parts[a].y, parts[a].x) < std::pair(parts[b].y, parts[b].x);
  });
  std::vector<WindowBand> bands;
  for (const std::size_t i : order) {
    const Rect joined = bands.empty() ? Rect{} : bounds_of(bands.back().part, parts[i]);
    if (bands.empty() || area({joined.width, joined.height}) > most_pixels ||
        bands.back().members.size() >= most_members) {
      bands.push_back({parts[i], {i}});
      continue;
    }
    bands.back().part = joined;
    bands.back().members.push_back(i);
  }
  return bands;
}

TermImage part_on_device(Chain& chain, const Scene& scene, Rect part) {
  if (!is_given(scene.host_pixels)) return scene.image.part(part);
  const auto shown = [&](const ConstHostView& whole) {
    return show_to_device(chain, whole.region(part), [&] {
      return chain.scratch_image({part.width, part.height}, whole.format()).buffer();
    });
  };
  TermImage image = scene.image;
  image.pixels = shown(scene.host_pixels);
  if (is_given(scene.host_mask)) image.mask = shown(scene.host_mask);
  return image;
}

}  // namespace clpix::detail

#include "input/region.hpp"

#include <algorithm>

#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail {
namespace {

std::string describe_region(Rect region) {
  return "the region " + to_string(Size{region.width, region.height}) + " at (" +
         std::to_string(region.x) + ", " + std::to_string(region.y) + ")";
}

}  // namespace

void check_region(const std::optional<Rect>& region) {
  if (region && (region->width <= 0 || region->height <= 0))
    reject(describe_region(*region) + " is empty");
}

View cut_to(const View& view, const std::optional<Rect>& region) {
  if (!region) return view;
  const Point corner = corner_of_cut(region);
  const auto inside = [](std::int64_t start, int length, int first, int whole) {
    return static_cast<int>(
        std::max<std::int64_t>(std::min<std::int64_t>(start + length, whole) - first, 0));
  };
  const Rect part{corner.x, corner.y,
                  inside(region->x, region->width, corner.x, view.image.width()),
                  inside(region->y, region->height, corner.y, view.image.height())};
  if (part.width == 0 || part.height == 0)
    reject(describe_region(*region) + " lies outside the image, " + to_string(view.image.size()));
  return {view.image.region(part), is_given(view.mask) ? view.mask.region(part) : Surface{}};
}

Point corner_of_cut(const std::optional<Rect>& region) {
  return region ? Point{std::max(region->x, 0), std::max(region->y, 0)} : Point{};
}

}  // namespace clpix::detail

#include "clpix/format.hpp"

#include <array>

#include "clpix/view.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix {

std::string to_string(Element element) {
  constexpr std::array names{"u8", "u16", "s16", "f32", "u32"};
  const auto index = static_cast<std::size_t>(element);
  return index < names.size() ? names[index] : "unknown";
}

std::string to_string(Format format) {
  constexpr std::array layouts{"gray", "rgb", "bgr", "rgba", "bgra"};
  constexpr std::array depths{"8", "16", "16s", "32f", "32u"};
  if (!detail::is_known(format)) return "unknown";
  return std::string(layouts[static_cast<std::size_t>(layout_of(format))]) +
         depths[static_cast<std::size_t>(element_of(format))];
}

std::string to_string(Size size) {
  return std::to_string(size.width) + "x" + std::to_string(size.height);
}

std::size_t ViewShape::offset_of(Rect rect) const {
  if (rect.x < 0 || rect.y < 0 || rect.width <= 0 || rect.height <= 0 ||
      std::int64_t{rect.x} + rect.width > width() ||
      std::int64_t{rect.y} + rect.height > height()) {
    detail::reject("the region " + to_string(Size{rect.width, rect.height}) + " at (" +
                   std::to_string(rect.x) + ", " + std::to_string(rect.y) +
                   ") is empty or lies outside the " + to_string(size()) + " view");
  }
  return static_cast<std::size_t>(rect.y) * pitch() +
         static_cast<std::size_t>(rect.x) * pixel_bytes(format());
}

}  // namespace clpix

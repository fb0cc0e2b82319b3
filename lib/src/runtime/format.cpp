#include "clpix/format.hpp"

#include <array>

#include "runtime/checks.hpp"

namespace clpix {

std::string to_string(Element element) {
  constexpr std::array names{"u8", "u16", "s16", "f32", "u32", "s32", "u64", "s64", "f64"};
  const auto index = static_cast<std::size_t>(element);
  return index < names.size() ? names[index] : "unknown";
}

std::string to_string(Format format) {
  constexpr std::array layouts{"gray", "rgb", "bgr", "rgba", "bgra", "gray_alpha"};
  constexpr std::array depths{"8", "16", "16s", "32f", "32u", "32s", "64u", "64s", "64f"};
  if (!detail::is_known(format)) return "unknown";
  return std::string(layouts[static_cast<std::size_t>(layout_of(format))]) +
         depths[static_cast<std::size_t>(element_of(format))];
}

std::string to_string(Size size) {
  return std::to_string(size.width) + "x" + std::to_string(size.height);
}

}  // namespace clpix

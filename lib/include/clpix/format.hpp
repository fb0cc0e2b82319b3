// Pixel formats and geometry.
#pragma once

#include <cstddef>
#include <string>

#include "clpix/base.h"

namespace clpix {

/// The type of one sample. Devices work on the first four. The others are wide: pixels may have
/// them on the host, and the library converts those. On the device, u32 holds LBP codes and counts.
enum class Element { u8, u16, s16, f32, u32, s32, u64, s64, f64 };

/// The channels of a pixel, in memory order. Only a template may be gray_alpha.
enum class Layout { gray, rgb, bgr, rgba, bgra, gray_alpha };

// clang-format off
/// An element type and a layout: 8 * element + layout. make_format() gives those that have no name.
enum class Format {
  gray8   = 0,  rgb8,   bgr8,   rgba8,   bgra8,
  gray16  = 8,  rgb16,  bgr16,  rgba16,  bgra16,
  gray16s = 16, rgb16s, bgr16s, rgba16s, bgra16s,
  gray32f = 24, rgb32f, bgr32f, rgba32f, bgra32f,
  gray32u = 32, gray32s = 40, gray64f = 64,
};
// clang-format on

constexpr Format make_format(Element element, Layout layout = Layout::gray) {
  return static_cast<Format>(8 * static_cast<int>(element) + static_cast<int>(layout));
}
constexpr Element element_of(Format format) {
  return static_cast<Element>(static_cast<int>(format) / 8);
}
constexpr Layout layout_of(Format format) {
  return static_cast<Layout>(static_cast<int>(format) % 8);
}
constexpr int channels_of(Format format) {
  const Layout layout = layout_of(format);
  if (layout == Layout::gray) return 1;
  if (layout == Layout::gray_alpha) return 2;
  return layout == Layout::rgb || layout == Layout::bgr ? 3 : 4;
}
constexpr std::size_t element_bytes(Element element) {
  if (element == Element::u8) return 1;
  if (element >= Element::u64) return 8;
  return element == Element::u16 || element == Element::s16 ? 2 : 4;
}
constexpr bool is_wide(Element element) {
  return element > Element::f32;
}
constexpr std::size_t pixel_bytes(Format format) {
  return element_bytes(element_of(format)) * static_cast<std::size_t>(channels_of(format));
}

struct Point {
  int x = 0;
  int y = 0;
};

struct Size {
  int width = 0;
  int height = 0;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

constexpr bool operator==(Point a, Point b) {
  return a.x == b.x && a.y == b.y;
}
constexpr bool operator!=(Point a, Point b) {
  return !(a == b);
}
constexpr bool operator==(Size a, Size b) {
  return a.width == b.width && a.height == b.height;
}
constexpr bool operator!=(Size a, Size b) {
  return !(a == b);
}

CLPIX_API std::string to_string(Element element);  ///< "u8"
CLPIX_API std::string to_string(Format format);    ///< "bgr8"
CLPIX_API std::string to_string(Size size);        ///< "1920x1080"

}  // namespace clpix

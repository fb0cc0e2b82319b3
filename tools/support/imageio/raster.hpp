// Pixels in host memory.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "clpix/view.hpp"

namespace clpix::tools {

/// Rows without gaps, channels in RGB order. Pixels start undefined and cost no memory until
/// written.
class Raster {
 public:
  Raster() = default;
  Raster(Size size, Element element, int channels);
  Raster(Size size, Format format) : Raster(size, element_of(format), channels_of(format)) {}

  bool empty() const { return data_ == nullptr; }
  Size size() const { return size_; }
  int width() const { return size_.width; }
  int height() const { return size_.height; }
  Element element() const { return element_; }
  int channels() const { return channels_; }

  /// Two channels are gray and alpha. An empty raster gives an empty view.
  Format format() const;
  HostView view() const { return empty() ? HostView() : HostView(data(), size_, format()); }

  std::size_t pixel_count() const { return static_cast<std::size_t>(width()) * height(); }
  std::size_t sample_count() const { return pixel_count() * channels_; }
  std::size_t pixel_bytes() const { return element_bytes(element_) * channels_; }
  std::size_t row_samples() const { return static_cast<std::size_t>(width()) * channels_; }
  std::size_t row_bytes() const { return pixel_bytes() * width(); }
  std::size_t byte_count() const { return row_bytes() * height(); }

  template <class T = std::uint8_t>
  T* data() const {
    return static_cast<T*>(data_.get());
  }
  template <class T = std::uint8_t>
  T* row(std::size_t y) const {
    return data<T>() + y * (row_bytes() / sizeof(T));
  }

  /// Drops all but the first `count` channels, in place.
  void keep_channels(int count);

 private:
  struct Free {
    void operator()(void* data) const;
  };

  Size size_;
  Element element_ = Element::u8;
  int channels_ = 1;
  std::unique_ptr<void, Free> data_;
};

/// What a file can say about its pixels.
struct Marks {
  /// The file has an alpha channel. Otherwise a fourth channel is data like the others.
  bool has_alpha = false;
  std::optional<double> nodata;
};

/// Calls `function` with a value of the C++ type that `element` stands for.
template <class Function>
void with_type(Element element, Function&& function) {
  switch (element) {
    case Element::u8: return function(std::uint8_t{});
    case Element::u16: return function(std::uint16_t{});
    case Element::s16: return function(std::int16_t{});
    case Element::f32: return function(float{});
    case Element::u32: return function(std::uint32_t{});
    case Element::s32: return function(std::int32_t{});
    case Element::u64: return function(std::uint64_t{});
    case Element::s64: return function(std::int64_t{});
    case Element::f64: return function(double{});
  }
}

inline bool is_float(Element element) {
  return element == Element::f32 || element == Element::f64;
}
inline bool is_signed(Element element) {
  return element == Element::s16 || element == Element::s32 || element == Element::s64;
}
/// That of the results that the library makes from such pixels.
inline Element result_element(Element element) {
  return is_wide(element) ? Element::f32 : element;
}

/// Programs print the largest float with only a few digits, so that the text names another.
inline bool is_float_limit(double value) {
  return std::abs(std::abs(value) / std::numeric_limits<float>::max() - 1) < 1e-5 ||
         std::abs(value) > 0.999 * std::numeric_limits<double>::max();
}

/// Nothing if an integer type has no such value.
template <class T>
std::optional<T> as_sample(double value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (value != std::floor(value) || value < static_cast<double>(Limits::min()) ||
        value >= std::ldexp(1.0, Limits::digits)) {
      return {};
    }
  } else if (std::is_same_v<T, float> && std::isfinite(value) && is_float_limit(value)) {
    return value < 0 ? -std::numeric_limits<T>::max() : std::numeric_limits<T>::max();
  }
  return static_cast<T>(value);
}

/// The shortest text that gives the value back.
std::string exact_text(double value);

/// "16-bit", "floating-point": how a message names an element type.
std::string depth_name(Element element);

/// A gray8 mask: 255 where any of `count` channels, from `first` on, is not zero.
Raster nonzero_mask(const Raster& raster, int first, int count);

/// A gray8 mask: 255 where any of the first `count` channels is not `value`, which may be NaN.
Raster differing_pixels(const Raster& raster, int count, double value);

/// A copy of a part that lies inside. An empty raster gives an empty one.
Raster cropped(const Raster& raster, Rect part);
inline Raster copy_of(const Raster& raster) {
  return cropped(raster, {0, 0, raster.width(), raster.height()});
}
Raster channel_of(const Raster& raster, int channel);

}  // namespace clpix::tools

#include "reference/pointwise.hpp"

#include <algorithm>
#include <cmath>

namespace clpix::reference {
namespace {

template <class T>
T gray_of(T red, T green, T blue) {
  const std::int64_t sum =
      std::int64_t{9798} * red + std::int64_t{19235} * green + std::int64_t{3735} * blue + 16384;
  return static_cast<T>(sum >> 15);
}

float gray_of(float red, float green, float blue) {
  return (0.299F * red + 0.587F * green) + 0.114F * blue;
}

/// `addend(position, channel)` gives the second operand.
template <class Addend>
Pixels add_each(const ConstHostView& a, const Addend& addend) {
  const Limits limits = limits_of(a.format());
  Pixels sum{a.size(), a.format()};
  for (int y = 0; y < a.height(); ++y) {
    for (int x = 0; x < a.width(); ++x) {
      for (int c = 0; c < channels_of(a.format()); ++c) {
        const double left = sample(a, {x, y}, c);
        const double right = addend(Point{x, y}, c);
        set_sample(sum, {x, y}, c,
                   is_float(a.format())
                       ? static_cast<float>(left) + static_cast<float>(right)
                       : std::clamp(left + std::nearbyint(right), limits.low, limits.high));
      }
    }
  }
  return sum;
}

}  // namespace

Pixels grayscale(const ConstHostView& source) {
  const Layout layout = layout_of(source.format());
  const int red = layout == Layout::rgb || layout == Layout::rgba ? 0 : 2;
  Pixels gray{source.size(), make_format(element_of(source.format()))};
  with_sample_type(source.format(), [&](auto type) {
    using T = decltype(type);
    for (int y = 0; y < source.height(); ++y) {
      const T* pixel = row<T>(source, y);
      for (int x = 0; x < source.width(); ++x, pixel += channels_of(source.format())) {
        row<T>(gray, y)[x] = gray_of(pixel[red], pixel[1], pixel[2 - red]);
      }
    }
  });
  return gray;
}

Pixels add(const ConstHostView& a, const ConstHostView& b) {
  return add_each(a, [&](Point at, int channel) { return sample(b, at, channel); });
}

Pixels add(const ConstHostView& a, const Scalar& b) {
  return add_each(a, [&](Point, int channel) { return b[channel]; });
}

MinMax minmax(const ConstHostView& image, const ConstHostView& mask) {
  MinMax result;
  with_sample_type(image.format(), [&](auto type) {
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) {
        const double value = row<decltype(type)>(image, y)[x];
        if (std::isnan(value)) continue;
        if (mask.data() != nullptr && row<std::uint8_t>(mask, y)[x] == 0) continue;
        if (!result.found || value < result.min) {
          result.min = value;
          result.min_at = {x, y};
        }
        if (!result.found || value > result.max) {
          result.max = value;
          result.max_at = {x, y};
        }
        result.found = true;
      }
    }
  });
  return result;
}

std::string describe(const MinMax& result) {
  return std::string(result.found ? "" : "nothing found, ") + "min " + describe(result.min + 0.0) +
         " at " + describe(result.min_at) + ", max " + describe(result.max + 0.0) + " at " +
         describe(result.max_at);
}

}  // namespace clpix::reference

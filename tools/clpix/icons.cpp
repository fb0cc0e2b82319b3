#include "icons.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace clpix::tools {
namespace {

/// Opacities this close to none, or to the most, pass for that.
constexpr int opacity_slack = 5;

/// The steps from each pixel to the nearest that is not clear.
std::vector<int> steps_to_shape(const Raster& opacity) {
  const std::size_t width = opacity.width();
  std::vector<int> steps(opacity.pixel_count());
  std::transform(opacity.data(), opacity.data() + steps.size(), steps.begin(), [&](int value) {
    return value > opacity_slack ? 0 : opacity.width() + opacity.height();
  });
  for (int sweep = 0; sweep < 2; ++sweep) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (i % width != 0) steps[i] = std::min(steps[i], steps[i - 1] + 1);
      if (i >= width) steps[i] = std::min(steps[i], steps[i - width] + 1);
    }
    std::reverse(steps.begin(), steps.end());
  }
  return steps;
}

template <class T>
double distance_between(const T* pixel, const PixelValue& colour, int channels) {
  double squares = 0;
  for (int c = 0; c < channels; ++c) squares += (pixel[c] - colour[c]) * (pixel[c] - colour[c]);
  return std::sqrt(squares / channels);
}

/// Of a distance between samples, and for integers scaled to fill the type.
template <class T>
T cube_root(double distance) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    const double share = distance / (1.0 * Limits::max() - Limits::min());
    return static_cast<T>(std::llround(std::cbrt(share) * Limits::max()));
  }
  return static_cast<T>(std::cbrt(distance));
}

}  // namespace

Raster opaque_pixels(const Raster& opacity) {
  Raster mask = copy_of(opacity);
  std::array<std::size_t, 256> counts{};
  std::for_each_n(mask.data(), mask.pixel_count(), [&](std::uint8_t value) { ++counts[value]; });
  int most = 255;
  while (most > 1 && counts[most] == 0) --most;
  const auto at_least = [&](int level) {
    return std::accumulate(counts.begin() + level, counts.end(), std::size_t{0});
  };
  // Thin strokes have too few opaque pixels to go by, so the next most opaque count too.
  int least = std::max(most - opacity_slack, 1);
  while (4 * at_least(least) < at_least((most + 1) / 2)) --least;
  std::for_each_n(mask.data(), mask.pixel_count(),
                  [least](std::uint8_t& value) { value = value >= least ? 255 : 0; });
  return mask;
}

std::optional<PixelValue> one_colour(const Raster& pixels, const Raster& mask, double tolerance) {
  PixelValue low, high;
  low.fill(std::numeric_limits<double>::infinity());
  high.fill(-std::numeric_limits<double>::infinity());
  bool alike = true;
  with_type(pixels.element(), [&, channels = pixels.channels()](auto type) {
    for (std::size_t i = 0; i < pixels.pixel_count() && alike; ++i) {
      for (int c = 0; c < channels && (mask.empty() || mask.data()[i] != 0); ++c) {
        const double value = pixels.data<decltype(type)>()[i * channels + c];
        low[c] = std::min(low[c], value);
        high[c] = std::max(high[c], value);
        alike = alike && std::isfinite(value) && high[c] - low[c] <= tolerance;
      }
    }
  });
  if (!alike) return std::nullopt;
  PixelValue colour{};
  for (int c = 0; c < pixels.channels(); ++c) {
    colour[c] = (low[c] + high[c]) / 2;
    if (pixels.element() != Element::f32) colour[c] = std::floor(colour[c]);
  }
  return colour;
}

Silhouette silhouette_of(const Picture& icon, const PixelValue& colour) {
  Silhouette shape{Raster(icon.size(), icon.element(), 1), Raster(icon.size(), Format::gray8)};
  const std::vector<int> steps = steps_to_shape(icon.opacity);
  // Further out, a wide clear margin is likely to show the icon's neighbours.
  const int reach = std::max(4, std::min(icon.width(), icon.height()) / 6);
  with_type(icon.element(), [&](auto type) {
    using T = decltype(type);
    // Faint edges are stored with coarse colours.
    constexpr double same_colour =
        (std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1) / 8.0;
    for (std::size_t i = 0; i < icon.pixel_count(); ++i) {
      shape.transparency.data<T>()[i] = cube_root<std::uint8_t>(255 - icon.opacity.data()[i]);
      const double apart =
          distance_between(icon.data<T>() + i * icon.channels(), colour, icon.channels());
      const bool counts = steps[i] == 0 ? apart <= same_colour : steps[i] <= reach;
      shape.mask.data()[i] = counts ? 255 : 0;
    }
  });
  // Where a shadow is all that surrounds the shape, it has to stand for the background.
  if (one_colour(shape.transparency, shape.mask, opacity_slack)) shape.mask = {};
  return shape;
}

Raster distance_from(const Raster& pixels, const PixelValue& colour) {
  Raster distance(pixels.size(), pixels.element(), 1);
  std::array<std::uint8_t, 256> roots{};
  for (std::size_t i = 0; i < roots.size(); ++i) roots[i] = cube_root<std::uint8_t>(i);
  with_type(pixels.element(), [&, channels = pixels.channels()](auto type) {
    using T = decltype(type);
    const T* pixel = pixels.data<T>();
    std::generate_n(distance.data<T>(), distance.pixel_count(), [&]() -> T {
      const double apart = distance_between(pixel, colour, channels);
      pixel += channels;
      if constexpr (sizeof(T) == 1) return roots[static_cast<std::size_t>(std::ceil(apart - 0.5))];
      return cube_root<T>(apart);
    });
  });
  return distance;
}

}  // namespace clpix::tools

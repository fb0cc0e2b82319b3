#include "reference/noise.hpp"

#include <cmath>
#include <type_traits>

namespace clpix::reference {
namespace {

template <class T>
void fill_with_noise(const HostView& view, Random random, Limits limits) {
  const int samples = view.width() * channels_of(view.format());
  for (int y = 0; y < view.height(); ++y) {
    T* out = row<T>(view, y);
    if constexpr (std::is_floating_point_v<T>) {
      for (int i = 0; i < samples; ++i) {
        out[i] = static_cast<T>(limits.low + (limits.high - limits.low) * random.unit());
      }
    } else {
      const auto low = static_cast<std::int64_t>(limits.low);
      const auto count = static_cast<std::uint64_t>(limits.high - limits.low) + 1;
      for (int i = 0; i < samples; ++i) {
        out[i] =
            static_cast<T>(low + static_cast<std::int64_t>((random.next() >> 32) * count >> 32));
      }
    }
  }
}

}  // namespace

Pixels noise(Size size, Format format, std::uint64_t seed, Limits limits) {
  Pixels result{size, format};
  with_sample_type(
      format, [&](auto type) { fill_with_noise<decltype(type)>(result, Random{seed}, limits); });
  return result;
}

Pixels noise(Size size, Format format, std::uint64_t seed) {
  return noise(size, format, seed, limits_of(format));
}

Pixels random_mask(Size size, std::uint64_t seed) {
  Random random{seed};
  Pixels mask{size, Format::gray8};
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      if (random.one_in(2)) set_pixel(mask, {x, y}, random.between(1, UINT8_MAX));
    }
  }
  set_pixel(mask, random.point_in(size), 1);
  return mask;
}

Pixels random_weights(Size size, std::uint64_t seed, double largest) {
  Random random{seed};
  Pixels weights{size, Format::gray32f};
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      if (!random.one_in(5)) set_pixel(weights, {x, y}, largest * random.unit());
    }
  }
  set_pixel(weights, random.point_in(size), largest);
  return weights;
}

Pixels smooth_scene(Size size, Format format, double origin_x, double origin_y) {
  constexpr int wave_count = 12;
  struct Wave {
    double x_rate, y_rate, phase;
  };
  Random random{wave_count};
  std::vector<Wave> waves;
  for (int i = 0; i < wave_count; ++i) {
    const double angle = 3.14159 * (i + random.unit()) / wave_count;
    const double rate = 0.15 + 0.3 * random.unit();  // Wavelengths of 14 to 42 pixels.
    waves.push_back({rate * std::cos(angle), rate * std::sin(angle), 6 * random.unit()});
  }

  const Limits limits = limits_of(format);
  Pixels scene{size, format};
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      double sum = 0;
      for (const Wave& wave : waves) {
        sum += std::sin(wave.x_rate * (x + origin_x) + wave.y_rate * (y + origin_y) + wave.phase);
      }
      const double value = limits.low + (limits.high - limits.low) * (1 + sum / wave_count) / 2;
      set_pixel(scene, {x, y}, is_float(format) ? value : std::round(value));
    }
  }
  return scene;
}

std::vector<Point> sample_positions(Size size, std::size_t count, std::uint64_t seed) {
  std::vector<Point> positions;
  if (area(size) <= count) {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) positions.push_back({x, y});
    }
    return positions;
  }
  const int right = size.width - 1;
  const int bottom = size.height - 1;
  positions = {{0, 0}, {right, 0}, {0, bottom}, {right, bottom}};
  Random random{seed};
  while (positions.size() < count) positions.push_back(random.point_in(size));
  return positions;
}

}  // namespace clpix::reference

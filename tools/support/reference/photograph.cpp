#include "reference/photograph.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "reference/noise.hpp"

namespace clpix::reference {
namespace {

constexpr int octaves = 11;

/// Bell-shaped, with a deviation of 1.
float deviate(Random& random) {
  const std::uint64_t bits = random.next();
  const std::uint64_t sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff);
  return static_cast<float>(static_cast<int>(sum) - 0x18000) / 0x8000;
}

/// Each octave is noise on the one before, enlarged. The deviation is about 2.2.
std::vector<float> fractal(Size size, Random& random) {
  std::vector<float> coarse;
  std::size_t coarse_width = 0;
  for (int octave = octaves - 1; octave >= 0; --octave) {
    const std::size_t width = (size.width >> octave) + 3, height = (size.height >> octave) + 3;
    // Enlarging smooths all octaves but the finest.
    const float strength = octave == 0 ? 0.65F : 1;
    std::vector<float> fine(width * height);
    for (float& value : fine) value = strength * deviate(random);
    for (std::size_t y = 0; y < height && !coarse.empty(); ++y) {
      const float* const near = &coarse[(y + 1) / 2 * coarse_width];
      const float* const far = y % 2 == 0 ? near + coarse_width : near - coarse_width;
      for (std::size_t x = 0; x < width; ++x) {
        const std::size_t own = (x + 1) / 2, other = x % 2 == 0 ? own + 1 : own - 1;
        fine[y * width + x] += (9 * near[own] + 3 * (near[other] + far[own]) + far[other]) / 16;
      }
    }
    coarse = std::move(fine);
    coarse_width = width;
  }
  return coarse;
}

Limits range_of(Format format) {
  return is_float(format) ? Limits{0, 1} : limits_of(format);
}

template <class T>
T as_sample(double value, Limits range) {
  if constexpr (std::is_floating_point_v<T>) return static_cast<T>(value);
  return static_cast<T>(std::floor(std::clamp(value, range.low, range.high) + 0.5));
}

}  // namespace

Pixels photograph(Size size, Format format, std::uint64_t seed) {
  Random random{seed};
  const std::vector<float> shared = fractal(size, random);
  const std::size_t channels = channels_of(format), pitch = size.width + 3;
  const Limits range = range_of(format);
  Pixels picture{size, format};
  for (std::size_t c = 0; c < channels; ++c) {
    const std::vector<float> own = channels > 1 ? fractal(size, random) : std::vector<float>{};
    with_sample_type(format, [&](auto type) {
      for (int y = 0; y < size.height; ++y) {
        auto* const out = row<decltype(type)>(picture, y);
        for (std::size_t x = 0; x < static_cast<std::size_t>(size.width); ++x) {
          const double value = shared[y * pitch + x] + (own.empty() ? 0 : 0.3 * own[y * pitch + x]);
          out[x * channels + c] = as_sample<decltype(type)>(
              range.low + (range.high - range.low) * (0.5 + value / 14), range);
        }
      }
    });
  }
  return picture;
}

Pixels with_noise(const ConstHostView& picture, double levels, std::uint64_t seed) {
  Random random{seed};
  const Limits range = range_of(picture.format());
  const double deviation = (range.high - range.low) * levels / 255;
  Pixels noisy = copy_of(picture);
  with_sample_type(picture.format(), [&](auto type) {
    for (int y = 0; y < noisy.height(); ++y) {
      auto* const samples = row<decltype(type)>(noisy, y);
      for (std::size_t i = 0; i < noisy.row_bytes() / sizeof type; ++i)
        samples[i] = as_sample<decltype(type)>(samples[i] + deviation * deviate(random), range);
    }
  });
  return noisy;
}

}  // namespace clpix::reference

#include "locate/content.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// A list of points runs along strips of this many rows.
constexpr int listed_rows = 5;

struct Pixel {
  int x, y;
  float contrast, steepness;
  float weight;
};

std::vector<Pixel> list_pixels(const HostLevel& level, const Content& content) {
  std::vector<Pixel> pixels;
  pixels.reserve(content.pixels);
  for_each_pixel(level, [&](int x, int y) {
    Pixel pixel{x, y, 0, 0, 1};
    for (int c = 0; c < level.shape.channels; ++c) {
      const float* at = level.at(x, y, c);
      const float value = *at - content.means.at(c);
      const float across = gradient(at, 1), down = gradient(at, level.shape.pitch);
      pixel.contrast += value * value;
      pixel.steepness += across * across + down * down;
    }
    pixels.push_back(pixel);
  });
  return pixels;
}

/// One draw for each unit of the chances' running sum, which spreads them over the rows.
std::vector<Pixel> draw(const std::vector<Pixel>& pixels, std::size_t count) {
  double contrast = 1e-30, steepness = 1e-30;
  for (const Pixel& pixel : pixels) {
    contrast += pixel.contrast;
    steepness += pixel.steepness;
  }
  const double share = static_cast<double>(count) / 4;
  const double of_all = 2 * share / static_cast<double>(pixels.size());
  std::minstd_rand random;  // NOLINT(cert-msc*): every Locator must choose the same points.
  const auto fraction = [&] { return static_cast<double>(random()) / std::minstd_rand::modulus; };
  std::vector<Pixel> chosen;
  double sum = 0, next = fraction();
  for (Pixel pixel : pixels) {
    const double chance =
        of_all + share * (pixel.contrast / contrast + pixel.steepness / steepness);
    if (chance < 1) {
      int draws = 0;
      for (sum += chance; next < sum; next = std::floor(next) + 1 + fraction()) ++draws;
      pixel.weight = static_cast<float>(draws / chance);
    }
    if (pixel.weight > 0) chosen.push_back(pixel);
  }
  return chosen;
}

}  // namespace

float gradient(const float* at, std::ptrdiff_t step) {
  const float across = at[step] - at[-step];
  for (const float value : {across * 2 / 3 - (at[2 * step] - at[-2 * step]) / 12, across / 2,
                            at[step] - *at, *at - at[-step]}) {
    if (!std::isnan(value)) return value;
  }
  return 0;
}

Content measure_content(const HostLevel& level) {
  Content content;
  double farthest = 1;
  for_each_pixel(level, [&](int x, int y) {
    ++content.pixels;
    const double u = x - level.centre.x, v = y - level.centre.y;
    farthest = std::max(farthest, u * u + v * v);
  });
  content.radius = std::sqrt(farthest);
  if (content.pixels == 0) return content;
  const auto count = static_cast<double>(content.pixels);
  double changes = 0, pairs = 0;
  for (int c = 0; c < level.shape.channels; ++c) {
    double sum = 0;
    float least = HUGE_VALF, most = -HUGE_VALF;
    for_each_pixel(level, [&](int x, int y) {
      const float value = *level.at(x, y, c);
      sum += value;
      least = std::min(least, value);
      most = std::max(most, value);
    });
    content.range = std::max<double>(content.range, most - least);
    const double mean = sum / count;
    content.means.at(c) = static_cast<float>(mean);
    for_each_pixel(level, [&](int x, int y) {
      const float* at = level.at(x, y, c);
      content.energy += (*at - mean) * (*at - mean);
      for (const double change : {at[1] - *at, at[level.shape.pitch] - *at}) {
        if (std::isnan(change)) continue;
        changes += change * change;
        pairs += 1.0 / level.shape.channels;
      }
    });
  }
  const bool is_known = pairs > 0 && content.energy > 0;
  content.roughness = is_known ? changes / pairs / (2 * content.energy / count) : 1;
  return content;
}

// A quarter of a blank ground's pixels are taken to show its noise, which is rarely six times as
// strong. An edge is stronger than that, and has 15% of the strongest ones' gradient. One with 60%
// is an edge whatever the noise, as in a texture that has no blank.
Edges::Edges(const HostLevel& level) : level_(level) {
  std::minstd_rand random;  // NOLINT(cert-msc*): every Locator must find the same edges.
  std::vector<float> sample;
  for (int i = 0; i < 4096; ++i) {
    const int x = static_cast<int>(random() % level.shape.width);
    const float value = strength(x, static_cast<int>(random() % level.shape.height));
    if (!std::isnan(value)) sample.push_back(value);
  }
  if (sample.empty()) return;
  std::sort(sample.begin(), sample.end());
  const float noise = sample[sample.size() / 4], strong = sample[sample.size() * 99 / 100];
  least_strength_ = std::clamp(6 * 6 * noise, 0.15F * 0.15F * strong, 0.6F * 0.6F * strong);
}

float Edges::strength(int x, int y) const {
  const LevelShape& shape = level_.shape;
  const std::ptrdiff_t left = x > 0 ? -1 : 0, right = x + 1 < shape.width ? 1 : 0;
  const std::ptrdiff_t up = y > 0 ? -shape.pitch : 0, down = y + 1 < shape.height ? shape.pitch : 0;
  float sum = 0;
  for (int c = 0; c < shape.channels; ++c) {
    const float* at = level_.at(x, y, c);
    const auto column = [&](std::ptrdiff_t i) { return at[i + up] + 2 * at[i] + at[i + down]; };
    const auto row = [&](std::ptrdiff_t i) { return at[i + left] + 2 * at[i] + at[i + right]; };
    const float across = column(right) - column(left), along = row(down) - row(up);
    sum += across * across + along * along;
  }
  return sum;
}

bool Edges::is_at(int x, int y) const {
  return !std::isnan(*level_.at(x, y)) && !(strength(x, y) <= least_strength_);
}

HostLevel without_rim(const HostLevel& level) {
  HostLevel inner = level;
  for_each_pixel(level, [&](int x, int y) {
    float around = 0;
    for (int i = 0; i < 9; ++i) around += *level.at(x + i % 3 - 1, y + i / 3 - 1);
    for (int c = 0; std::isnan(around) && c < level.shape.channels; ++c) {
      inner.floats[level.index(x, y, c)] = NAN;
    }
  });
  return inner;
}

std::vector<float> choose_points(const HostLevel& level, const Content& content, std::size_t most) {
  std::vector<Pixel> pixels = list_pixels(level, content);
  if (pixels.size() > most) pixels = draw(pixels, most);
  // Neighbours in the list then meet few rows of the image, at any angle.
  std::stable_sort(pixels.begin(), pixels.end(), [](const Pixel& a, const Pixel& b) {
    return std::pair(a.y / listed_rows, a.x) < std::pair(b.y / listed_rows, b.x);
  });
  Pixel padding = pixels.back();
  padding.weight = 0;
  const std::size_t count = round_up<std::size_t>(pixels.size(), LEVEL_MARGIN);
  pixels.resize(count, padding);

  std::vector<float> planes(count * 3 * (1 + level.shape.channels));
  for (std::size_t i = 0; i < count; ++i) {
    const Pixel& pixel = pixels[i];
    const auto plane = [&](int index) -> float& { return planes[index * count + i]; };
    plane(POINT_X) = static_cast<float>(pixel.x - level.centre.x);
    plane(POINT_Y) = static_cast<float>(pixel.y - level.centre.y);
    plane(POINT_WEIGHT) = pixel.weight;
    for (int c = 0; c < level.shape.channels; ++c) {
      const float* at = level.at(pixel.x, pixel.y, c);
      plane(POINT_VALUE + 3 * c) = *at - content.means.at(c);
      plane(POINT_GRADIENT_X + 3 * c) = gradient(at, 1);
      plane(POINT_GRADIENT_Y + 3 * c) = gradient(at, level.shape.pitch);
    }
  }
  return planes;
}

}  // namespace clpix::detail

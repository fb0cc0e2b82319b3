#include "reference/locate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "reference/noise.hpp"

namespace clpix::reference {
namespace {

constexpr double pi = 3.14159265358979323846;

/// NaN where the pixel does not count.
double counted(const MaskedHostImage& image, Point at, int channel) {
  if (at.x < 0 || at.y < 0 || at.x >= image.image.width() || at.y >= image.image.height())
    return NAN;
  if (image.mask.data() != nullptr && sample(image.mask, at) == 0) return NAN;
  for (int c = 0; c < channels_of(image.image.format()); ++c) {
    if (!std::isfinite(sample(image.image, at, c))) return NAN;
  }
  return sample(image.image, at, channel);
}

Point nearest_to(Position at) {
  return {static_cast<int>(std::floor(at.x + 0.5)), static_cast<int>(std::floor(at.y + 0.5))};
}

using Six = std::array<double, 6>;

/// The natural cubic spline through six values, `offset` beyond the third. Its second derivatives
/// come from relaxing their equations.
double natural_spline(const Six& values, double offset) {
  Six bends{};
  for (int round = 0; round < 20; ++round) {
    for (int i = 1; i < 5; ++i) {
      bends[i] =
          (6 * (values[i - 1] - 2 * values[i] + values[i + 1]) - bends[i - 1] - bends[i + 1]) / 4;
    }
  }
  const double rest = 1 - offset;
  return rest * values[2] + offset * values[3] +
         ((rest * rest - 1) * rest * bends[2] + (offset * offset - 1) * offset * bends[3]) / 6;
}

/// As docs/locating.md defines it.
double interpolated(const MaskedHostImage& image, Position at, int channel) {
  const Point corner{static_cast<int>(std::floor(at.x)), static_cast<int>(std::floor(at.y))};
  const Position offset{at.x - corner.x, at.y - corner.y};
  Six rows{};
  for (int y = 0; y < 6; ++y) {
    Six row{};
    for (int x = 0; x < 6; ++x)
      row[x] = counted(image, {corner.x + x - 2, corner.y + y - 2}, channel);
    rows[y] = natural_spline(row, offset.x);
  }
  if (const double value = natural_spline(rows, offset.y); !std::isnan(value)) return value;
  const double nearest = counted(image, nearest_to(at), channel);
  if (std::isnan(nearest)) return nearest;
  double sum = 0;
  for (int i = 0; i < 4; ++i) {
    const double value = counted(image, {corner.x + i % 2, corner.y + i / 2}, channel);
    sum += (std::isnan(value) ? nearest : value) * (i % 2 == 0 ? 1 - offset.x : offset.x) *
           (i < 2 ? 1 - offset.y : offset.y);
  }
  return sum;
}

/// Lanczos's, for the six pixels from two before `at` on.
Six sinc_weights(double at) {
  Six weights{};
  double total = 0;
  for (int i = 0; i < 6; ++i) {
    const double x = pi * (at - std::floor(at) + 2 - i);
    weights[i] = x == 0 ? 1 : 3 * std::sin(x) * std::sin(x / 3) / (x * x);
    total += weights[i];
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

double fitted(double value, Format format) {
  const Limits limits = limits_of(format);
  return is_float(format) ? value : std::clamp(std::round(value), limits.low, limits.high);
}

void draw_pixel(const ConstHostView& pattern, Position from, const HostView& picture, Point to) {
  const Six across = sinc_weights(from.x), down = sinc_weights(from.y);
  const Point corner{static_cast<int>(std::floor(from.x)) - 2,
                     static_cast<int>(std::floor(from.y)) - 2};
  const int channels = channels_of(pattern.format());
  for (int c = 0; c < channels; ++c) {
    const double value = with_sample_type(pattern.format(), [&](auto type) {
      double sum = 0;
      for (int y = 0; y < 6; ++y) {
        const auto* samples =
            row<decltype(type)>(pattern, std::clamp(corner.y + y, 0, pattern.height() - 1));
        for (int x = 0; x < 6; ++x) {
          sum += across[x] * down[y] *
                 samples[std::clamp(corner.x + x, 0, pattern.width() - 1) * channels + c];
        }
      }
      return sum;
    });
    set_sample(picture, to, c, fitted(value, picture.format()));
  }
}

/// Adds a smooth surface through random heights that lie `cell` pixels apart.
void add_octave(std::vector<float>& sums, Size size, int cell, Random& random) {
  const std::size_t across = size.width / cell + 2;
  std::vector<float> heights(across * (size.height / cell + 2)), ease(cell);
  for (float& height : heights)
    height = static_cast<float>((random.unit() - 0.5) * std::sqrt(cell));
  for (int i = 0; i < cell; ++i) ease[i] = static_cast<float>(1 - std::cos(pi * i / cell)) / 2;
  float* sum = sums.data();
  for (int y = 0; y < size.height; ++y) {
    const float* above = &heights[y / cell * across];
    const auto between = [&](std::size_t i) {
      return above[i] + (above[i + across] - above[i]) * ease[y % cell];
    };
    for (int x = 0; x < size.width; x += cell) {
      const float left = between(x / cell), right = between(x / cell + 1);
      for (int i = 0; i < std::min(cell, size.width - x); ++i)
        *sum++ += left + (right - left) * ease[i];
    }
  }
}

}  // namespace

Position posed(const Pose& pose, double u, double v) {
  const double cosine = std::cos(pose.angle * pi / 180), sine = std::sin(pose.angle * pi / 180);
  return {pose.x + pose.scale * (cosine * u + sine * v),
          pose.y + pose.scale * (cosine * v - sine * u)};
}

Pose scored(Pose pose, const MaskedHostImage& image, const MaskedHostImage& pattern) {
  const Size size = pattern.image.size();
  double of_template = 0, of_image = 0, of_both = 0;
  for (int c = 0; c < channels_of(image.image.format()); ++c) {
    std::vector<std::pair<double, double>> pairs;
    double selected = 0, template_sum = 0, image_sum = 0;
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const double t = counted(pattern, {x, y}, c);
        if (std::isnan(t)) continue;
        ++selected;
        const double g = interpolated(
            image, posed(pose, x - (size.width - 1) / 2.0, y - (size.height - 1) / 2.0), c);
        if (std::isnan(g)) continue;
        pairs.emplace_back(t, g);
        template_sum += t;
        image_sum += g;
      }
    }
    const auto count = static_cast<double>(pairs.size());
    for (auto [t, g] : pairs) {
      t -= template_sum / count;
      g -= image_sum / count;
      of_template += t * t;
      of_image += g * g;
      of_both += t * g;
    }
    pose.cover = static_cast<float>(count / selected);
  }
  pose.score = static_cast<float>(of_both / std::sqrt(of_template * of_image));
  return pose;
}

void place_part(const MaskedHostImage& pattern, const Pose& pose, const HostView& picture) {
  const Size size = pattern.image.size();
  const int reach = static_cast<int>(std::hypot(size.width, size.height) * pose.scale / 2) + 3;
  const Point centre = nearest_to({pose.x, pose.y});
  const Position step = posed({0, 0, 0, -pose.angle, 1 / pose.scale}, 1, 0);
  for (int y = std::max(centre.y - reach, 0); y < std::min(centre.y + reach, picture.height());
       ++y) {
    for (int x = std::max(centre.x - reach, 0); x < std::min(centre.x + reach, picture.width());
         ++x) {
      const double dx = x - pose.x, dy = y - pose.y;
      const Position from{(size.width - 1) / 2.0 + step.x * dx - step.y * dy,
                          (size.height - 1) / 2.0 + step.y * dx + step.x * dy};
      // The part goes on for a pixel, so that its own pixels mix with no background.
      if (from.x < -2 || from.y < -2 || from.x > size.width + 1 || from.y > size.height + 1)
        continue;
      const Point near = nearest_to(from);
      const Point inside{std::clamp(near.x, 0, size.width - 1),
                         std::clamp(near.y, 0, size.height - 1)};
      if (!std::isnan(counted(pattern, inside, 0)))
        draw_pixel(pattern.image, from, picture, {x, y});
    }
  }
}

Pixels clouds(Size size, Format format, std::uint64_t seed, int finest, int largest) {
  Random random{seed};
  const Limits limits = limits_of(format);
  const int coarsest =
      std::clamp(std::min(size.width, size.height) / 4, 2 * finest, std::max(largest, 2 * finest));
  Pixels picture{size, format};
  for (int c = 0; c < channels_of(format); ++c) {
    std::vector<float> sums(area(size));
    for (int cell = finest; cell <= coarsest; cell *= 2) add_octave(sums, size, cell, random);
    const auto [least, most] = std::minmax_element(sums.begin(), sums.end());
    const double unit = (limits.high - limits.low) / (*most - *least + 1e-9);
    const float* sum = sums.data();
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        set_sample(picture, {x, y}, c, fitted(limits.low + (*sum++ - *least) * unit, format));
      }
    }
  }
  return picture;
}

double distance_between(const Pose& a, const Pose& b, Size pattern) {
  double most = 0;
  for (const double u : {-0.5, 0.5}) {
    for (const double v : {-0.5, 0.5}) {
      const Position p = posed(a, u * pattern.width, v * pattern.height);
      const Position q = posed(b, u * pattern.width, v * pattern.height);
      most = std::max(most, std::hypot(p.x - q.x, p.y - q.y));
    }
  }
  return most;
}

std::string difference(const std::vector<Pose>& found, const std::vector<Pose>& wanted,
                       Size pattern, double tolerance) {
  std::string all;
  for (const Pose& pose : found) all += "\n  " + describe(pose);
  for (const Pose& pose : wanted) {
    const auto is_it = [&](const Pose& other) {
      return other.template_index == pose.template_index &&
             distance_between(pose, other, pattern) <= tolerance;
    };
    if (std::none_of(found.begin(), found.end(), is_it)) return describe(pose) + " is not in" + all;
  }
  return found.size() == wanted.size() ? "" : "there are too many poses:" + all;
}

std::string describe(const Pose& pose) {
  return "template " + std::to_string(pose.template_index) + " at (" + describe(pose.x) + ", " +
         describe(pose.y) + "), angle " + describe(pose.angle) + ", scale " + describe(pose.scale) +
         ", score " + describe(pose.score) + ", cover " + describe(pose.cover);
}

}  // namespace clpix::reference

// What one level of a template holds, measured on the host, and the points that stand for it.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "clpix/locate.hpp"
#include "shared/locate.h"

namespace clpix::detail {

/// A Level, copied to the host.
struct HostLevel {
  LevelShape shape = {};
  std::vector<float> floats;
  Position centre;  ///< Of the template, in this level's pixels.

  std::size_t index(int x, int y, int channel = 0) const {
    return static_cast<std::size_t>(channel) * shape.size +
           static_cast<std::size_t>(y + shape.margin) * shape.pitch + (x + shape.margin);
  }
  /// NaN where no pixel counts, which includes the margin.
  const float* at(int x, int y, int channel = 0) const { return &floats[index(x, y, channel)]; }
};

/// Calls `work(x, y)` for the pixels that count.
template <class Work>
void for_each_pixel(const HostLevel& level, const Work& work) {
  for (int y = 0; y < level.shape.height; ++y) {
    for (int x = 0; x < level.shape.width; ++x) {
      if (!std::isnan(*level.at(x, y))) work(x, y);
    }
  }
}

/// The change with each `step` floats, from as many of five pixels in a line as count.
float gradient(const float* at, std::ptrdiff_t step);

struct Content {
  std::size_t pixels = 0;  ///< That count.
  std::array<float, 4> means = {};
  double energy = 0;  ///< The sum of squares about the means.
  /// The score that the level loses against itself a pixel further on: 0 if smooth, 1 for noise.
  double roughness = 0;
  double range = 0;   ///< From the least value to the greatest, in the widest channel.
  double radius = 1;  ///< Of the farthest pixel, and at least 1.

  double variance() const { return energy / static_cast<double>(pixels); }
};

Content measure_content(const HostLevel& level);

/// Tells the pixels at which a level changes from those of a blank ground, which may be noisy. The
/// rim of a mask is an edge too.
class Edges {
 public:
  explicit Edges(const HostLevel& level);
  bool is_at(int x, int y) const;

 private:
  /// Of Sobel's gradient, squared. NaN beside a pixel that does not count.
  float strength(int x, int y) const;

  const HostLevel& level_;
  float least_strength_ = 0;
};

/// Without the pixels that touch one that does not count.
HostLevel without_rim(const HostLevel& level);

/// The planes of a list of about `most` points, as in cl/shared/locate.h, whose weights add up to
/// about the number of pixels. Pixels with much contrast or a steep gradient are the likeliest to
/// be chosen, and so weigh the least: a thin line keeps its share of the sums.
std::vector<float> choose_points(const HostLevel& level, const Content& content, std::size_t most);

}  // namespace clpix::detail

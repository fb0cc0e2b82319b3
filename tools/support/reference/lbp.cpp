#include "reference/lbp.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <numeric>

namespace clpix::reference {
namespace {

/// Sample positions have five decimals, so in these units they are whole numbers.
constexpr std::int64_t unit = 100000;

struct Tap {
  Point offset;
  std::int64_t weight = 0;
};

/// The pixels that one sample interpolates. Their weights add up to unit * unit.
using Taps = std::vector<Tap>;

Taps taps_at(double column, double row) {
  const auto x = static_cast<std::int64_t>(std::nearbyint(column * unit));
  const auto y = static_cast<std::int64_t>(std::nearbyint(row * unit));
  const std::int64_t right = (x % unit + unit) % unit;
  const std::int64_t down = (y % unit + unit) % unit;
  const auto left = static_cast<int>((x - right) / unit);
  const auto top = static_cast<int>((y - down) / unit);
  Taps taps;
  for (const Tap& tap :
       {Tap{{left, top}, (unit - right) * (unit - down)},
        Tap{{left + 1, top}, right * (unit - down)}, Tap{{left, top + 1}, (unit - right) * down},
        Tap{{left + 1, top + 1}, right * down}}) {
    if (tap.weight != 0) taps.push_back(tap);
  }
  return taps;
}

std::vector<Taps> circle_of(const LbpPattern& pattern) {
  constexpr double pi = 3.14159265358979323846;
  std::vector<Taps> circle;
  for (int p = 0; p < pattern.points(); ++p) {
    const double angle = 2 * pi * p / pattern.points();
    circle.push_back(
        taps_at(pattern.radius() * std::cos(angle), -pattern.radius() * std::sin(angle)));
  }
  return circle;
}

double sample_or_zero(const ConstHostView& image, Point at) {
  const bool inside = at.x >= 0 && at.y >= 0 && at.x < image.width() && at.y < image.height();
  return inside ? sample(image, at) : 0;
}

std::uint64_t square_code(const ConstHostView& image, Point at) {
  if (at.x == 0 || at.y == 0 || at.x == image.width() - 1 || at.y == image.height() - 1) return 0;
  std::uint64_t code = 0;
  std::uint64_t weight = 1;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      if (dx == 0 && dy == 0) continue;
      if (sample(image, at) >= sample(image, {at.x + dx, at.y + dy})) code += weight;
      weight *= 2;
    }
  }
  return code;
}

/// On integer images every term is a whole number below 2^53, so the sum is exact.
std::uint64_t circular_bits(const ConstHostView& image, const std::vector<Taps>& circle, Point at) {
  const double centre = sample(image, at);
  std::uint64_t bits = 0;
  for (std::size_t p = 0; p < circle.size(); ++p) {
    double excess = 0;
    for (const Tap& tap : circle[p]) {
      const double value = sample_or_zero(image, {at.x + tap.offset.x, at.y + tap.offset.y});
      excess += static_cast<double>(tap.weight) * (value - centre);
    }
    if (excess >= 0) bits |= std::uint64_t{1} << p;
  }
  return bits;
}

double variance_at(const ConstHostView& image, const std::vector<Taps>& circle, Point at) {
  std::vector<double> samples;
  for (const Taps& taps : circle) {
    double sum = 0;
    for (const Tap& tap : taps) {
      sum += static_cast<double>(tap.weight) *
             sample_or_zero(image, {at.x + tap.offset.x, at.y + tap.offset.y});
    }
    samples.push_back(sum / (unit * unit));
  }
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double value : samples) squares += (value - mean) * (value - mean);
  return squares / count;
}

/// The greatest difference between two pixels that the samples touch.
double spread_at(const ConstHostView& image, const std::vector<Taps>& circle, Point at) {
  std::vector<double> pixels;
  for (const Taps& taps : circle) {
    for (const Tap& tap : taps) {
      pixels.push_back(sample_or_zero(image, {at.x + tap.offset.x, at.y + tap.offset.y}));
    }
  }
  const auto [least, most] = std::minmax_element(pixels.begin(), pixels.end());
  return *most - *least;
}

std::uint64_t rotate_right(std::uint64_t bits, std::uint64_t points) {
  return bits >> 1 | (bits & 1) << (points - 1);
}

std::uint64_t map_bits(std::uint64_t bits, std::uint64_t points, LbpMapping mapping) {
  if (mapping == LbpMapping::plain) return bits;
  if (mapping == LbpMapping::ror) {
    std::uint64_t least = bits;
    for (std::uint64_t i = 1; i < points; ++i) {
      bits = rotate_right(bits, points);
      least = std::min(least, bits);
    }
    return least;
  }
  const std::uint64_t ones = std::bitset<64>(bits).count();
  const bool uniform = std::bitset<64>(bits ^ rotate_right(bits, points)).count() <= 2;
  if (mapping == LbpMapping::uniform) return uniform ? ones : points + 1;

  if (!uniform) return points * (points - 1) + 2;
  if (ones == 0) return 0;
  if (ones == points) return points * (points - 1) + 1;
  // Runs of one length are numbered by how far they lie to the right of the run at bit 0.
  std::uint64_t turns = 0;
  for (std::uint64_t run = (std::uint64_t{1} << ones) - 1; run != bits; ++turns) {
    run = rotate_right(run, points);
  }
  return 1 + (ones - 1) * points + turns;
}

/// Negative if the code is dropped.
std::int64_t bin_of(double code, std::int64_t bins, const LbpPattern& pattern,
                    const std::optional<Range>& range) {
  if (!range) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(code) * bins /
                                     pattern.code_count());
  }
  if (code < range->low || code >= range->high) return -1;
  // OpenCV's arithmetic, rounding included.
  const double scale = static_cast<double>(bins) / (range->high - range->low);
  const auto bin = static_cast<std::int64_t>(std::floor(code * scale - range->low * scale));
  return std::clamp<std::int64_t>(bin, 0, bins - 1);
}

int cell_start(int cell, int cells, int length) {
  return static_cast<int>(std::int64_t{cell} * length / cells);
}

std::vector<double> counts_of(const ConstHostView& codes, const ConstHostView& mask,
                              const LbpPattern& pattern, const HistogramOptions& options) {
  const auto bins =
      options.bins != 0 ? options.bins : static_cast<std::int64_t>(pattern.code_count());
  const Size grid = options.grid;
  std::vector<double> result;
  for (int cell = 0; cell < grid.width * grid.height; ++cell) {
    const int column = cell % grid.width;
    const int line = cell / grid.width;
    std::vector<double> counts(bins);
    for (int y = cell_start(line, grid.height, codes.height());
         y < cell_start(line + 1, grid.height, codes.height()); ++y) {
      for (int x = cell_start(column, grid.width, codes.width());
           x < cell_start(column + 1, grid.width, codes.width()); ++x) {
        if (mask.data() != nullptr && sample(mask, {x, y}) == 0) continue;
        const std::int64_t bin = bin_of(sample(codes, {x, y}), bins, pattern, options.range);
        if (bin >= 0) ++counts.at(bin);
      }
    }
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    for (const double count : counts) {
      result.push_back(options.normalize && total > 0 ? count / total : count);
    }
  }
  return result;
}

}  // namespace

Pixels lbp(const ConstHostView& image, const LbpPattern& pattern) {
  return reference::lbp(image, pattern, {0, 0, image.width(), image.height()});
}

Pixels lbp(const ConstHostView& image, const LbpPattern& pattern, Rect part) {
  const std::vector<Taps> circle = circle_of(pattern);
  Pixels codes{{part.width, part.height}, pattern.code_format()};
  for (int y = 0; y < part.height; ++y) {
    for (int x = 0; x < part.width; ++x) {
      const Point at{part.x + x, part.y + y};
      const std::uint64_t code = pattern.is_square() ? square_code(image, at)
                                                     : map_bits(circular_bits(image, circle, at),
                                                                circle.size(), pattern.mapping());
      set_pixel(codes, {x, y}, static_cast<double>(code));
    }
  }
  return codes;
}

std::string check_variances(const ConstHostView& variances, const ConstHostView& image,
                            const LbpPattern& pattern) {
  const std::vector<Taps> circle = circle_of(pattern);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const double got = sample(variances, {x, y}), wanted = variance_at(image, circle, {x, y});
      const double spread = spread_at(image, circle, {x, y});
      const double error = std::abs((std::isnan(got) ? 0 : std::sqrt(got)) - std::sqrt(wanted));
      const bool is_nan = !std::isfinite(wanted) || spread == 0;
      if (is_nan ? std::isnan(got) : !(got <= 0) && error <= 1e-5 * spread) continue;
      return "the variance at " + describe(Point{x, y}) + " is " + describe(got) + ", not " +
             describe(wanted);
    }
  }
  return {};
}

Pixels lbp_stack(const ConstHostView& stack, int pictures, const LbpPattern& pattern) {
  Pixels codes{stack.size(), pattern.code_format()};
  const int height = stack.height() / pictures;
  for (int top = 0; top < stack.height(); top += height) {
    paste(reference::lbp(stack.region({0, top, stack.width(), height}), pattern), codes, {0, top});
  }
  return codes;
}

std::vector<double> histogram(const ConstHostView& codes, const LbpPattern& pattern,
                              const HistogramOptions& options) {
  const ConstHostView mask = options.mask;
  const int height = codes.height() / options.pictures;
  std::vector<double> result;
  for (int top = 0; top < codes.height(); top += height) {
    const Rect picture{0, top, codes.width(), height};
    const std::vector<double> counts =
        counts_of(codes.region(picture), mask.height() > height ? mask.region(picture) : mask,
                  pattern, options);
    result.insert(result.end(), counts.begin(), counts.end());
  }
  return result;
}

}  // namespace clpix::reference

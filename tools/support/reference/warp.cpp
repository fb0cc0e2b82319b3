#include "reference/warp.hpp"

#include <algorithm>
#include <cmath>

#include "reference/noise.hpp"

namespace clpix::reference {
namespace {

/// Of the pixel `tap` after the one before the place, which lies `offset` beyond that one.
double weight(int tap, double offset) {
  constexpr std::array<std::array<double, 2>, 3> cubics{{{206, -247}, {-156, 114}, {26, -19}}};
  const double u = tap <= 0 ? offset : 1 - offset;
  const int distance = tap <= 0 ? -tap : tap - 1;
  return u * (1 - u) * (cubics.at(distance)[0] + cubics.at(distance)[1] * u) / 209 +
         (distance == 0 ? 1 - u : 0);
}

}  // namespace

std::string warp_fault(const ConstHostView& actual, const ConstHostView& source,
                       const ConstHostView& mask, const Matrix& matrix, double outside,
                       std::size_t most_pixels) {
  const Limits limits = limits_of(source.format());
  const bool is_whole = !is_float(source.format());
  for (const Point at : sample_positions(actual.size(), most_pixels)) {
    const double x = matrix[0] * at.x + matrix[1] * at.y + matrix[2],
                 y = matrix[3] * at.x + matrix[4] * at.y + matrix[5];
    const double left = std::floor(x), top = std::floor(y);
    for (int c = 0; c < channels_of(source.format()); ++c) {
      const auto pixel = [&](double column, double row) -> double {
        if (column < 0 || row < 0 || column >= source.width() || row >= source.height()) return NAN;
        const Point place{static_cast<int>(column), static_cast<int>(row)};
        return mask.data() == nullptr || sample(mask, place) != 0 ? sample(source, place, c) : NAN;
      };
      const double nearest = pixel(std::floor(x + 0.5), std::floor(y + 0.5));
      double wide = 0, straight = 0;
      for (int row = -2; row <= 3; ++row) {
        for (int column = -2; column <= 3; ++column) {
          const double value = pixel(left + column, top + row);
          wide += value * weight(column, x - left) * weight(row, y - top);
          straight += (std::isnan(value) ? nearest : value) *
                      std::max(1 - std::abs(left + column - x), 0.0) *
                      std::max(1 - std::abs(top + row - y), 0.0);
        }
      }
      double wanted = std::isnan(nearest) ? outside : std::isnan(wide) ? straight : wide;
      if (is_whole) wanted = std::clamp(wanted, limits.low, limits.high);
      const double got = sample(actual, at, c);
      if (!(std::abs(got - wanted) <= (is_whole ? 0.5 : 0) + 2e-6 * (limits.high - limits.low)))
        return "at " + describe(at) + " it is " + describe(got) + ", not " + describe(wanted);
    }
  }
  return {};
}

}  // namespace clpix::reference

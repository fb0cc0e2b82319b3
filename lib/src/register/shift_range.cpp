#include "register/shift_range.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// A little under the 5% that is promised, so that such a peak has its neighbours.
constexpr double least_overlap = 0.045;
constexpr double widest_blur = 100, farthest_guess = 1 << 28;

struct Span {
  int first, end;
  int length() const { return end - first; }
};

int floor_to(int value, int step) {
  return value - (value % step + step) % step;
}

/// One axis of a ShiftRange.
struct RangeAxis {
  RangeAxis(int first_side, int second_side, int least_common, double guess,
            std::optional<int> search)
      : low(least_common - first_side),
        high(second_side - least_common),
        sides{first_side, second_side} {
    if (!search) return;
    low = static_cast<int>(std::max<double>(low, std::floor(guess - *search)));
    high = static_cast<int>(std::min<double>(high, std::ceil(guess + *search)));
  }

  /// The pixels of the first picture that meet the second at some shift, and at every one.
  Span ever() const { return {std::max(-high, 0), std::min(sides[0], sides[1] - low)}; }
  Span always() const { return {std::max(-low, 0), std::min(sides[0], sides[1] - high)}; }

  /// With the pixels that a blur of so many reads around it.
  Span part(int picture, int margin) const {
    const Span met = picture == 0 ? ever() : Span{ever().first + low, ever().end + high};
    return {std::max(met.first - margin, 0), std::min(met.end + margin, sides[picture])};
  }

  /// A narrow search does without the pixels that only some of its shifts compare.
  Span pattern(int bin) const {
    const Span span = 8 * always().length() >= 7 * ever().length() ? always() : ever();
    return {floor_to(span.first, bin), floor_to(span.end + bin - 1, bin)};
  }

  /// In bins, with one beyond each end.
  Span shifts(int bin) const {
    return {floor_to(low, bin) / bin - 1, floor_to(high + bin - 1, bin) / bin + 2};
  }

  int low, high;
  std::array<int, 2> sides;
};

}  // namespace

void check_options(const RegisterOptions& options) {
  const auto [fine, coarse] = options.band;
  if (!(fine >= 0 && fine <= widest_blur && coarse >= 0 && coarse <= widest_blur))
    reject("the band's blurs must be from 0 to 100 pixels");
  if (coarse != 0 && coarse <= fine)
    reject("the band's coarse blur must be wider than its fine one");
  if (!(std::abs(options.guess.x) <= farthest_guess && std::abs(options.guess.y) <= farthest_guess))
    reject("the guess must be finite, and within 2^28 pixels");
  if (options.search && *options.search < 1) reject("the search must be at least 1 pixel");
}

int blur_radius(double sigma) {
  return static_cast<int>(std::ceil(2.5 * sigma));
}

ShiftRange::ShiftRange(Size first, Size second, const RegisterOptions& options)
    : smaller_area(static_cast<double>(std::min(area(first), area(second)))) {
  if (std::max({first.width, first.height, second.width, second.height}) > farthest_guess)
    reject("the pictures are too large to register: a side may be 2^28");
  const double least = least_overlap * smaller_area;
  const auto lines = [&](int a, int b) {
    return static_cast<int>(std::ceil(least / std::min(a, b)));
  };
  const RangeAxis x(first.width, second.width, lines(first.height, second.height), options.guess.x,
                    options.search);
  const RangeAxis y(first.height, second.height, lines(first.width, second.width), options.guess.y,
                    options.search);
  overlaps = x.low <= x.high && y.low <= y.high;
  if (!overlaps) return;
  low = {x.low, y.low};
  high = {x.high, y.high};

  const auto [fine, coarse] = options.band;
  const int margin = blur_radius(std::max(fine, coarse)) + FIT_SIDE;
  rim = static_cast<int>(std::ceil(1.6 * std::max(fine, coarse))) + FIT_SIDE / 2;
  const auto part = [&](int picture) {
    const Span across = x.part(picture, margin), down = y.part(picture, margin);
    return Rect{across.first, down.first, across.length(), down.length()};
  };
  first_part = part(0);
  second_part = part(1);

  // After such a blur, every second pixel says nearly all.
  const int bin =
      fine >= 1.25 && std::min({first.width, first.height, second.width, second.height}) >= 32 ? 2
                                                                                               : 1;
  // With shading left in, a sum of products would favour the bright places.
  const bool is_normalised = coarse == 0 || coarse > 16;
  const int hole = is_normalised ? 0 : ZERO_BYTE;
  const Span across = x.pattern(bin), down = y.pattern(bin), columns = x.shifts(bin),
             rows = y.shifts(bin);
  pattern = {across.first - first_part.x,
             down.first - first_part.y,
             across.length() / bin,
             down.length() / bin,
             bin,
             hole};
  image = {across.first + columns.first * bin - second_part.x,
           down.first + rows.first * bin - second_part.y,
           pattern.width + columns.length() - 1,
           pattern.height + rows.length() - 1,
           bin,
           hole};
  const auto met = [bin](int start, int length, int side) {
    return Span{std::max(start, 0), std::min(start + length, divide_up(side, bin))};
  };
  const Span met_across = met(across.first / bin + columns.first, image.width, second.width);
  const Span met_down = met(down.first / bin + rows.first, image.height, second.height);
  search = {columns.first,
            rows.first,
            columns.length(),
            rows.length(),
            image.height,
            first.width / bin,
            first.height / bin,
            second.width / bin,
            second.height / bin,
            {across.first / bin, down.first / bin, pattern.width, pattern.height},
            {met_across.first, met_down.first, met_across.length(), met_down.length()},
            static_cast<int>(std::clamp(least / (bin * bin), 1.0, double{INT32_MAX})),
            is_normalised};
}

Overlay ShiftRange::overlay(int plane, Point shift) const {
  const int dx = shift.x + first_part.x - second_part.x,
            dy = shift.y + first_part.y - second_part.y;
  const int left = std::max(-dx, 0), top = std::max(-dy, 0);
  const int width = std::min(first_part.width, second_part.width - dx) - left;
  const int height = std::min(first_part.height, second_part.height - dy) - top;
  return {
      plane, dx, dy, left, top, width, height, std::min(rim, width / 5), std::min(rim, height / 5)};
}

}  // namespace clpix::detail

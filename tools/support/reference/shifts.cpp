#include "reference/shifts.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "reference/find.hpp"
#include "reference/noise.hpp"

namespace clpix::reference {
namespace {

constexpr float none = std::numeric_limits<float>::quiet_NaN();

std::size_t count_set(const Pixels& mask) {
  const auto* const first = row<std::uint8_t>(mask, 0);
  return area(mask.size()) - std::count(first, first + area(mask.size()), 0);
}

bool varies(const ConstHostView& pixels, const Pixels& mask) {
  std::optional<Point> first;
  for (const Point at : sample_positions(mask.size(), area(mask.size()))) {
    if (sample(mask, at) == 0) continue;
    if (!first) first = at;
    for (int c = 0; c < channels_of(pixels.format()); ++c) {
      if (sample(pixels, at, c) != sample(pixels, *first, c)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Rect> windows_of(Size image, const ShiftOptions& options) {
  std::vector<Rect> windows = options.windows;
  const int height = options.window_y.value_or(options.window);
  const int top = options.search_y.value_or(options.search);
  for (int y = top; options.windows.empty() && y + height + top <= image.height;
       y += options.step_y.value_or(options.step)) {
    for (int x = options.search; x + options.window + options.search <= image.width;
         x += options.step)
      windows.push_back({x, y, options.window, height});
  }
  return windows;
}

Pixels counted_in(const ImagePair& images, Rect window, const ShiftOptions& options) {
  Pixels mask{{window.width, window.height}, Format::gray8};
  for (const Point at : sample_positions(mask.size(), area(mask.size()))) {
    set_pixel(mask, at,
              counts(images.first, {window.x + at.x, window.y + at.y},
                     {images.first_mask, options.nodata}));
  }
  return mask;
}

Shift whole_shift(const ImagePair& images, Rect window, Point guess, const ShiftOptions& options,
                  const std::function<std::pair<float, float>(Point)>& score_at) {
  Shift shift{static_cast<float>(window.x + (window.width - 1) / 2.0),
              static_cast<float>(window.y + (window.height - 1) / 2.0),
              none,
              none,
              none,
              none,
              ShiftStatus::invalid,
              none,
              none,
              none,
              none,
              none,
              none};
  const Pixels mask = counted_in(images, window, options);
  if (count_set(mask) == 0) return shift;
  const Point search{options.search, options.search_y.value_or(options.search)};
  const Point first{window.x + guess.x - search.x, window.y + guess.y - search.y};
  const Pixels map{{2 * search.x + 1, 2 * search.y + 1}, Format::gray32f};
  const std::vector<Point> places = sample_positions(map.size(), area(map.size()));
  for (const Point at : places)
    set_pixel(map, at, score_at({first.x + at.x, first.y + at.y}).first);

  FindOptions two_peaks;
  two_peaks.top = 2;
  const std::vector<Match> peaks = find({{map, {1, 1}}}, options.method, two_peaks);
  if (peaks.empty()) return shift;
  const Match best = peaks[0];
  std::tie(shift.score, shift.cover) = score_at({first.x + best.x, first.y + best.y});
  shift.status = ShiftStatus::flat;
  const auto differs = [&](Point at) {
    return !std::isnan(sample(map, at)) && sample(map, at) != best.score;
  };
  const auto scored = std::count_if(places.begin(), places.end(),
                                    [&](Point at) { return !std::isnan(sample(map, at)); });
  if (!varies(images.first.region(window), mask) ||
      (scored > 1 && std::none_of(places.begin(), places.end(), differs)))
    return shift;

  shift.dx = static_cast<float>(first.x + best.x - window.x);
  shift.dy = static_cast<float>(first.y + best.y - window.y);
  const float furthest = is_normalised(options.method) ? 1 : HUGE_VALF;
  shift.rival = peaks.size() > 1                  ? peaks[1].score
                : lower_is_better(options.method) ? furthest
                                                  : -furthest;
  shift.status = ShiftStatus::ok;
  for (int i = 0; i < 9; ++i) {
    const Point at{best.x + i % 3 - 1, best.y + i / 3 - 1};
    if (std::min(at.x, at.y) < 0 || at.x >= map.width() || at.y >= map.height() ||
        std::isnan(sample(map, at))) {
      shift.status = ShiftStatus::edge;
    }
  }
  return shift;
}

Shift whole_shift(const ImagePair& images, Rect window, Point guess, const ShiftOptions& options) {
  const Pixels mask = counted_in(images, window, options);
  const double share =
      static_cast<double>(count_set(mask)) / static_cast<double>(area(mask.size()));
  const BruteForce truth{
      images.second,
      images.first.region(window),
      options.method,
      mask,
      {images.second_mask, options.nodata, options.min_cover / share * (1 - 1e-12)}};
  return whole_shift(images, window, guess, options, [&](Point corner) -> std::pair<float, float> {
    const Size image = images.second.size();
    if (corner.x <= -window.width || corner.y <= -window.height || corner.x >= image.width ||
        corner.y >= image.height) {
      return {none, 0};
    }
    return {truth.at(corner).value / (is_normalised(options.method) ? 1 : share),
            truth.cover_at(corner) * share};
  });
}

std::string describe(const Shift& shift) {
  constexpr std::array statuses{"ok", "edge", "flat", "invalid", "outlier", "filled"};
  const auto status = static_cast<std::size_t>(shift.status);
  std::string text = status < statuses.size() ? statuses.at(status) : "nonsense";
  for (const float value :
       {shift.x, shift.y, shift.dx, shift.dy, shift.score, shift.rival, shift.cover}) {
    text += ' ' + describe(value);
  }
  for (const float value : {shift.dudx, shift.dudy, shift.dvdx, shift.dvdy, shift.fit}) {
    if (!std::isnan(value)) text += ' ' + describe(value);
  }
  return text;
}

std::string difference(const Shift& actual, const Shift& expected, double tolerance) {
  const auto is_near = [](double a, double b, double slack) {
    return std::isnan(b) ? std::isnan(a)
                         : a == b || std::abs(a - b) <= slack * std::max(std::abs(b), 1.0);
  };
  const bool same =
      actual.status == expected.status && actual.x == expected.x && actual.y == expected.y &&
      is_near(actual.dx, expected.dx, 0) && is_near(actual.dy, expected.dy, 0) &&
      is_near(actual.score, expected.score, tolerance) &&
      is_near(actual.rival, expected.rival, tolerance) &&
      is_near(actual.cover, expected.cover, 1e-6) && is_near(actual.dudx, expected.dudx, 0) &&
      is_near(actual.dudy, expected.dudy, 0) && is_near(actual.dvdx, expected.dvdx, 0) &&
      is_near(actual.dvdy, expected.dvdy, 0) && is_near(actual.fit, expected.fit, 0);
  return same ? "" : "a shift is " + describe(actual) + ", not " + describe(expected);
}

Pixels particles(Size size, Format format, double diameter, double dx, double dy) {
  const int reach = static_cast<int>(diameter) + 1, margin = 8 + reach;
  const Size field{size.width + 2 * margin, size.height + 2 * margin};
  std::vector<double> light(area(size));
  Random random{1};
  for (auto left =
           static_cast<std::size_t>(0.3 * static_cast<double>(area(field)) / (diameter * diameter));
       left > 0; --left) {
    const double centre_x = random.unit() * field.width - margin + dx,
                 centre_y = random.unit() * field.height - margin + dy;
    const double brightness = 0.25 + 0.25 * random.unit();
    const Point near{static_cast<int>(std::lround(centre_x)),
                     static_cast<int>(std::lround(centre_y))};
    for (int y = std::max(near.y - reach, 0); y <= std::min(near.y + reach, size.height - 1); ++y) {
      for (int x = std::max(near.x - reach, 0); x <= std::min(near.x + reach, size.width - 1);
           ++x) {
        const double squared = (x - centre_x) * (x - centre_x) + (y - centre_y) * (y - centre_y);
        light[area({size.width, y}) + x] +=
            brightness * std::exp(-8 * squared / (diameter * diameter));
      }
    }
  }
  Pixels picture{size, format};
  for (std::size_t i = 0; i < light.size(); ++i) {
    const double value = std::min(light[i], 1.0) * limits_of(format).high;
    set_pixel(picture, {static_cast<int>(i % size.width), static_cast<int>(i / size.width)},
              is_float(format) ? value : std::round(value));
  }
  return picture;
}

}  // namespace clpix::reference

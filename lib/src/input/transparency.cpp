#include "input/transparency.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// Opacities this close to none, or to the most, pass for that.
constexpr int opacity_slack = 5;
/// Resizing and premultiplying leave the colour of an icon this uneven.
constexpr double colour_tolerance = 4;

std::uint8_t* bytes_of(const HostView& view) {
  return static_cast<std::uint8_t*>(view.data());
}

/// From the largest alpha. An 8-bit icon keeps its values when it is converted to meet a deeper
/// image, and floats may run to 1 or to 255.
double white_for(Element element, double largest) {
  if (element == Element::u16 && largest > UINT8_MAX) return UINT16_MAX;
  if (element == Element::s16 && largest > UINT8_MAX) return INT16_MAX;
  return element_bytes(element) > 2 && largest <= 1 ? 1 : std::max<double>(largest, UINT8_MAX);
}

/// How uneven one colour may be. Deep pixels may hold fine detail, unless they come from 8 bits.
double tolerance_for(const View& view, double white) {
  const double step = white / UINT8_MAX;
  const bool has_eight_bits = all_selected(view, [&](const auto* pixel, int, int) {
    return std::abs(std::remainder(static_cast<double>(*pixel), step)) < step / 1000;
  });
  if (has_eight_bits) return (colour_tolerance + 0.5) * step;
  return element_bytes(element_of(view.image.format())) > 2 ? 0 : colour_tolerance;
}

/// The steps from each pixel to the nearest that is not clear.
std::vector<int> steps_to_shape(const HostView& opacity) {
  const std::size_t width = opacity.width();
  std::vector<int> steps(area(opacity.size()));
  std::transform(
      bytes_of(opacity), bytes_of(opacity) + steps.size(), steps.begin(),
      [&](int value) { return value > opacity_slack ? 0 : opacity.width() + opacity.height(); });
  for (int sweep = 0; sweep < 2; ++sweep) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (i % width != 0) steps[i] = std::min(steps[i], steps[i - 1] + 1);
      if (i >= width) steps[i] = std::min(steps[i], steps[i - width] + 1);
    }
    std::reverse(steps.begin(), steps.end());
  }
  return steps;
}

}  // namespace

Layers split_alpha(const Surface& pixels, HostMemory& memory) {
  const Format format = pixels.format();
  const int alpha = channels_of(format) - 1;
  Layers layers{memory.allocate(pixels.size(), without_alpha(format)),
                memory.allocate(pixels.size(), Format::gray8)};
  double largest = 0;
  all_selected(pixels, [&](const auto* pixel, int, int) {
    largest = std::fmax(largest, static_cast<double>(pixel[alpha]));
    return true;
  });
  layers.white = white_for(element_of(format), largest);
  const double unit = 255 / layers.white;
  bool is_opaque = true;
  all_selected(pixels, [&](const auto* pixel, int x, int y) {
    const std::size_t i = area({pixels.width(), y}) + x, bytes = alpha * sizeof *pixel;
    std::memcpy(bytes_of(layers.colour) + i * bytes, pixel, bytes);
    const auto value = static_cast<double>(pixel[alpha]);
    std::uint8_t& opacity = bytes_of(layers.opacity)[i];
    opacity = value > 0 ? static_cast<std::uint8_t>(std::clamp(value * unit + 0.5, 1.0, 255.0)) : 0;
    is_opaque = is_opaque && opacity == 255;
    return true;
  });
  // Screen grabbers leave the fourth byte 0, and a template that is clear all over can mean no
  // more.
  return is_opaque || largest == 0 ? Layers{layers.colour, {}} : layers;
}

bool restates(const Surface& mask, bool has_weights, const Surface& opacity) {
  const std::uint8_t* const first = row_at(opacity, 0);
  const int most = *std::max_element(first, first + area(opacity.size()));
  return all_selected(mask, [&](const auto* selected, int x, int y) {
    const int own = row_at(opacity, y)[x];
    if (has_weights) return std::abs(static_cast<double>(*selected) - 255.0 * own / most) <= 1;
    return *selected != 0 ? own != 0 : own != most;
  });
}

HostView opaque_pixels(const Surface& opacity, HostMemory& memory) {
  const std::uint8_t *const first = row_at(opacity, 0), *const end = first + area(opacity.size());
  std::array<std::size_t, 256> counts{};
  std::for_each(first, end, [&](std::uint8_t value) { ++counts[value]; });
  const int most = *std::max_element(first, end);
  const auto at_least = [&](int level) {
    return std::accumulate(counts.begin() + level, counts.end(), std::size_t{0});
  };
  // Thin strokes have too few opaque pixels to go by, so the next most opaque count too.
  int least = std::max(most - opacity_slack, 1);
  while (4 * at_least(least) < at_least((most + 1) / 2)) --least;
  const HostView mask = memory.allocate(opacity.size(), Format::gray8);
  std::transform(first, end, bytes_of(mask), [least](int value) { return value >= least ? 1 : 0; });
  return mask;
}

std::optional<Colour> one_colour(const View& view, double tolerance) {
  const int channels = channels_of(view.image.format());
  Colour low, high;
  low.fill(HUGE_VAL);
  high.fill(-HUGE_VAL);
  const bool alike = all_selected(view, [&](const auto* pixel, int, int) {
    for (int c = 0; c < channels; ++c) {
      const auto value = static_cast<double>(pixel[c]);
      low[c] = std::min(low[c], value);
      high[c] = std::max(high[c], value);
      if (!std::isfinite(value) || high[c] - low[c] > tolerance) return false;
    }
    return true;
  });
  if (!alike || low[0] > high[0]) return std::nullopt;
  Colour colour{};
  for (int c = 0; c < channels; ++c) colour[c] = low[c] + std::floor((high[c] - low[c]) / 2);
  return colour;
}

std::optional<Silhouette> silhouette_of(const Layers& icon, const Surface& opaque, Element element,
                                        HostMemory& memory) {
  const View shape{icon.colour, opaque};
  const std::optional<Colour> colour = one_colour(shape, tolerance_for(shape, icon.white));
  if (!colour || one_colour(icon.opacity, colour_tolerance)) return std::nullopt;

  const Size size = icon.colour.size();
  const HostView roots = memory.allocate(size, make_format(element));
  const HostView mask = memory.allocate(size, Format::gray8);
  const std::vector<int> steps = steps_to_shape(icon.opacity);
  // Further out, the background is ever less like that under the shape, and may show its
  // neighbours.
  const int reach = std::max(1, (std::min(size.width, size.height) + 6) / 12);
  // Faint edges are stored with coarse colours.
  const double same_colour = icon.white / 8;
  const int channels = channels_of(icon.colour.format());
  all_selected(icon.colour, [&](const auto* pixel, int x, int y) {
    const std::size_t i = area({size.width, y}) + x;
    const double root = std::round(255 * std::cbrt(1 - bytes_of(icon.opacity)[i] / 255.0));
    with_type(element, [&](auto type) {
      static_cast<decltype(type)*>(roots.data())[i] = static_cast<decltype(type)>(root);
    });
    double squares = 0;
    for (int c = 0; c < channels; ++c)
      squares += std::pow(static_cast<double>(pixel[c]) - (*colour)[c], 2);
    const bool is_shadow = !(squares <= channels * same_colour * same_colour);
    bytes_of(mask)[i] = (steps[i] == 0 ? !is_shadow : steps[i] <= reach) ? 1 : 0;
    return true;
  });
  // Where a shadow is all that surrounds the shape, it has to stand for the background.
  return Silhouette{*colour,
                    one_colour({roots, mask}, opacity_slack) ? View{roots} : View{roots, mask}};
}

}  // namespace clpix::detail

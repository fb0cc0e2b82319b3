#include "drawing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <iterator>
#include <limits>
#include <string_view>

namespace clpix::tools {
namespace {

using Colour = std::array<std::uint8_t, 3>;

constexpr Colour black = {0, 0, 0};
constexpr Colour nan_colour = {0, 160, 0};
constexpr Colour outline_colours[] = {{0, 255, 0},   {255, 96, 255}, {0, 224, 255},
                                      {255, 224, 0}, {255, 128, 64}, {255, 255, 255}};
/// Brightness rises throughout, so the order survives printing in gray and colour blindness.
constexpr Colour heat_stops[] = {
    {0, 0, 0}, {70, 20, 120}, {190, 50, 90}, {250, 140, 20}, {255, 255, 200}};

constexpr int glyph_width = 5;
constexpr int glyph_height = 7;
constexpr int advance = glyph_width + 1;
constexpr std::string_view characters = "0123456789.-+einfo";  // The last is the sign of degrees.
// clang-format off
constexpr std::string_view font[glyph_height] = {
" ###    #    ###   ###     #  #####   ##  #####  ###   ###                            #           ##   ##  ",
"#   #  ##   #   # #   #   ##  #      #        # #   # #   #               #                      #    #  # ",
"#   #   #       #     #  # #  ####  #        #  #   # #   #               #    ###   ##   ####  ####  #  # ",
"#   #   #      #    ##  #  #      # ####    #    ###   ####       ##### ##### #   #   #   #   #  #     ##  ",
"#   #   #     #       # #####     # #   #  #    #   #     #               #   #####   #   #   #  #         ",
"#   #   #    #    #   #    #  #   # #   #  #    #   #    #   ##           #   #       #   #   #  #         ",
" ###   ###  #####  ###     #   ###   ###   #     ###   ##    ##                ###   ###  #   #  #         ",
};
// clang-format on

/// Maps a span of values onto 0..255.
struct Stretch {
  double low = 0;
  double high = 255;

  std::uint8_t operator()(double value) const {
    if (!(value > low)) return 0;
    return value >= high ? 255
                         : static_cast<std::uint8_t>(std::rint((value - low) * 255 / (high - low)));
  }
};

template <class T>
Stretch finite_span(const Raster& pixels, const Raster& mask = {}) {
  Stretch span{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
  const std::size_t step = pixels.channels();
  for (std::size_t i = 0, count = pixels.sample_count(); i < count; ++i) {
    const double value = pixels.data<T>()[i];
    if (!std::isfinite(value) || (step == 4 && i % 4 == 3)) continue;
    if (!mask.empty() && mask.data()[i / step] == 0) continue;
    span = {std::min(span.low, value), std::max(span.high, value)};
  }
  return span;
}

std::array<Colour, 256> heat_colours() {
  std::array<Colour, 256> colours{};
  constexpr std::size_t steps = std::size(heat_stops) - 1;
  for (std::size_t level = 0; level < colours.size(); ++level) {
    const std::size_t stop = std::min(level * steps / 255, steps - 1);
    const std::size_t share = level * steps - stop * 255;
    for (int c = 0; c < 3; ++c) {
      colours[level][c] =
          (heat_stops[stop][c] * (255 - share) + heat_stops[stop + 1][c] * share) / 255;
    }
  }
  return colours;
}

void fill(Raster& canvas, Rect rect, Colour colour) {
  for (int y = std::max(rect.y, 0); y < std::min(rect.y + rect.height, canvas.height()); ++y) {
    for (int x = std::max(rect.x, 0); x < std::min(rect.x + rect.width, canvas.width()); ++x) {
      std::copy(colour.begin(), colour.end(), canvas.row(y) + std::size_t{3} * x);
    }
  }
}

/// The line covers the box's outermost pixels and grows outwards.
void draw_frame(Raster& canvas, Rect box, int thickness, Colour colour) {
  const int out = thickness - 1;
  const Rect outer{box.x - out, box.y - out, box.width + 2 * out, box.height + 2 * out};
  fill(canvas, {outer.x, outer.y, outer.width, thickness}, colour);
  fill(canvas, {outer.x, box.y + box.height - 1, outer.width, thickness}, colour);
  fill(canvas, {outer.x, outer.y, thickness, outer.height}, colour);
  fill(canvas, {box.x + box.width - 1, outer.y, thickness, outer.height}, colour);
}

/// Black text on a tab above the box, or below it at the top of the picture.
void draw_label(Raster& canvas, Rect box, std::string_view text, int scale, Colour colour) {
  const int width = (static_cast<int>(text.size()) * advance + 1) * scale;
  const int height = (glyph_height + 2) * scale;
  const int left = std::max(0, std::min(box.x - scale, canvas.width() - width));
  const int top =
      box.y >= height ? box.y - height : std::min(box.y + box.height, canvas.height() - height);
  fill(canvas, {left, top, width, height}, colour);
  int pen = left + scale;
  for (const char character : text) {
    const std::size_t glyph = characters.find(character);
    for (int y = 0; y < glyph_height && glyph != std::string_view::npos; ++y) {
      for (int x = 0; x < glyph_width; ++x) {
        if (font[y][glyph * advance + x] == ' ') continue;
        fill(canvas, {pen + x * scale, top + (y + 1) * scale, scale, scale}, black);
      }
    }
    pen += advance * scale;
  }
}

void draw_line(Raster& canvas, double x, double y, double dx, double dy, int thickness,
               Colour colour) {
  const int steps = 1 + static_cast<int>(std::max(std::abs(dx), std::abs(dy)));
  const auto corner = [thickness](double at) {
    return static_cast<int>(std::floor(at + 1 - thickness / 2.0));
  };
  for (int i = 0; i <= steps; ++i) {
    fill(canvas, {corner(x + dx * i / steps), corner(y + dy * i / steps), thickness, thickness},
         colour);
  }
}

/// Keeps text legible when the whole picture fits a screen.
int text_scale(const Raster& canvas) {
  constexpr int pixels_per_scale = 600;
  return 1 + std::min(canvas.width(), canvas.height()) / pixels_per_scale;
}

/// A power of two, so that the drawings of a series seldom differ in it.
int magnification_for(const std::vector<Arrow>& arrows, int spacing) {
  constexpr int most = 64;
  std::vector<float> lengths;
  for (const Arrow& arrow : arrows) {
    if (arrow.is_sure) lengths.push_back(std::hypot(arrow.dx, arrow.dy));
  }
  if (lengths.empty()) return 1;
  const auto typical = lengths.begin() + static_cast<std::ptrdiff_t>(lengths.size() * 95 / 100);
  std::nth_element(lengths.begin(), typical, lengths.end());
  int magnification = 1;
  while (*typical > 0 && magnification < most && 2.0 * magnification * *typical <= spacing)
    magnification *= 2;
  return magnification;
}

}  // namespace

Raster displayable(const Raster& pixels, const Raster& mask) {
  Raster canvas(pixels.size(), Format::rgb8);
  with_type(pixels.element(), [&](auto type) {
    using T = decltype(type);
    const Stretch stretch = sizeof(T) == 1 ? Stretch() : finite_span<T>(pixels, mask);
    const int step = pixels.channels();
    const T* from = pixels.data<T>();
    std::uint8_t* to = canvas.data();
    for (std::size_t left = pixels.pixel_count(); left > 0; --left, from += step, to += 3) {
      to[0] = stretch(from[0]);
      to[1] = step == 1 ? to[0] : stretch(from[1]);
      to[2] = step == 1 ? to[0] : stretch(from[2]);
    }
  });
  return canvas;
}

Raster heat_map(const Raster& scores, bool lower_is_better) {
  const std::array<Colour, 256> colours = heat_colours();
  const Stretch stretch = finite_span<float>(scores);
  Raster canvas(scores.size(), Format::rgb8);
  std::uint8_t* to = canvas.data();
  std::for_each_n(scores.data<float>(), scores.pixel_count(), [&](float score) {
    const int level = lower_is_better ? 255 - stretch(score) : stretch(score);
    const Colour& colour = std::isnan(score) ? nan_colour : colours[level];
    to = std::copy(colour.begin(), colour.end(), to);
  });
  return canvas;
}

int draw_arrows(Raster& canvas, const std::vector<Arrow>& arrows, int spacing) {
  constexpr Colour sure = {0, 255, 0};
  constexpr Colour doubtful = {255, 160, 0};
  constexpr Colour missing = {255, 48, 48};
  constexpr Colour wrong = {255, 0, 255};
  const int magnification = magnification_for(arrows, spacing);
  const int thickness = 1 + spacing / 32;
  for (const Arrow& arrow : arrows) {
    if (std::isnan(arrow.dx) || std::isnan(arrow.dy)) {
      const double arm = 2.0 * thickness;
      for (const double dy : {-arm, arm})
        draw_line(canvas, arrow.x - arm, arrow.y - dy, 2 * arm, 2 * dy, thickness,
                  arrow.is_wrong ? wrong : missing);
      continue;
    }
    const Colour colour = arrow.is_sure ? sure : doubtful;
    const double dx = 1.0 * magnification * arrow.dx;
    const double dy = 1.0 * magnification * arrow.dy;
    draw_line(canvas, arrow.x, arrow.y, dx, dy, thickness, colour);
    for (const double side : {-0.15, 0.15}) {
      draw_line(canvas, arrow.x + dx, arrow.y + dy, side * dy - 0.3 * dx, -side * dx - 0.3 * dy,
                thickness, colour);
    }
  }
  return magnification;
}

void draw_outlines(Raster& canvas, const std::vector<Outline>& outlines) {
  const int scale = text_scale(canvas);
  for (auto outline = outlines.rbegin(); outline != outlines.rend(); ++outline) {
    const Colour colour = outline_colours[outline->kind % std::size(outline_colours)];
    std::array<char, 16> text{};
    std::snprintf(text.data(), text.size(), std::abs(outline->score) < 10 ? "%.3f" : "%.4g",
                  static_cast<double>(outline->score));
    draw_frame(canvas, outline->box, scale + 1, colour);
    draw_label(canvas, outline->box, text.data(), scale, colour);
  }
}

void draw_poses(Raster& canvas, const std::vector<Pose>& poses) {
  const int scale = text_scale(canvas);
  for (auto pose = poses.rbegin(); pose != poses.rend(); ++pose) {
    const Colour colour = outline_colours[pose->template_index % std::size(outline_colours)];
    Position from = pose->outline.back(), highest = from;
    for (const Position to : pose->outline) {
      draw_line(canvas, from.x, from.y, to.x - from.x, to.y - from.y, scale + 1, colour);
      if (to.y < highest.y) highest = to;
      from = to;
    }
    const auto [left, right] = std::pair(pose->corners[0], pose->corners[1]);
    draw_line(canvas, pose->x, pose->y, (right.x - left.x) / 2, (right.y - left.y) / 2, scale,
              colour);
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "%.1fo %.3f", std::round(pose->angle * 10) / 10 + 0.0,
                  static_cast<double>(pose->score));
    const int half = static_cast<int>(std::string_view(text.data()).size()) * advance * scale / 2;
    draw_label(canvas, {static_cast<int>(pose->x) - half, static_cast<int>(highest.y), 1, 1},
               text.data(), scale, colour);
  }
}

}  // namespace clpix::tools

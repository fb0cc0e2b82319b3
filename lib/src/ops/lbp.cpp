#include "ops/lbp.hpp"

#include <algorithm>
#include <cmath>

#include "ops/spans.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"
#include "shared/lbp.h"

namespace clpix {

using namespace detail;

namespace {

constexpr double largest_radius = 20000;  // In steps it still fits an int, and twice it a uint.

/// The rows of codes that a work-item of a circle's kernel makes together.
int block_rows(const Settings& settings) {
  return settings.gpu_shapes != 0 ? 16 : 8;
}

/// The codes that one group of a circle's kernel makes.
Size circle_tile(const Settings& settings) {
  if (settings.gpu_shapes == 0) return {128, 32};
  const int width = std::min(64, settings.group_size);
  return {width, settings.group_size / width * block_rows(settings)};
}

std::string mapping_names(const Settings& /*settings*/) {
  return define("PLAIN", LbpMapping::plain) + define("ROR", LbpMapping::ror) +
         define("UNIFORM", LbpMapping::uniform);
}

std::string circle_options(const Settings& settings) {
  const Size tile = circle_tile(settings);
  return mapping_names(settings) + define("TILE_WIDTH", tile.width) +
         define("TILE_HEIGHT", tile.height) + define("BLOCK_ROWS", block_rows(settings));
}

}  // namespace

namespace detail {
extern const Recipe lbp_recipe{"lbp", "lbp", "ops/lbp.cl", Elements::pixels, 0, mapping_names};
extern const Recipe lbp_circle_recipe{"lbp-circle",     "lbp", "ops/lbp_circles.cl",
                                      Elements::pixels, 1,     circle_options};
}  // namespace detail

namespace {

Circle circle_of(const LbpPattern& pattern) {
  constexpr double pi = 3.14159265358979323846;
  const auto in_steps = [&](double unit) {
    return static_cast<int>(std::nearbyint(pattern.radius() * unit * double{STEPS}));
  };
  const auto pixel_of = [](int steps) {
    return static_cast<int>(std::floor(steps / double{STEPS}));
  };
  Circle circle{};
  circle.points = pattern.points();
  Point last;
  for (int p = 0; p < circle.points; ++p) {
    const double angle = 2 * pi * p / circle.points;
    const Point at{in_steps(std::cos(angle)), in_steps(-std::sin(angle))};
    const Point pixel{pixel_of(at.x), pixel_of(at.y)};
    const int further = at.x % STEPS != 0 || at.y % STEPS != 0 ? 1 : 0;
    circle.left = std::min(circle.left, pixel.x);
    circle.top = std::min(circle.top, pixel.y);
    last = {std::max(last.x, pixel.x + further), std::max(last.y, pixel.y + further)};
    circle.x[p] = static_cast<uint>(at.x);
    circle.y[p] = static_cast<uint>(at.y);
  }
  circle.spread_x = last.x - circle.left;
  circle.spread_y = last.y - circle.top;
  for (uint& x : circle.x) x -= static_cast<uint>(circle.left * STEPS);
  for (uint& y : circle.y) y -= static_cast<uint>(circle.top * STEPS);
  return circle;
}

void enqueue_circle(Chain& chain, const ImageView& source, const ImageView& codes, int height,
                    const LbpPattern& pattern) {
  const Size tile = circle_tile(chain.settings());
  const std::size_t tiles = area({divide_up(source.width(), tile.width),
                                  divide_up(height, tile.height) * (source.height() / height)});
  if (tiles > INT32_MAX) {
    throw Error(ErrorKind::unsupported, "the image is too large for one call; pass it in regions");
  }
  const Circle circle = circle_of(pattern);
  const Variant variant{lbp_circle_recipe, element_of(source.format())};
  if (pattern.mapping() == LbpMapping::var) {
    Kernel& kernel = chain.kernel(variant, "lbp_variance");
    // Devices need not round a division alike.
    return chain.run(kernel, {tiles * kernel.group_size}, source, codes, source.width(), height,
                     1.0F / static_cast<float>(circle.points), circle);
  }
  const bool fits_a_tile = std::max(circle.spread_x, circle.spread_y) <= MOST_SPREAD;
  Kernel& kernel = chain.kernel(variant, fits_a_tile ? "lbp_circle" : "lbp_wide_circle");
  chain.run(kernel, {tiles * kernel.group_size}, source, codes, source.width(), height,
            static_cast<cl_int>(pixel_bytes(codes.format())),
            static_cast<cl_int>(pattern.mapping()), circle);
}

template <class View>
void check_arguments(const Queue& queue, const View& source, const View& codes,
                     const LbpPattern& pattern) {
  const Checked in = check_view(queue, source, "source", Use::read);
  const Checked out = check_view(queue, codes, "code image", Use::write);
  expect_pixels(in);
  expect_one_channel(in);
  expect_shape(out, in.size(), pattern.code_format());
  expect_apart(in, out);
}

Event codes_on_device(const Queue& queue, const ImageView& source, const ImageView& codes,
                      int pictures, const LbpPattern& pattern, const WaitList& wait,
                      const char* call) {
  check_arguments(queue, source, codes, pattern);
  const int height = picture_size(source.size(), pictures).height;
  Chain chain(queue, wait, call);
  enqueue_lbp(chain, source, codes, height, pattern);
  return chain.end();
}

/// Takes whole pictures as far as they fit the scratch memory, or else bands of one. A band goes
/// with the rows around it that its samples reach, whose codes are dropped.
void codes_on_host(const Queue& queue, const ConstHostView& source, const HostView& codes,
                   int pictures, const LbpPattern& pattern, const WaitList& wait,
                   const char* call) {
  check_arguments<ConstHostView>(queue, source, codes, pattern);
  const int width = source.width(), height = picture_size(source.size(), pictures).height;
  const int reach = pattern.is_square() ? 1 : static_cast<int>(std::ceil(pattern.radius()));
  for (int top = 0, rows = 0; top < source.height(); top += rows) {
    Chain chain(queue, wait, call);
    const int y = top % height;  // In its picture.
    rows = fitting(chain, source.row_bytes() + codes.row_bytes(), source.height() - top);
    const bool whole = y == 0 && rows >= height;
    rows = whole ? rows / height * height : std::min(std::max(rows, reach), height - y);
    const int above = std::min(reach, y), below = whole ? 0 : std::min(reach, height - y - rows);
    const Size size{width, above + rows + below};
    const ImageView band =
        show_to_device(chain, source.region({0, top - above, width, size.height}),
                       [&] { return chain.scratch_image(size, source.format()).buffer(); });
    const ImageView found = chain.scratch_image(size, codes.format());
    enqueue_lbp(chain, band, found, whole ? height : size.height, pattern);
    download_on(chain, found.region({0, above, width, rows}), codes.region({0, top, width, rows}));
    chain.wait();
  }
}

}  // namespace

int detail::fitting(const Chain& chain, std::size_t bytes, int count) {
  // Enough to keep every thread of a transfer busy.
  const Settings& settings = chain.settings();
  const std::size_t enough = 4 * kib * settings.transfer_band_kib * settings.transfer_threads;
  const std::size_t room = std::min(enough, chain.runtime().default_budget() / 4);
  return static_cast<int>(std::clamp<std::size_t>(room / bytes, 1, count));
}

LbpPattern::LbpPattern(int points, double radius, LbpMapping mapping)
    : points_(points), radius_(radius), mapping_(mapping) {
  if (points < 1 || points > MOST_POINTS) {
    reject("an LBP circle has 1 to 32 points, not " + std::to_string(points));
  }
  if (!(radius > 0 && radius <= largest_radius)) {
    reject("an LBP radius must be above 0 and at most 20000");
  }
  if (mapping < LbpMapping::plain || mapping > LbpMapping::var) {
    reject("the LBP mapping is unknown");
  }
}

std::uint64_t LbpPattern::code_count() const {
  const auto points = static_cast<std::uint64_t>(points_);
  if (mapping_ == LbpMapping::var) return 0;
  if (mapping_ == LbpMapping::uniform) return points + 2;
  if (mapping_ == LbpMapping::nri_uniform) return points * (points - 1) + 3;
  return std::uint64_t{1} << points;
}

Format LbpPattern::code_format() const {
  if (mapping_ == LbpMapping::var) return Format::gray32f;
  if (code_count() <= 256) return Format::gray8;
  return code_count() <= 65536 ? Format::gray16 : Format::gray32u;
}

Size detail::picture_size(Size stack, int pictures) {
  if (pictures < 1 || stack.height % pictures != 0) {
    reject("an image of " + std::to_string(stack.height) + " rows cannot be a stack of " +
           std::to_string(pictures) + " pictures of one size");
  }
  return {stack.width, stack.height / pictures};
}

void detail::enqueue_lbp(Chain& chain, const ImageView& source, const ImageView& codes, int height,
                         const LbpPattern& pattern) {
  const Variant variant{lbp_recipe, element_of(source.format())};
  const bool unit = variant.element == Element::u8 && pattern.points() == 8 &&
                    pattern.radius() == 1 && pattern.mapping() != LbpMapping::var;
  if (!unit && !pattern.is_square()) return enqueue_circle(chain, source, codes, height, pattern);
  const Spans spans = cut_into_spans(chain, variant, source.size(), codes);
  if (unit) {
    chain.run(chain.kernel(variant, "lbp_unit_circle"), grid_of(spans), source, codes, spans,
              height, static_cast<cl_int>(pattern.mapping()));
  } else {
    chain.run(chain.kernel(variant, "lbp_square"), grid_of(spans), source, codes, spans, height);
  }
}

Event lbp(const Queue& queue, const ImageView& source, const ImageView& codes,
          const LbpPattern& pattern, const WaitList& wait) {
  return codes_on_device(queue, source, codes, 1, pattern, wait, __func__);
}

void lbp(const Queue& queue, const ConstHostView& source, const HostView& codes,
         const LbpPattern& pattern, const WaitList& wait) {
  codes_on_host(queue, source, codes, 1, pattern, wait, __func__);
}

Event lbp_stack(const Queue& queue, const ImageView& source, const ImageView& codes, int pictures,
                const LbpPattern& pattern, const WaitList& wait) {
  return codes_on_device(queue, source, codes, pictures, pattern, wait, __func__);
}

void lbp_stack(const Queue& queue, const ConstHostView& source, const HostView& codes, int pictures,
               const LbpPattern& pattern, const WaitList& wait) {
  codes_on_host(queue, source, codes, pictures, pattern, wait, __func__);
}

}  // namespace clpix

#include "ops/lbp.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "input/image_objects.hpp"
#include "input/reader.hpp"
#include "input/wide.hpp"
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

/// Whole pictures as far as `rows` allows, or else bands of one. A band goes with the rows around
/// it that its samples reach, whose codes are dropped.
std::vector<Tile> tiles_of_stack(Size stack, int height, int rows, int reach) {
  if (rows >= height) return tiles_in_grid(stack, {stack.width, rows / height * height}, 0);
  std::vector<Tile> tiles;
  for (int top = 0; top < stack.height; top += height) {
    for (Tile tile :
         tiles_in_grid({stack.width, height}, {stack.width, std::max(rows, reach)}, reach)) {
      tile.part.y += top;
      tile.core.y += top;
      tiles.push_back(tile);
    }
  }
  return tiles;
}

Event make_codes(const Queue& queue, const View& stack, const Target& codes, int pictures,
                 const LbpPattern& pattern, const WaitList& wait, const char* call) {
  const Checked in = check_input(queue, stack.image, "source")[0];
  const Checked out = check_output(queue, codes, "code image", in);
  expect_one_channel(in);
  expect_shape(out, in.size(), pattern.code_format());
  expect_apart(in, out);
  const int height = picture_size(in.size(), pictures).height;
  if (has_image_object(stack.image, codes)) {
    BufferCopies copies(queue, wait);
    return copies.write_back(make_codes(queue, copies.of(stack.image), copies.of(codes), pictures,
                                        pattern, copies.wait(), call));
  }
  HostMemory memory;
  Chain chain(queue, wait, call);
  if (!is_on_host(stack.image)) {
    enqueue_lbp(chain, stack.image, codes, height, pattern);
    return chain.end();
  }
  if (is_wide(in)) chain.wait_for_queue();
  if (is_wide(in) && stack.mask.size() == in.size()) check_input(queue, stack, "source");
  const Surface source = narrowed_for(pattern, stack, memory);
  const std::vector<Tile> tiles = tiles_of_stack(
      in.size(), height, fitting(chain, source.row_bytes() + codes.row_bytes(), in.height()),
      reach_of(pattern));
  Reader reader(chain, {source}, parts_of(tiles),
                Reader::gains_by_reading_ahead(chain, source, {in.width(), tiles[0].part.height}));
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    const ImageView band = reader.read(i)[0];
    const std::size_t held = chain.scratch_count();
    const Rect core = tiles[i].core;
    const ImageView found = chain.scratch_image(band.size(), codes.format());
    enqueue_lbp(chain, band, found, std::min(height, band.height()), pattern);
    download_on(chain, found.region({0, core.y - tiles[i].part.y, core.width, core.height}),
                codes.on_host().region(core));
    chain.wait();
    chain.return_scratch(held);
  }
  return {};
}

template <class T>
Surface as_whole_numbers(const View& view, Element element, HostMemory& memory) {
  const Size size = view.image.size();
  const Format format = make_format(element, layout_of(view.image.format()));
  const std::size_t channels = channels_of(format);
  const HostView result = memory.allocate(size, format);
  T* const samples = static_cast<T*>(result.data());
  std::fill_n(samples, area(size) * channels, 0);
  const bool fits = all_selected(view, [&](const auto* pixel, int x, int y) {
    for (std::size_t c = 0; c < channels; ++c) {
      const auto value = static_cast<double>(pixel[c]);
      if (value < std::numeric_limits<T>::min() || value > std::numeric_limits<T>::max())
        return false;
      samples[(area({size.width, y}) + x) * channels + c] = static_cast<T>(value);
    }
    return true;
  });
  return fits ? Surface{result} : Surface{};
}

}  // namespace

int detail::reach_of(const LbpPattern& pattern) {
  return pattern.is_square() ? 1 : static_cast<int>(std::ceil(pattern.radius()));
}

View detail::as_stack(const View& view) {
  if (view.frames == 1) return view;
  const Surface& first = view.image;
  const std::int64_t rows = std::int64_t{view.frames} * first.height();
  if (view.frames < 1 || rows > INT32_MAX)
    reject("a view must have from 1 to 2^31 rows in all its frames");
  if (view.frame_pitch != 0 && view.frame_pitch != first.pitch() * first.height())
    reject("LBP needs frames with no gaps between them");
  const Size size{first.width(), static_cast<int>(rows)};
  if (is_on_host(first))
    return {ConstHostView{first.data(), size, first.format(), first.pitch()}, view.mask};
  if (has_image_object(first)) {
    const Point corner = corner_of(first);
    return {image_object(first.buffer()).region({corner.x, corner.y, size.width, size.height}),
            view.mask};
  }
  const ImageView frame = first;
  return {ImageView{frame.buffer(), size, frame.format(), frame.pitch(), frame.offset()},
          view.mask};
}

Surface detail::narrowed_for(const LbpPattern& pattern, const View& stack, HostMemory& memory) {
  if (!is_wide(stack.image)) return stack.image;
  const View view = stack.mask.size() == stack.image.size() ? stack : View{stack.image};
  if (element_of(view.image.format()) != Element::f64) {
    if (const Surface whole = as_whole_numbers<std::uint16_t>(view, Element::u16, memory);
        is_given(whole))
      return whole;
    if (const Surface whole = as_whole_numbers<std::int16_t>(view, Element::s16, memory);
        is_given(whole))
      return whole;
  }
  if (pattern.mapping() == LbpMapping::var || channels_of(view.image.format()) != 1)
    return narrowed_as_it_is(view, "the picture", memory);
  // Codes ignore an offset, so long as the 0 outside the picture stays far below its pixels.
  const Levels levels = levels_of(view);
  const double kept = 1024 * levels.spread, median = levels.median[0];
  Rebasing rebasing{{}, 1, true};
  if (kept != 0 && std::abs(median) > 2 * kept)
    rebasing.offset[0] = median - std::copysign(kept, median);
  rebasing.gain = gain_for(levels, rebasing.offset);
  return narrowed(view, {}, rebasing, "the picture", memory);
}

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

Event lbp(const Queue& queue, const View& source, const Target& codes, const LbpPattern& pattern,
          const WaitList& wait) {
  return make_codes(queue, as_stack(source), codes, source.frames, pattern, wait, __func__);
}

Event lbp_stack(const Queue& queue, const View& source, const Target& codes, int pictures,
                const LbpPattern& pattern, const WaitList& wait) {
  return make_codes(queue, as_stack(source), codes, pictures * source.frames, pattern, wait,
                    __func__);
}

}  // namespace clpix

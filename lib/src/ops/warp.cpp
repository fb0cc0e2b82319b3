#include "clpix/warp.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "input/float_planes.hpp"
#include "input/image_objects.hpp"
#include "input/reader.hpp"
#include "input/wide.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace detail {
extern const Recipe warp_recipe{"warp", "register", "ops/warp.cl", Elements::none, 1};
}

namespace {

/// Places keep within an int, with room for the sampler's reach.
constexpr double farthest_place = 1 << 30;

/// One row of the matrix, with 32 bits after the point. Tiles share it, so they meet exactly.
class FixedAxis {
 public:
  FixedAxis(const Matrix& matrix, std::size_t row, Size output) {
    const double across = matrix.at(3 * row), down = matrix.at(3 * row + 1),
                 start = matrix.at(3 * row + 2);
    if (!(std::abs(across) * output.width + std::abs(down) * output.height + std::abs(start) <
          farthest_place))
      reject("the matrix must be finite, and lead no further than 2^30 pixels");
    across_ = std::llround(std::ldexp(across, 32));
    down_ = std::llround(std::ldexp(down, 32));
    start_ = std::llround(std::ldexp(start, 32));
  }

  /// The first and the number of the source's pixels that a tile reads. There is at least one.
  std::pair<int, int> reach(Rect tile, int side) const {
    constexpr int taps = 5;
    const int right = tile.x + tile.width - 1, bottom = tile.y + tile.height - 1;
    const auto [low, high] =
        std::minmax({at(tile.x, tile.y), at(right, tile.y), at(tile.x, bottom), at(right, bottom)});
    const auto clamped = [side](std::int64_t place, int beyond) {
      return static_cast<int>(std::clamp<std::int64_t>((place >> 32) + beyond, 0, side - 1));
    };
    return {clamped(low, -taps), clamped(high, taps) - clamped(low, -taps) + 1};
  }

  /// For a tile, whose planes start at the source's pixel `first`.
  void describe(Rect tile, int first, Fixed& start, Fixed& across, Fixed& down) const {
    const auto fixed = [](std::int64_t value) {
      return Fixed{static_cast<uint>(value), static_cast<int>(value >> 32)};
    };
    start = fixed(at(tile.x, tile.y) - (std::int64_t{first} << 32));
    across = fixed(across_);
    down = fixed(down_);
  }

 private:
  std::int64_t at(int x, int y) const { return start_ + x * across_ + y * down_; }

  std::int64_t across_, down_, start_;
};

struct WarpCall {
  const View& source;
  const Target& destination;
  FixedAxis x, y;
  const WarpOptions& options;

  /// Halves the tile until it fits the budget.
  void run(Chain& chain, Rect tile) const {
    const auto [left, width] = x.reach(tile, source.image.width());
    const auto [top, height] = y.reach(tile, source.image.height());
    const Format format = destination.format();
    PlaneStack planes({width, height}, channels_of(format));
    const std::size_t bytes =
        planes.bytes() + area({tile.width, tile.height}) * pixel_bytes(format);
    const RuntimeState& runtime = chain.runtime();
    if (bytes >
        std::min<std::size_t>(runtime.default_budget() / 4, runtime.device.max_allocation)) {
      Rect first = tile, second = tile;
      if (tile.height >= tile.width) {
        second.y += first.height /= 2;
        second.height -= first.height;
      } else {
        second.x += first.width /= 2;
        second.width -= first.width;
      }
      run(chain, first);
      return run(chain, second);
    }

    const std::size_t held = chain.scratch_count();
    const Rect part{left, top, width, height};
    planes.buffer = chain.scratch(planes.bytes());
    const ImageView pixels = read_whole(chain, source.image.region(part));
    import_planes(chain, pixels,
                  is_given(source.mask) ? read_whole(chain, source.mask.region(part)) : ImageView{},
                  options.nodata, 0, planes);
    Warping how{};
    x.describe(tile, left, how.x, how.x_across, how.x_down);
    y.describe(tile, top, how.y, how.y_across, how.y_down);
    how.width = tile.width;
    how.height = tile.height;
    how.element = static_cast<int>(element_of(format));
    how.channels = channels_of(format);
    how.outside = static_cast<float>(
        std::abs(options.outside) > FLT_MAX ? options.outside * INFINITY : options.outside);
    how.keeps_nan = !is_given(source.mask) && !options.nodata;
    const Target target = destination.region(tile);
    const ImageView output =
        is_on_host(target) ? chain.scratch_image(target.size(), format) : ImageView(target);
    chain.run(chain.kernel(warp_recipe, "warp"),
              {chain.settings().gpu_shapes != 0 ? area(target.size())
                                                : static_cast<std::size_t>(tile.height)},
              planes.buffer, planes.layout, how, output);
    if (is_on_host(target)) {
      download_on(chain, output, target.on_host());
      chain.wait();
    }
    chain.return_scratch(held);
  }
};

}  // namespace

Event warp(const Queue& queue, const View& source, const Target& destination, const Matrix& matrix,
           const WarpOptions& options, const WaitList& wait) {
  const std::vector<Checked> inputs = check_input(queue, source, "source");
  const Checked out = check_output(queue, destination, "destination", inputs[0]);
  const Element element = device_element(inputs[0]);
  expect_shape(out, out.size(), make_format(element, layout_of(inputs[0].format())));
  for (const Checked& input : inputs) expect_apart(input, out);
  if (std::isnan(options.outside) && element != Element::f32)
    reject("the value outside is NaN, which integers cannot hold");
  const WarpCall call{
      source, destination, {matrix, 0, out.size()}, {matrix, 1, out.size()}, options};
  if (has_image_object(source, destination)) {
    BufferCopies copies(queue, wait);
    return copies.write_back(
        warp(queue, copies.of(source), copies.of(destination), matrix, options, copies.wait()));
  }
  if (is_wide(source.image)) {
    Chain(queue, wait).wait_for_queue();
    HostMemory memory;
    const Rebasing none{{}, 1, true};
    const View narrow{narrowed(source, options.nodata, none, "the source", memory), source.mask};
    return warp(queue, narrow, destination, matrix, options);
  }
  Chain chain(queue, wait);
  call.run(chain, {0, 0, out.width(), out.height()});
  return is_on_host(destination) ? Event{} : chain.end();
}

}  // namespace clpix

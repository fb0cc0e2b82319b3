#include "match/engines/transform.hpp"

#include <algorithm>

#include "match/engines/box_sums.hpp"
#include "match/programs.hpp"
#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr std::size_t gpu_group = 256;
constexpr int cpu_lanes = 16;

cl_mem twiddles(RuntimeState& runtime, int prime, bool inverted) {
  const std::string name = "twiddles " + std::to_string(2 * prime + (inverted ? 1 : 0));
  return runtime.lazy_resource<cl::Buffer>(name, [&] {
    std::vector<Factor> table = twiddle_table(primes.at(prime), inverted);
    return std::make_shared<cl::Buffer>(
        allocate(runtime.context(), runtime.device, table.size() * sizeof(Factor),
                 CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, table.data()));
  })();
}

}  // namespace

Transform::Transform(Chain& chain, const Tiling& tiling, int prime, bool mirrored)
    : chain_(chain),
      gpu_(chain.settings().gpu_shapes != 0),
      field_(prime_field(primes.at(prime))),
      roots_(twiddles(chain.runtime(), prime, mirrored)),
      inverse_roots_(twiddles(chain.runtime(), prime, !mirrored)),
      tiles_{tiling.log_width,
             tiling.log_height,
             1,
             1,
             0,
             0,
             0,
             0,
             middle_levels_for(tiling.log_width, tiling.log_height)} {}

Transform::Transform(Chain& chain, const Tiling& tiling, Size outputs, int prime)
    : Transform(chain, tiling, prime, false) {
  const Size step = tiling.step;
  tiles_.across = divide_up(outputs.width, step.width);
  tiles_.count = tiles_.across * divide_up(outputs.height, step.height);
  tiles_.step_x = step.width;
  tiles_.step_y = step.height;
  tiles_.live_out =
      live_lines({std::min(outputs.width, step.width), std::min(outputs.height, step.height)});
}

Transform::Transform(Chain& chain, const Tiling& tiling, std::size_t templates, int prime)
    : Transform(chain, tiling, prime, true) {
  tiles_.count = static_cast<int>(templates);
}

int Transform::live_lines(Size extent) const {
  const int lines = gpu_ ? std::min(extent.width, 1 << tiles_.log_width)
                         : std::min(extent.height, 1 << tiles_.log_height);
  const int unit = gpu_ ? std::min(static_cast<int>(gpu_group), 1 << tiles_.log_width) : cpu_lanes;
  return round_up(std::max(lines, 1), unit);
}

Grid Transform::column_grid(int columns, int levels, std::size_t jobs) const {
  return {static_cast<std::size_t>(columns >> (12 - levels)) * gpu_group,
          std::size_t{1} << (tiles_.log_height - levels), count() * jobs};
}

template <class... Source>
void Transform::load_from(const TermImage& image, Size extent, cl_mem data,
                          const Source&... source) {
  tiles_.live_in = live_lines(extent);
  Kernel& kernel = chain_.kernel(load_variant(image.element()), "ntt_load");
  if (!gpu_) {
    chain_.run(kernel, {static_cast<std::size_t>(tiles_.live_in / cpu_lanes), count()}, source...,
               data, tiles_, roots_, field_);
    return;
  }
  const int low = lower_levels() + tiles_.middle_levels, high = tiles_.log_height - low;
  chain_.run(kernel, column_grid(tiles_.live_in, high), source..., data, tiles_, low, high, roots_,
             field_);
  if (lower_levels() == 0) return;
  chain_.run(chain_.kernel(ntt_recipe, "ntt_columns"), column_grid(tiles_.live_in, low), data,
             tiles_, low, roots_, field_);
}

void Transform::load(const TermImage& image, int channel, Term term, cl_mem data) {
  load_from(image, image.pixels.size(), data, image.term(channel, term), Batch{}, cl_mem{},
            cl_int4{});
}

void Transform::load(const JobBatch& batch, Rect piece, int channel, Term term, cl_mem data) {
  load_from(batch.templates, {piece.width, piece.height}, data, batch.templates.term(channel, term),
            batch.jobs(), as_int4(piece));
}

void Transform::middle(cl_mem from, cl_mem to, cl_int steps, const Weights& weights) {
  const std::size_t jobs = weights.jobs;
  cl_mem second = weights.buffer, forward = roots_;
  Factors factors{0, 1, weights.first};
  if (weights.unfinished != Size{}) {
    std::swap(from, second);
    factors = {1, 0, 0};
    steps |= STEP_FORWARD;
    forward = inverse_roots_;
    tiles_.live_in = live_lines(weights.unfinished);
  }
  const Grid grid =
      gpu_ ? Grid{jobs * gpu_group, count() << (tiles_.log_width + tiles_.log_height - 13)}
           : Grid{(std::size_t{1} << tiles_.log_width) / cpu_lanes, count(), jobs};
  chain_.run(chain_.kernel(ntt_recipe, "ntt_middle"), grid, from, to, second, factors, tiles_,
             steps, forward, inverse_roots_, field_);
}

void Transform::load_each(const JobBatch& regions, Size size, int channel, Term term, cl_mem data) {
  Transform each = *this;
  each.tiles_.count = regions.run.count;
  each.tiles_.step_x = each.tiles_.step_y = 0;
  each.load(regions, {0, 0, size.width, size.height}, channel, term, data);
  tiles_.live_in = each.tiles_.live_in;
}

void Transform::middle_of_each(cl_mem from, cl_mem to, cl_int steps, cl_mem weights,
                               std::size_t jobs) {
  Tiles tiles = tiles_;
  tiles.count = 1;
  // A GPU's group takes 8192 points, so two tiles of 4096 pass for one.
  const bool pairs = gpu_ && tiles.log_width + tiles.log_height == 12;
  tiles.log_height += pairs ? 1 : 0;
  const Grid grid = gpu_ ? Grid{(pairs ? divide_up<std::size_t>(jobs, 2) : jobs) * gpu_group,
                                std::size_t{1} << (tiles.log_width + tiles.log_height - 13)}
                         : Grid{(std::size_t{1} << tiles.log_width) / cpu_lanes, 1, jobs};
  chain_.run(chain_.kernel(ntt_recipe, "ntt_middle"), grid, from, to, weights, Factors{1, 1, 0},
             tiles, steps, roots_, inverse_roots_, field_);
}

void Transform::store(cl_mem data, const SumTarget& to, const SumPlanes& digit, std::size_t jobs) {
  Kernel& kernel = chain_.kernel(ntt_recipe, "ntt_store");
  const std::tuple result(inverse_roots_, field_,
                          output_scale(field_.p, tiles_.log_width + tiles_.log_height), to.buffer,
                          to.planes, digit);
  if (!gpu_) {
    chain_.run(kernel, {static_cast<std::size_t>(tiles_.live_out / cpu_lanes), count() * jobs},
               data, tiles_, result);
    return;
  }
  const auto undo = [&](int low, int levels) {
    chain_.run(kernel, column_grid(tiles_.live_out, levels, jobs), data, tiles_, low, levels,
               result);
  };
  if (lower_levels() != 0) undo(0, lower_levels());
  const int low = lower_levels() + tiles_.middle_levels;
  undo(low, tiles_.log_height - low);
}

}  // namespace clpix::detail

#include "match/transform.hpp"

#include <algorithm>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

constexpr Variant ntt{match_ntt};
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

Transform::Transform(Chain& chain, const Plan& plan, Size outputs, int prime, bool mirrored)
    : chain_(chain),
      gpu_(chain.settings().gpu_shapes != 0),
      field_(field_of(primes.at(prime))),
      roots_(twiddles(chain.runtime(), prime, mirrored)),
      inverse_roots_(twiddles(chain.runtime(), prime, !mirrored)),
      tiles_{plan.log_width,
             plan.log_height,
             divide_up(outputs.width, plan.step.width),
             plan.step.width,
             plan.step.height,
             0,
             0},
      count_(area({tiles_.across, divide_up(outputs.height, plan.step.height)})) {
  tiles_.live_out = live_lines(
      {std::min(outputs.width, plan.step.width), std::min(outputs.height, plan.step.height)});
}

int Transform::live_lines(Size extent) const {
  const int lines = gpu_ ? std::min(extent.width, 1 << tiles_.log_width)
                         : std::min(extent.height, 1 << tiles_.log_height);
  return round_up(std::max(lines, 1), gpu_ ? static_cast<int>(gpu_group) : cpu_lanes);
}

Grid Transform::column_grid(int columns, int levels) const {
  return {static_cast<std::size_t>(columns >> (12 - levels)) * gpu_group,
          std::size_t{1} << (tiles_.log_height - levels), count_};
}

void Transform::load(const Source& source, int channel, Term term, cl_mem data) {
  tiles_.live_in = live_lines(source.pixels.size());
  Kernel& kernel = chain_.kernel(source.variant(), "ntt_load");
  if (!gpu_) {
    chain_.run(kernel, {static_cast<std::size_t>(tiles_.live_in / cpu_lanes), count_},
               source.channel(channel, term), data, tiles_, roots_, field_);
    return;
  }
  const int low = lower_levels(), high = tiles_.log_height - low;
  chain_.run(kernel, column_grid(tiles_.live_in, high), source.channel(channel, term), data, tiles_,
             low, high, roots_, field_);
  if (low == 0) return;
  chain_.run(chain_.kernel(ntt, "ntt_columns"), column_grid(tiles_.live_in, low), data, tiles_, low,
             roots_, field_);
}

void Transform::middle(cl_mem from, cl_mem to, cl_mem weights, cl_int steps) {
  const Grid grid = gpu_ ? Grid{(count_ << (tiles_.log_width + tiles_.log_height)) / 32}
                         : Grid{(std::size_t{1} << tiles_.log_width) / cpu_lanes, count_};
  chain_.run(chain_.kernel(ntt, "ntt_middle"), grid, from, to, weights, tiles_, steps, roots_,
             inverse_roots_, field_);
}

void Transform::store(cl_mem data, const Block& block, int plane) {
  Kernel& kernel = chain_.kernel(ntt, "ntt_store");
  const Factor scale = output_scale(field_.p, tiles_.log_width + tiles_.log_height);
  if (!gpu_) {
    chain_.run(kernel, {static_cast<std::size_t>(tiles_.live_out / cpu_lanes), count_}, data,
               tiles_, inverse_roots_, field_, scale, block.sums, block.planes, plane);
    return;
  }
  const auto undo = [&](int low, int levels) {
    chain_.run(kernel, column_grid(tiles_.live_out, levels), data, tiles_, low, levels,
               inverse_roots_, field_, scale, block.sums, block.planes, plane);
  };
  if (lower_levels() != 0) undo(0, lower_levels());
  undo(lower_levels(), tiles_.log_height - lower_levels());
}

}  // namespace clpix::detail

#include "clpix/minmax.hpp"

#include <algorithm>
#include <cstddef>
#include <tuple>

#include "ops/spans.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace detail {
extern const Recipe minmax_recipe{
    "minmax", "minmax", "ops/minmax.cl", Elements::pixels, 0, [](const Settings&) {
      return define("FOUND", offsetof(DeviceMinMax, found) / 4) +
             define("VALUE", offsetof(DeviceMinMax, min) / 4) +
             define("PLACE", offsetof(DeviceMinMax, min_x) / 4) +
             define("RESERVED", offsetof(DeviceMinMax, reserved) / 4) +
             define("RESULT_WORDS", sizeof(DeviceMinMax) / 4);
    }};
}

namespace {

template <class View>
std::vector<Checked> check_arguments(const Queue& queue, const View& image, const View& mask) {
  std::vector<Checked> inputs{check_view(queue, image, "image", Use::read)};
  expect_pixels(inputs[0]);
  expect_one_channel(inputs[0]);
  if (is_given(mask)) {
    inputs.push_back(check_view(queue, mask, "mask", Use::read));
    expect_shape(inputs[1], image.size(), Format::gray8);
  }
  return inputs;
}

std::size_t workspace_bytes(const Chain& chain) {
  return chain.runtime().reduction_groups() * sizeof(DeviceMinMax);
}

/// Returns the number of partial results in the workspace.
std::size_t enqueue_scan(Chain& chain, const ImageView& image, const ImageView& mask,
                         cl_mem workspace) {
  const Variant variant{minmax_recipe, element_of(image.format())};
  const Spans spans =
      cut_into_spans(chain, variant, joined_rows(image.size(), {image, mask}), image);
  Kernel& scan = chain.kernel(variant, is_given(mask) ? "minmax_scan_masked" : "minmax_scan");
  const std::size_t groups =
      std::min(chain.runtime().reduction_groups(), divide_up<std::size_t>(spans.count, 1024));
  const Grid grid{groups * scan.group_size};
  const std::tuple arguments(image, spans, image.width(), workspace);
  is_given(mask) ? chain.run(scan, grid, arguments, mask) : chain.run(scan, grid, arguments);
  return groups;
}

void merge(MinMax& all, const MinMax& part) {
  if (!part.found) return;
  const auto rank = [](double value, Point at) { return std::tuple(value, at.y, at.x); };
  if (!all.found || rank(part.min, part.min_at) < rank(all.min, all.min_at)) {
    all.min = part.min;
    all.min_at = part.min_at;
  }
  if (!all.found || rank(-part.max, part.max_at) < rank(-all.max, all.max_at)) {
    all.max = part.max;
    all.max_at = part.max_at;
  }
  all.found = true;
}

/// The host joins the groups' results sooner than another kernel could start.
MinMax find_extremes(Chain& chain, const ImageView& image, const ImageView& mask, cl_mem workspace,
                     Point corner) {
  if (const PinnedBlock* block = chain.host_visible(workspace_bytes(chain)))
    workspace = block->buffer();
  const std::size_t count = enqueue_scan(chain, image, mask, workspace);
  MinMax all;
  for (const DeviceMinMax& part : chain.fetch<DeviceMinMax>(workspace, count)) {
    merge(all, {part.found != 0,
                part.min,
                part.max,
                {corner.x + part.min_x, corner.y + part.min_y},
                {corner.x + part.max_x, corner.y + part.max_y}});
  }
  return all;
}

}  // namespace

MinMax minmax(const Queue& queue, const ImageView& image, const ImageView& mask,
              const WaitList& wait) {
  check_arguments(queue, image, mask);
  Chain chain(queue, wait);
  return find_extremes(chain, image, mask, chain.scratch(workspace_bytes(chain)), {});
}

MinMax minmax(const Queue& queue, const ConstHostView& image, const ConstHostView& mask,
              const WaitList& wait) {
  check_arguments(queue, image, mask);
  Chain chain(queue, wait);
  MinMax all;
  std::mutex mutex;
  for_each_band(
      chain, {image, mask}, {}, workspace_bytes(chain), [&](Chain& lane, const Band& band) {
        const MinMax part =
            find_extremes(lane, band.inputs[0], band.inputs[1], band.workspace, band.corner);
        const std::lock_guard lock(mutex);
        merge(all, part);
      });
  return all;
}

Event minmax_into(const Queue& queue, const ImageView& image, const ImageView& mask, cl_mem result,
                  std::size_t offset, const WaitList& wait) {
  const std::vector<Checked> inputs = check_arguments(queue, image, mask);
  const ImageView words{result, {sizeof(DeviceMinMax) / 4, 1}, Format::gray32u, 0, offset};
  const Checked out = check_view(queue, words, "result", Use::write);
  for (const Checked& in : inputs) expect_apart(in, out);
  Chain chain(queue, wait);
  cl_mem parts = chain.scratch(workspace_bytes(chain));
  const auto count = static_cast<cl_uint>(enqueue_scan(chain, image, mask, parts));
  chain.run(chain.kernel({minmax_recipe, element_of(image.format())}, "minmax_merge"), {1}, parts,
            count, result, cl_ulong{offset});
  return chain.end();
}

}  // namespace clpix

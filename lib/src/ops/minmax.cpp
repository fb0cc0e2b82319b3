#include "clpix/minmax.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <tuple>

#include "input/host_pixels.hpp"
#include "input/image_objects.hpp"
#include "input/reader.hpp"
#include "ops/spans.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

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

std::vector<Checked> check_arguments(const Queue& queue, const View& view) {
  std::vector<Checked> inputs = check_input(queue, view, "image");
  expect_one_channel(inputs[0]);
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

/// A device would have to round these, and a transfer would cost more than the search.
MinMax wide_extremes(const View& view) {
  MinMax all;
  const void *least = nullptr, *greatest = nullptr;
  all_selected(view, [&](const auto* pixel, int x, int y) {
    const auto value = *pixel;
    if (std::isnan(static_cast<double>(value))) return true;
    if (!all.found || value < *static_cast<decltype(pixel)>(least))
      std::tie(least, all.min, all.min_at) =
          std::tuple(pixel, static_cast<double>(value), Point{x, y});
    if (!all.found || value > *static_cast<decltype(pixel)>(greatest))
      std::tie(greatest, all.max, all.max_at) =
          std::tuple(pixel, static_cast<double>(value), Point{x, y});
    return all.found = true;
  });
  return all;
}

}  // namespace

MinMax minmax(const Queue& queue, const View& image, const WaitList& wait) {
  check_arguments(queue, image);
  if (has_image_object(image)) {
    BufferCopies copies(queue, wait);
    return minmax(queue, copies.of(image), copies.wait());
  }
  Chain chain(queue, wait);
  if (is_wide(image.image)) {
    chain.wait_for_queue();
    return wide_extremes(image);
  }
  MinMax all;
  std::mutex mutex;
  read_in_bands(chain, {image.image, image.mask}, {}, workspace_bytes(chain),
                [&](Chain& lane, const Band& band) {
                  const MinMax part = find_extremes(lane, band.inputs[0], band.inputs[1],
                                                    band.workspace, band.corner);
                  const std::lock_guard lock(mutex);
                  merge(all, part);
                });
  return all;
}

Event minmax_into(const Queue& queue, const Surface& image, const Surface& mask, cl_mem result,
                  std::size_t offset, const WaitList& wait) {
  const std::vector<Checked> inputs = check_arguments(queue, {image, mask});
  const ImageView words{result, {sizeof(DeviceMinMax) / 4, 1}, Format::gray32u, 0, offset};
  const Checked out = check_view(queue, words, "result", Use::write);
  for (const Checked& in : inputs) expect_apart(in, out);
  expect_on_device(inputs[0]);
  if (has_image_object(image, mask)) {
    BufferCopies copies(queue, wait);
    return copies.write_back(
        minmax_into(queue, copies.of(image), copies.of(mask), result, offset, copies.wait()));
  }
  Chain chain(queue, wait);
  cl_mem parts = chain.scratch(workspace_bytes(chain));
  const auto count = static_cast<cl_uint>(enqueue_scan(chain, image, mask, parts));
  chain.run(chain.kernel({minmax_recipe, element_of(image.format())}, "minmax_merge"), {1}, parts,
            count, result, cl_ulong{offset});
  return chain.end();
}

}  // namespace clpix

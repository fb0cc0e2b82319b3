#include "clpix/minmax.hpp"

#include <algorithm>
#include <tuple>

#include "core/basics.hpp"
#include "core/checks.hpp"
#include "core/spans.hpp"
#include "core/transfer.hpp"

namespace clpix {

using namespace detail;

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

std::size_t most_groups(const Chain& chain) {
  return std::size_t{std::max(chain.runtime().device.compute_units, 1U)} *
         static_cast<std::size_t>(chain.settings().reduction_groups);
}

/// Room for a result, and after it two keys from each group.
std::size_t workspace_bytes(const Chain& chain) {
  return sizeof(DeviceMinMax) + most_groups(chain) * 2 * sizeof(cl_long);
}

void enqueue_minmax(Chain& chain, const ImageView& image, const ImageView& mask, cl_mem workspace,
                    cl_mem result, std::size_t offset) {
  const Variant variant{Family::minmax, element_of(image.format())};
  const Spans spans = cut_into_spans(chain, variant, joined_rows(image.size(), {image, mask}));
  Kernel& scan = chain.kernel(variant, "minmax_scan");
  const std::size_t groups =
      std::min(most_groups(chain), divide_up<std::size_t>(spans.count, 1024));
  chain.run(scan, {groups * scan.group_size}, image, mask, spans, workspace);
  chain.run(chain.kernel(variant, "minmax_locate"), {1}, image, mask, spans, workspace,
            static_cast<cl_uint>(groups), image.width(), result, cl_ulong{offset});
}

MinMax find_extremes(Chain& chain, const ImageView& image, const ImageView& mask, cl_mem workspace,
                     Point corner) {
  enqueue_minmax(chain, image, mask, workspace, workspace, 0);
  const DeviceMinMax raw = chain.fetch<DeviceMinMax>(workspace, 1)[0];
  if (raw.found == 0) return {};
  return {true,
          raw.min,
          raw.max,
          {corner.x + raw.min_x, corner.y + raw.min_y},
          {corner.x + raw.max_x, corner.y + raw.max_y}};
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
  enqueue_minmax(chain, image, mask, chain.scratch(workspace_bytes(chain)), result, offset);
  return chain.end();
}

}  // namespace clpix

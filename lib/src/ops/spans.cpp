#include "ops/spans.hpp"

#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail {

Grid grid_of(Spans spans) {
  return {divide_up(spans.count, spans.run)};
}

Spans cut_into_spans(const Chain& chain, Variant variant, Size size, const ImageView& aligned_to) {
  const Settings& settings = chain.settings();
  const bool gpu = settings.gpu_shapes != 0;
  const auto lanes = static_cast<std::size_t>(lanes_of(variant, settings));
  // A row that starts inside a span may need one more.
  const std::size_t spare = gpu && aligned_to.buffer() != nullptr ? lanes - 1 : 0;
  const std::size_t per_row = divide_up(static_cast<std::size_t>(size.width) + spare, lanes);
  const std::uint64_t count = std::uint64_t{per_row} * static_cast<std::uint64_t>(size.height);
  if (count > (std::uint64_t{1} << 31)) {
    throw Error(ErrorKind::unsupported, "the image is too large for one call; pass it in regions");
  }
  return {size.width, static_cast<cl_uint>(per_row), static_cast<cl_uint>(count),
          gpu ? 1 : static_cast<cl_uint>(settings.span_run)};
}

Size joined_rows(Size size, std::initializer_list<ImageView> views) {
  for (const ImageView& view : views) {
    if (view.buffer() == nullptr) continue;
    const std::size_t samples = area(view.size()) * channels_of(view.format());
    if (!is_contiguous(view) || samples > (std::size_t{1} << 30)) return size;
  }
  return {static_cast<int>(area(size)), 1};
}

}  // namespace clpix::detail

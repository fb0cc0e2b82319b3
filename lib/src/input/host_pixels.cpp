#include "input/host_pixels.hpp"

#include <algorithm>
#include <cfloat>

#include "runtime/basics.hpp"
#include "runtime/transfer.hpp"

namespace clpix::detail {

Nodata::Nodata(std::optional<double> value, Format format) : channels_(channels_of(format)) {
  if (!value) return;
  low_ = high_ = element_of(format) == Element::f32 ? static_cast<float>(*value) : *value;
  // Files and people give the largest floats with only a few digits.
  for (const double limit : {double{FLT_MAX}, DBL_MAX}) {
    if (!(std::abs(std::abs(*value) / limit - 1) < 1e-3)) continue;
    const double inner = std::copysign(limit * 0.999, *value), outer = inner * 1.002;
    std::tie(low_, high_) = std::minmax(inner, outer);
  }
}

HostView HostMemory::allocate(Size size, Format format) {
  std::unique_ptr<char[]> block(new char[area(size) * pixel_bytes(format)]);
  return {blocks_.emplace_back(std::move(block)).get(), size, format};
}

Surface HostMemory::copy(const Surface& surface) {
  if (!is_given(surface)) return surface;
  const HostView own = allocate(surface.size(), surface.format());
  copy_rows(surface, own);
  return own;
}

Surface HostMemory::fetch(Chain& chain, const Surface& surface) {
  if (surface.storage() != Storage::buffer) return surface;
  const HostView copy = allocate(surface.size(), surface.format());
  download_on(chain, surface, copy);
  return copy;
}

View HostMemory::fetch_now(Chain& chain, const View& view) {
  const View fetched{fetch(chain, view.image), fetch(chain, view.mask)};
  chain.wait_for_queue();
  return fetched;
}

HostView eroded(const Surface& mask, int height, int reach, HostMemory& memory) {
  const HostView result = memory.allocate(mask.size(), Format::gray8);
  const int width = mask.width();
  // A pixel that is not selected spoils the next 2 * reach places, whose middles lie behind.
  const auto sweep = [reach](std::uint8_t* line, int length, std::size_t step) {
    int spoilt = 0;
    for (std::int64_t i = 0; i < std::int64_t{length} + reach; ++i) {
      spoilt = i < length && line[i * step] == 0 ? 2 * reach + 1 : std::max(spoilt - 1, 0);
      if (i >= reach) line[(i - reach) * step] = spoilt == 0 ? 1 : 0;
    }
  };
  copy_rows(mask, result);
  auto* const pixels = static_cast<std::uint8_t*>(result.data());
  for (int y = 0; y < mask.height(); ++y) sweep(pixels + area({width, y}), width, 1);
  for (int top = 0; top < mask.height(); top += height) {
    for (int x = 0; x < width; ++x) sweep(pixels + area({width, top}) + x, height, width);
  }
  return result;
}

}  // namespace clpix::detail

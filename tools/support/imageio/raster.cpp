#include "imageio/raster.hpp"

#include <algorithm>
#include <limits>
#include <new>

#include "os/os.hpp"

namespace clpix::tools {
namespace {

// Drivers that share the host's memory use page-aligned pixels without a copy.
constexpr std::align_val_t alignment{4096};

}  // namespace

Raster::Raster(Size size, Element element, int channels)
    : size_(size), element_(element), channels_(channels) {
  const std::uint64_t pixels = static_cast<std::uint64_t>(size.width) * size.height;
  if (pixels > std::numeric_limits<std::ptrdiff_t>::max() / pixel_bytes()) throw std::bad_alloc();
  data_.reset(::operator new(byte_count(), alignment));
  prefer_large_pages(data(), byte_count());
}

void Raster::Free::operator()(void* data) const {
  ::operator delete(data, alignment);
}

Format Raster::format() const {
  if (channels_ == 1) return make_format(element_);
  return make_format(element_, channels_ == 3 ? Layout::rgb : Layout::rgba);
}

void Raster::keep_channels(int count) {
  if (count >= channels_) return;
  with_type(element_, [&, pixels = pixel_count(), step = channels_](auto type) {
    auto* to = data<decltype(type)>();
    const auto* from = to;
    for (std::size_t i = 0; i < pixels; ++i, from += step) {
      for (int c = 0; c < count; ++c) *to++ = from[c];
    }
  });
  channels_ = count;
}

std::string depth_name(Element element) {
  if (element == Element::f32) return "floating-point";
  return (element == Element::s16 ? "signed " : "") + std::to_string(8 * element_bytes(element)) +
         "-bit";
}

Raster nonzero_mask(const Raster& raster, int first, int count) {
  Raster mask(raster.size(), Format::gray8);
  with_type(raster.element(), [&, step = raster.channels()](auto type) {
    const auto* pixel = raster.data<decltype(type)>();
    std::generate_n(mask.data(), mask.pixel_count(), [&] {
      const bool set =
          std::any_of(pixel + first, pixel + first + count, [](auto v) { return v != 0; });
      pixel += step;
      return set ? 255 : 0;
    });
  });
  return mask;
}

}  // namespace clpix::tools

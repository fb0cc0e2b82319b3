#include "imageio/raster.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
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
  if (channels_ == 2) return make_format(element_, Layout::gray_alpha);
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

std::string exact_text(double value) {
  std::array<char, 32> text{};
  for (int digits = 15; digits <= 17; ++digits) {
    std::snprintf(text.data(), text.size(), "%.*g", digits, value);
    if (std::strtod(text.data(), nullptr) == value) break;
  }
  return text.data();
}

std::string depth_name(Element element) {
  if (is_float(element)) return "floating-point";
  return (is_signed(element) ? "signed " : "") + std::to_string(8 * element_bytes(element)) +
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

Raster differing_pixels(const Raster& raster, int count, double value) {
  Raster mask(raster.size(), Format::gray8);
  with_type(raster.element(), [&, step = raster.channels()](auto type) {
    const auto sample = as_sample<decltype(type)>(value);
    const auto differs = [sample, value, is_nan = std::isnan(value)](auto v) {
      if (is_float_limit(value)) return !is_float_limit(v) || (1.0 * v < 0) != (value < 0);
      return !sample || (is_nan ? !std::isnan(v) : v != *sample);
    };
    const auto* pixel = raster.data<decltype(type)>();
    std::generate_n(mask.data(), mask.pixel_count(), [&] {
      const bool set = std::any_of(pixel, pixel + count, differs);
      pixel += step;
      return set ? 255 : 0;
    });
  });
  return mask;
}

Raster cropped(const Raster& raster, Rect part) {
  if (raster.empty()) return {};
  Raster result({part.width, part.height}, raster.element(), raster.channels());
  for (int y = 0; y < part.height; ++y) {
    std::memcpy(result.row(y), raster.row(part.y + y) + part.x * raster.pixel_bytes(),
                result.row_bytes());
  }
  return result;
}

Raster channel_of(const Raster& raster, int channel) {
  Raster result(raster.size(), raster.element(), 1);
  with_type(raster.element(), [&, step = raster.channels()](auto type) {
    using T = decltype(type);
    for (std::size_t i = 0, count = result.pixel_count(); i < count; ++i)
      result.data<T>()[i] = raster.data<T>()[i * step + channel];
  });
  return result;
}

}  // namespace clpix::tools

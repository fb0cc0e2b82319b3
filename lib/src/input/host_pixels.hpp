// Looking at pixels on the host: those of templates, and those of types that no device takes.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "runtime/chain.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail {

/// A value for each channel.
using Colour = std::array<double, 4>;

/// Calls `work` with a value of the C++ type that `element` stands for.
template <class Work>
auto with_type(Element element, const Work& work) {
  switch (element) {
    case Element::u8: return work(std::uint8_t{});
    case Element::u16: return work(std::uint16_t{});
    case Element::s16: return work(std::int16_t{});
    case Element::f32: return work(float{});
    case Element::u32: return work(std::uint32_t{});
    case Element::s32: return work(std::int32_t{});
    case Element::u64: return work(std::uint64_t{});
    case Element::s64: return work(std::int64_t{});
    default: return work(double{});
  }
}

/// Null for a surface that is not given.
template <class T = std::uint8_t>
const T* row_at(const Surface& surface, int y) {
  return reinterpret_cast<const T*>(static_cast<const char*>(surface.data()) +
                                    static_cast<std::size_t>(y) * surface.pitch());
}

/// Calls `work(samples, x, y)` for each pixel that the mask selects, until that returns false.
template <class Work>
bool all_selected(const View& view, const Work& work) {
  return with_type(element_of(view.image.format()), [&](auto type) {
    const std::size_t channels = channels_of(view.image.format());
    for (int y = 0; y < view.image.height(); ++y) {
      const auto* const row = row_at<decltype(type)>(view.image, y);
      const std::uint8_t* const mask = row_at(view.mask, y);
      for (int x = 0; x < view.image.width(); ++x) {
        if ((mask == nullptr || mask[x] != 0) && !work(row + x * channels, x, y)) return false;
      }
    }
    return true;
  });
}

/// Tells the pixels that have the nodata value in every channel.
class Nodata {
 public:
  Nodata(std::optional<double> value, Format format);

  template <class T>
  bool is_at(const T* pixel) const {
    return std::all_of(pixel, pixel + channels_, [&](T sample) {
      return static_cast<double>(sample) >= low_ && static_cast<double>(sample) <= high_;
    });
  }

 private:
  int channels_;
  double low_ = NAN, high_ = NAN;
};

/// The images that a call makes on the host. It must outlive the call's chain.
class HostMemory {
 public:
  /// Its pixels are undefined, and its rows have no gaps.
  HostView allocate(Size size, Format format);
  /// Of a surface on the host, unless it is not given.
  Surface copy(const Surface& surface);
  /// The surface itself, or a copy that has arrived by the chain's next wait_for_queue().
  Surface fetch(Chain& chain, const Surface& surface);
  /// The same for a view, but it waits.
  View fetch_now(Chain& chain, const View& view);

  /// The images that it holds. All but the first `count` can go early, once no command reads them.
  std::size_t count() const { return blocks_.size(); }
  void free_after(std::size_t count) { blocks_.resize(count); }

 private:
  std::vector<std::unique_ptr<char[]>> blocks_;
};

/// The pixels of a mask that have none but selected ones within `reach` rows and columns, in frames
/// of this `height`.
HostView eroded(const Surface& mask, int height, int reach, HostMemory& memory);

}  // namespace clpix::detail

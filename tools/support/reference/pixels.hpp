// Host images, and access to their samples whatever the element type.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "clpix/view.hpp"

namespace clpix::reference {

/// A host view that owns ordinary memory, at first all zero. Copies share the pixels.
class Pixels : public HostView {
 public:
  Pixels() = default;
  Pixels(Size size, Format format);

 private:
  std::shared_ptr<void> owner_;
};

/// Calls `work` with a value of the C++ type that holds one sample.
template <class Work>
auto with_sample_type(Format format, const Work& work) {
  switch (element_of(format)) {
    case Element::u8: return work(std::uint8_t{});
    case Element::u16: return work(std::uint16_t{});
    case Element::s16: return work(std::int16_t{});
    case Element::u32: return work(std::uint32_t{});
    default: return work(float{});
  }
}

template <class T>
const T* row(const ConstHostView& view, int y) {
  return reinterpret_cast<const T*>(static_cast<const char*>(view.data()) + y * view.pitch());
}

template <class T>
T* row(const HostView& view, int y) {
  return reinterpret_cast<T*>(static_cast<char*>(view.data()) + y * view.pitch());
}

inline bool is_float(Format format) {
  return element_of(format) == Element::f32;
}

inline std::size_t area(Size size) {
  return static_cast<std::size_t>(size.width) * static_cast<std::size_t>(size.height);
}

struct Limits {
  double low = 0;
  double high = 0;
};

/// The range of an integer type. For f32 it is -1 to 1, as the range of typical data.
Limits limits_of(Format format);

double sample(const ConstHostView& view, Point at, int channel = 0);
/// The value must fit the element type.
void set_sample(const HostView& view, Point at, int channel, double value);
void set_pixel(const HostView& view, Point at, double value);
void fill(const HostView& view, double value);

/// Copies `source` into `destination`, with its corner at `at`.
void paste(const ConstHostView& source, const HostView& destination, Point at = {});
Pixels copy_of(const ConstHostView& source);
Pixels crop(const ConstHostView& source, Point at, Size size);

/// Empty if both hold the same bits, or NaN in the same places; else the first difference in words.
std::string difference(const ConstHostView& actual, const ConstHostView& expected);

/// "(3, 4)"
std::string describe(Point at);
/// With enough digits to tell any two floats apart.
std::string describe(double value);

}  // namespace clpix::reference

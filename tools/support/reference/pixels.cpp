#include "reference/pixels.hpp"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <new>
#include <sstream>

namespace clpix::reference {

Pixels::Pixels(Size size, Format format)
    : owner_(std::calloc(area(size), pixel_bytes(format)), [](void* data) { std::free(data); }) {
  if (!owner_ && area(size) != 0) throw std::bad_alloc();
  HostView::operator=({owner_.get(), size, format});
}

Limits limits_of(Format format) {
  switch (element_of(format)) {
    case Element::u8: return {0, UINT8_MAX};
    case Element::u16: return {0, UINT16_MAX};
    case Element::s16: return {INT16_MIN, INT16_MAX};
    case Element::u32: return {0, UINT32_MAX};
    default: return {-1, 1};
  }
}

double sample(const ConstHostView& view, Point at, int channel) {
  return with_sample_type(view.format(), [&](auto type) -> double {
    return row<decltype(type)>(view, at.y)[at.x * channels_of(view.format()) + channel];
  });
}

void set_sample(const HostView& view, Point at, int channel, double value) {
  with_sample_type(view.format(), [&](auto type) {
    using T = decltype(type);
    row<T>(view, at.y)[at.x * channels_of(view.format()) + channel] = static_cast<T>(value);
  });
}

void set_pixel(const HostView& view, Point at, double value) {
  for (int c = 0; c < channels_of(view.format()); ++c) set_sample(view, at, c, value);
}

void fill(const HostView& view, double value) {
  for (int y = 0; y < view.height(); ++y) {
    for (int x = 0; x < view.width(); ++x) set_pixel(view, {x, y}, value);
  }
}

void paste(const ConstHostView& source, const HostView& destination, Point at) {
  const HostView target = destination.region({at.x, at.y, source.width(), source.height()});
  for (int y = 0; y < source.height(); ++y) {
    std::memcpy(row<char>(target, y), row<char>(source, y), source.row_bytes());
  }
}

Pixels copy_of(const ConstHostView& source) {
  Pixels copy{source.size(), source.format()};
  paste(source, copy);
  return copy;
}

Pixels crop(const ConstHostView& source, Point at, Size size) {
  return copy_of(source.region({at.x, at.y, size.width, size.height}));
}

std::string difference(const ConstHostView& actual, const ConstHostView& expected) {
  if (actual.size() != expected.size() || actual.format() != expected.format()) {
    return "the sizes or formats differ";
  }
  for (int y = 0; y < actual.height(); ++y) {
    if (std::memcmp(row<char>(actual, y), row<char>(expected, y), actual.row_bytes()) == 0)
      continue;
    for (int x = 0; x < actual.width(); ++x) {
      for (int c = 0; c < channels_of(actual.format()); ++c) {
        const double got = sample(actual, {x, y}, c);
        const double wanted = sample(expected, {x, y}, c);
        if (std::isnan(got) && std::isnan(wanted)) continue;
        if (got == wanted && std::signbit(got) == std::signbit(wanted)) continue;
        return "channel " + std::to_string(c) + " at " + describe(Point{x, y}) + " is " +
               describe(got) + ", not " + describe(wanted);
      }
    }
  }
  return {};
}

std::string describe(Point at) {
  return "(" + std::to_string(at.x) + ", " + std::to_string(at.y) + ")";
}

std::string describe(double value) {
  std::ostringstream text;
  text.precision(11);
  text << value;
  return text.str();
}

}  // namespace clpix::reference

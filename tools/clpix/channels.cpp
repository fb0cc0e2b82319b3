#include "channels.hpp"

#include <algorithm>

#include "clpix/grayscale.hpp"
#include "common/printable.hpp"

namespace clpix::tools {
namespace {

/// NumPy code that takes `a` from the narrower type to the wider.
std::string widening(Element narrow, Element wide) {
  if (wide >= Element::f32) return "a.astype('float32')";
  if (narrow != Element::u8) return "a.astype('float32'), for both";
  return wide == Element::s16 ? "a.astype('int16')"
                              : "a.astype('uint16'), times 257 if white must stay white";
}

}  // namespace

std::string named(const Picture& picture) {
  return in_quotes(picture.path);
}

Picture copy_of(const Picture& picture) {
  const Raster& pixels = picture;
  return {copy_of(pixels), picture, picture, copy_of(picture.opacity), copy_of(picture.valid)};
}

void turn_gray(Session& session, Picture& picture) {
  if (picture.channels() == 1) return;
  session.step("turning to gray");
  Raster gray(picture.size(), result_element(picture.element()), 1);
  grayscale(session.queue(), picture.counted(), gray.view());
  picture.pixels() = std::move(gray);
}

void fit_palette(Session& session, Picture& picture, Element other) {
  if (!picture.deep_palette || other != Element::u8) return;
  session.note("the 16-bit palette of " + named(picture) +
               " is cut to 8 bits, to fit the other picture");
  Raster narrow(picture.size(), Element::u8, picture.channels());
  const std::uint16_t* wide = picture.data<std::uint16_t>();
  std::transform(wide, wide + narrow.sample_count(), narrow.data(),
                 [](std::uint16_t value) { return value >> 8; });
  picture.pixels() = std::move(narrow);
  picture.deep_palette = false;
}

void require_same_size(const Picture& a, const Picture& b) {
  if (a.whole == b.whole) return;
  throw Error(ErrorKind::invalid_argument, named(a) + " is " + to_string(a.whole) + " but " +
                                               named(b) + " is " + to_string(b.whole) +
                                               "; they must have the same size");
}

void require_same_depth(const Picture& a, const Picture& b) {
  if (result_element(a.element()) == result_element(b.element())) return;
  const auto depth = [](const Picture& picture) {
    return named(picture) + " is " + depth_name(picture.element()) + " (" +
           to_string(picture.element()) + ")";
  };
  const Element narrow = std::min(a.element(), b.element());
  const Element wide = std::max(a.element(), b.element());
  throw Error(ErrorKind::invalid_argument,
              depth(a) + " but " + depth(b) +
                  ". Save both at the same depth, or convert the shallower one (in NumPy: " +
                  widening(narrow, wide) + ").");
}

}  // namespace clpix::tools

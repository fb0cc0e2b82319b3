#include "channels.hpp"

#include "clpix/grayscale.hpp"

namespace clpix::tools {
namespace {

/// NumPy code that takes `a` from the narrower type to the wider.
std::string widening(Element narrow, Element wide) {
  if (wide == Element::f32) return "a.astype('float32')";
  if (narrow != Element::u8) return "a.astype('float32'), for both";
  return wide == Element::s16 ? "a.astype('int16')"
                              : "a.astype('uint16'), times 257 if white must stay white";
}

}  // namespace

std::string named(const Picture& picture) {
  return "'" + picture.path + "'";
}

void turn_gray(Session& session, Raster& pixels) {
  if (pixels.channels() == 1) return;
  session.step("turning to gray");
  Raster gray(pixels.size(), pixels.element(), 1);
  grayscale(session.queue(), pixels.view(), gray.view());
  pixels = std::move(gray);
}

Raster read_mask(Session& session, const std::string& path, const Picture& masked) {
  Picture file = session.read(path);
  require_same_size(file, masked);
  if (file.format() == Format::gray8 && file.visible.empty())
    return std::move(static_cast<Raster&>(file));
  Raster mask = nonzero_mask(file, 0, file.has_alpha && file.channels() == 4 ? 3 : file.channels());
  for (std::size_t i = 0; i < file.visible.pixel_count(); ++i)
    mask.data()[i] &= file.visible.data()[i];
  return mask;
}

void require_same_size(const Picture& a, const Picture& b) {
  if (a.size() == b.size()) return;
  throw Error(ErrorKind::invalid_argument, named(a) + " is " + to_string(a.size()) + " but " +
                                               named(b) + " is " + to_string(b.size()) +
                                               "; they must have the same size");
}

void require_same_depth(const Picture& a, const Picture& b) {
  if (a.element() == b.element()) return;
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

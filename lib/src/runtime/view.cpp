#include "clpix/view.hpp"

#include "runtime/basics.hpp"

namespace clpix {

std::size_t ViewShape::offset_of(Rect rect) const {
  if (rect.x < 0 || rect.y < 0 || rect.width <= 0 || rect.height <= 0 ||
      std::int64_t{rect.x} + rect.width > width() ||
      std::int64_t{rect.y} + rect.height > height()) {
    detail::reject("the region " + to_string(Size{rect.width, rect.height}) + " at (" +
                   std::to_string(rect.x) + ", " + std::to_string(rect.y) +
                   ") is empty or lies outside the " + to_string(size()) + " view");
  }
  return static_cast<std::size_t>(rect.y) * pitch() +
         static_cast<std::size_t>(rect.x) * pixel_bytes(format());
}

// A view with a size but no pixels keeps its side, so that the checks can name its fault.
Surface::Surface(const ImageView& view)
    : ViewShape(view),
      storage_(view.buffer() != nullptr || view.size() != Size{} ? Storage::buffer : Storage::none),
      memory_(view.buffer()),
      offset_(view.offset()) {}

Surface::Surface(const ConstHostView& view)
    : ViewShape(view),
      storage_(view.data() != nullptr || view.size() != Size{} ? Storage::host : Storage::none),
      data_(view.data()) {}

Surface Surface::region(Rect rect) const {
  if (storage_ == Storage::host) return operator ConstHostView().region(rect);
  Surface part = ImageView{memory_, size(), format(), pitch(), offset_}.region(rect);
  part.storage_ = storage_;
  return part;
}

Surface::operator ImageView() const {
  if (storage_ != Storage::buffer && storage_ != Storage::none)
    detail::reject("the pixels are not in a buffer");
  return {memory_, size(), format(), pitch(), offset_};
}

Surface::operator ConstHostView() const {
  if (storage_ != Storage::host && storage_ != Storage::none)
    detail::reject("the pixels are not on the host");
  return {data_, size(), format(), pitch()};
}

Target Target::region(Rect rect) const {
  Target part;
  static_cast<Surface&>(part) = Surface::region(rect);
  return part;
}

HostView Target::on_host() const {
  return {const_cast<void*>(operator ConstHostView().data()), size(), format(), pitch()};
}

}  // namespace clpix

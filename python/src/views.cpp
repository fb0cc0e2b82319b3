// Views of NumPy arrays and of device images. Each keeps what it looks at alive.
#include <algorithm>
#include <climits>

#include "binding.hpp"

namespace clpix::python {
namespace {

using HostArray = nb::ndarray<nb::ro, nb::device::cpu>;

Element element_for(nb::dlpack::dtype type) {
  const auto* const found = std::find(element_types.begin(), element_types.end(), type);
  if (found == element_types.end())
    throw nb::type_error("the pixels have a type that clpix does not take");
  return static_cast<Element>(found - element_types.begin());
}

Format format_for(Element element, std::size_t channels, bool is_bgr) {
  const std::array layouts{Layout::gray, Layout::gray_alpha, is_bgr ? Layout::bgr : Layout::rgb,
                           is_bgr ? Layout::bgra : Layout::rgba};
  return make_format(element, layouts.at(channels - 1));
}

Size size_for(std::size_t width, std::size_t height) {
  if (width > INT_MAX || height > INT_MAX) {
    throw nb::value_error(
        "an image, or a stack in all, must have fewer than 2^31 rows and columns");
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

/// The array is H x W or H x W x C, with gaps only between its rows.
View on_host(const HostArray& array, bool is_bgr) {
  const std::size_t pitch = array.shape(0) > 1 ? array.stride(0) * array.itemsize() : 0;
  return ConstHostView{
      array.data(), size_for(array.shape(1), array.shape(0)),
      format_for(element_for(array.dtype()), array.ndim() == 3 ? array.shape(2) : 1, is_bgr),
      pitch};
}

View on_device(std::intptr_t buffer, std::size_t height, std::size_t width, std::size_t channels,
               Element element, std::size_t pitch, std::size_t offset, bool is_bgr) {
  return ImageView{handle_at<cl_mem>(buffer), size_for(width, height),
                   format_for(element, channels, is_bgr), pitch, offset};
}

/// An array has no order of channels but the one that a call is told, so an image object gets that.
Target object_in_order(std::intptr_t image, bool is_bgr) {
  Target object = image_object(handle_at<cl_mem>(image));
  const Format own = object.format();
  static_cast<ViewShape&>(object) = {object.size(),
                                     format_for(element_of(own), channels_of(own), is_bgr), 0};
  return object;
}

auto describe_object(std::intptr_t image) {
  const Target object = image_object(handle_at<cl_mem>(image));
  const Format format = object.format();
  return std::tuple(object.height(), object.width(), channels_of(format), element_of(format),
                    layout_of(format) == Layout::bgra);
}

}  // namespace

Target target_of(const View& view) {
  const Surface& pixels = view.image;
  if (pixels.storage() == Storage::image_object)
    return object_in_order(address_of(pixels.buffer()), layout_of(pixels.format()) == Layout::bgra);
  if (pixels.storage() != Storage::host) return static_cast<ImageView>(pixels);
  return HostView{const_cast<void*>(pixels.data()), pixels.size(), pixels.format(), pixels.pitch()};
}

void bind_views(nb::module_& module) {
  using namespace nb::literals;
  nb::enum_<Element>(module, "Element")
      .value("uint8", Element::u8)
      .value("uint16", Element::u16)
      .value("int16", Element::s16)
      .value("float32", Element::f32)
      .value("uint32", Element::u32);
  module.def("describe_image_object", describe_object);
  nb::class_<View>(module, "View")
      .def_static(
          "of_image_object",
          [](std::intptr_t image, bool is_bgr) { return View{object_in_order(image, is_bgr)}; })
      .def_static("on_host", on_host, "array"_a.noconvert(), "is_bgr"_a = false,
                  nb::keep_alive<0, 1>())
      .def_static("on_device", on_device, "buffer"_a, "height"_a, "width"_a, "channels"_a,
                  "element"_a, "pitch"_a, "offset"_a, "is_bgr"_a = false)
      .def(
          "set_mask", [](View& view, const View& mask) { view.mask = mask.image; },
          nb::keep_alive<1, 2>());
}

}  // namespace clpix::python

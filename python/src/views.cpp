// Views of NumPy arrays and of device images. Each keeps what it looks at alive.
#include <nanobind/ndarray.h>

#include <algorithm>
#include <climits>

#include "binding.hpp"

namespace clpix::python {
namespace {

using HostArray = nb::ndarray<nb::ro, nb::device::cpu>;

Element element_for(nb::dlpack::dtype type) {
  const std::array types{nb::dtype<std::uint8_t>(),  nb::dtype<std::uint16_t>(),
                         nb::dtype<std::int16_t>(),  nb::dtype<float>(),
                         nb::dtype<std::uint32_t>(), nb::dtype<std::int32_t>(),
                         nb::dtype<std::uint64_t>(), nb::dtype<std::int64_t>(),
                         nb::dtype<double>()};  // In the order of Element.
  const auto* const found = std::find(types.begin(), types.end(), type);
  if (found == types.end()) throw nb::type_error("the pixels have a type that clpix does not take");
  return static_cast<Element>(found - types.begin());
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

}  // namespace

Target target_of(const View& view) {
  const Surface& pixels = view.image;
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
  nb::class_<View>(module, "View")
      .def_static("on_host", on_host, "array"_a.noconvert(), "is_bgr"_a = false,
                  nb::keep_alive<0, 1>())
      .def_static("on_device", on_device, "buffer"_a, "height"_a, "width"_a, "channels"_a,
                  "element"_a, "pitch"_a, "offset"_a, "is_bgr"_a = false)
      .def(
          "set_mask", [](View& view, const View& mask) { view.mask = mask.image; },
          nb::keep_alive<1, 2>());
}

}  // namespace clpix::python

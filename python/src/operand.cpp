#include "operand.hpp"

#include <climits>

namespace clpix::python {
namespace {

using BufferRelease = std::unique_ptr<Py_buffer, void (*)(Py_buffer*)>;

/// From the type's letter, as NumPy and the struct module have it.
Format format_for(char type, Py_ssize_t channels, bool is_bgr) {
  const Layout layout = channels == 1   ? Layout::gray
                        : channels == 3 ? (is_bgr ? Layout::bgr : Layout::rgb)
                                        : (is_bgr ? Layout::bgra : Layout::rgba);
  switch (type) {
    case 'B': return make_format(Element::u8, layout);
    case 'H': return make_format(Element::u16, layout);
    case 'h': return make_format(Element::s16, layout);
    case 'f': return make_format(Element::f32, layout);
    case 'I':
    case 'L': return make_format(Element::u32, layout);
    default: throw nb::type_error("the pixels have a type that clpix does not take");
  }
}

Size size_for(Py_ssize_t width, Py_ssize_t height) {
  if (width > INT_MAX || height > INT_MAX) {
    throw nb::value_error(
        "an image, or a stack in all, must have fewer than 2^31 rows and columns");
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

/// The type's letter and the channels. Nothing unless the array needs no conversion and no copy.
std::optional<std::pair<char, Py_ssize_t>> kind_of_plain(nb::handle object) {
  Py_buffer array;
  if (PyObject_GetBuffer(object.ptr(), &array, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return {};
  }
  const BufferRelease release(&array, PyBuffer_Release);
  // A type that is swapped or misaligned has a mark before its letter.
  const std::string_view type = array.format;
  if (type != "B" && type != "H" && type != "h" && type != "f") return {};
  if (array.len == 0 || array.ndim < 2 || array.ndim > 3) return {};
  const Py_ssize_t channels = array.ndim == 3 ? array.shape[2] : 1,
                   pixel = channels * array.itemsize;
  const bool is_plain = channels != 2 && channels <= 4 &&
                        array.strides[array.ndim - 1] == array.itemsize &&
                        array.strides[1] == pixel && array.strides[0] >= array.shape[1] * pixel;
  return is_plain ? std::optional(std::pair(type[0], channels)) : std::nullopt;
}

}  // namespace

Operand::Operand(nb::handle object, bool is_bgr) {
  if (object.is_none()) return;
  if (nb::isinstance<nb::tuple>(object)) {
    using Count = Py_ssize_t;
    const auto [buffer, height, width, channels, type, pitch, offset] =
        nb::cast<std::tuple<std::intptr_t, Count, Count, Count, char, std::size_t, std::size_t>>(
            object);
    device = {handle_at<cl_mem>(buffer), size_for(width, height),
              format_for(type, channels, is_bgr), pitch, offset};
    return;
  }
  Py_buffer array;
  if (PyObject_GetBuffer(object.ptr(), &array, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  const BufferRelease release(&array, PyBuffer_Release);
  const std::string_view type = array.format;
  host = {array.buf, size_for(array.shape[1], array.shape[0]),
          format_for(type.back(), array.ndim == 3 ? array.shape[2] : 1, is_bgr),
          array.shape[0] > 1 ? static_cast<std::size_t>(array.strides[0]) : 0};
}

nb::object as_they_are(nb::handle array_type, const nb::tuple& given) {
  if (has_forked()) return nb::none();
  nb::list images, pairs;
  std::optional<std::pair<char, Py_ssize_t>> shared;
  for (const nb::handle one : given) {
    const nb::object image = one[0];
    if (!image.type().is(array_type) || !nb::object(one[2]).is_none()) return nb::none();
    const auto kind = kind_of_plain(image);
    if (!kind || (shared && kind != shared)) return nb::none();
    shared = kind;
    images.append(image);
    pairs.append(nb::make_tuple(image, nb::none()));
  }
  return nb::make_tuple(images, pairs);
}

std::vector<MaskedHostImage> host_templates(const nb::list& templates) {
  std::vector<MaskedHostImage> views;
  for (const nb::handle given : templates) views.push_back(OnHost{}(MaskedOperand(given)));
  return views;
}

}  // namespace clpix::python

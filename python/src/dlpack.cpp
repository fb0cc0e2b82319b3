// OpenCL buffers that DLPack brings and takes. Its data pointer is then a cl_mem.
#include <algorithm>

#include "binding.hpp"
#include "plumbing/query.hpp"

namespace clpix::python {
namespace {

/// Keeps another library's array alive.
struct Tensor {
  nb::ndarray<nb::ro> array;
  Element element;

  cl_mem buffer() const { return static_cast<cl_mem>(array.data_handle()); }
};

/// Nothing if the owner will not share it so, or if kernels do not take its type.
template <class... Access>
std::optional<Tensor> import_tensor(nb::handle value) {
  nb::ndarray<nb::device::opencl, Access...> array;
  if (!nb::try_cast(value, array, /*convert=*/false) || array.size() == 0) return {};
  const auto index =
      std::find(element_types.begin(), element_types.end(), array.dtype()) - element_types.begin();
  if (index > static_cast<int>(Element::u32)) return {};
  return Tensor{nb::ndarray<nb::ro>(array), static_cast<Element>(index)};
}

/// The context, and the device in it. DLPack's number counts the devices of a context with several.
std::pair<std::intptr_t, std::intptr_t> place_of(const Tensor& tensor) {
  const char* const action = "asking about a DLPack array";
  auto* const context =
      detail::query<cl_context>(clGetMemObjectInfo, tensor.buffer(), CL_MEM_CONTEXT, action);
  const auto devices =
      detail::query_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES, action);
  const auto number = static_cast<std::size_t>(tensor.array.device_id());
  return {address_of(context), address_of(devices.at(number < devices.size() ? number : 0))};
}

/// The length of each axis, and its stride in bytes.
auto axes_of(const Tensor& tensor) {
  const auto& array = tensor.array;
  std::vector<std::pair<std::size_t, std::int64_t>> axes(array.ndim());
  for (std::size_t i = 0; i < axes.size(); ++i)
    axes[i] = {array.shape(i), array.stride(i) * static_cast<std::int64_t>(array.itemsize())};
  return axes;
}

/// A whole buffer with no gaps, as an object that has DLPack's methods.
nb::ndarray<nb::array_api> export_tensor(const Owned<Image>& image,
                                         const std::vector<std::size_t>& shape, Element element,
                                         int device_number) {
  return {
      image->buffer(),           shape.size(), shape.data(),
      nb::find(image),           nullptr,      element_types.at(static_cast<std::size_t>(element)),
      nb::device::opencl::value, device_number};
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  module
      .def("import_tensor",
           [](nb::handle value, bool is_written) {
             return is_written ? import_tensor<>(value) : import_tensor<nb::ro>(value);
           })
      .def("export_tensor", export_tensor, nb::rv_policy::reference);
  nb::class_<Tensor>(module, "Tensor")
      .def_prop_ro("int_ptr", [](const Tensor& tensor) { return address_of(tensor.buffer()); })
      .def_prop_ro("offset", [](const Tensor& tensor) { return tensor.array.byte_offset(); })
      .def_prop_ro("axes", axes_of)
      .def_prop_ro("place", place_of)
      .def_ro("element", &Tensor::element);
}

}  // namespace clpix::python

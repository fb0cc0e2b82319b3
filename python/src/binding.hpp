// The module clpix._core. It is thin and private: the package's Python code turns its arguments
// into views and options, allocates the results, and documents the calls. _core.pyi declares what
// is defined here.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "calls.hpp"

namespace clpix::python {

namespace nb = nanobind;

/// In the order of Element.
constexpr std::array element_types{
    nb::dtype<std::uint8_t>(),  nb::dtype<std::uint16_t>(), nb::dtype<std::int16_t>(),
    nb::dtype<float>(),         nb::dtype<std::uint32_t>(), nb::dtype<std::int32_t>(),
    nb::dtype<std::uint64_t>(), nb::dtype<std::int64_t>(),  nb::dtype<double>()};

/// A call on the host blocks, and one on the device need not.
inline Blocks blocks_beside(const View& view) {
  return view.image.storage() == Storage::host ? Blocks::yes : Blocks::no;
}

/// Python has checked that the pixels may be written.
Target target_of(const View& view);

/// PyOpenCL's `int_ptr`, both ways.
template <class Handle>
Handle handle_at(std::intptr_t address) {
  return reinterpret_cast<Handle>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline std::intptr_t address_of(const void* handle) {
  return reinterpret_cast<std::intptr_t>(handle);
}

void bind_views(nb::module_& module);
void bind_dlpack(nb::module_& module);
void bind_operations(nb::module_& module, nb::class_<Caller>& queue);
void bind_matching(nb::module_& module, nb::class_<Caller>& queue);
void bind_locating(nb::module_& module, nb::class_<Caller>& queue);

}  // namespace clpix::python

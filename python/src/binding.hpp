// The module clpix._core. It is thin and private: the package's Python code converts and checks the
// arrays, allocates the results, and documents the calls. _core.pyi declares what is defined here.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "calls.hpp"

namespace clpix::python {

namespace nb = nanobind;

void bind_operations(nb::class_<Caller>& queue);
void bind_matching(nb::module_& module, nb::class_<Caller>& queue);
void bind_locating(nb::module_& module, nb::class_<Caller>& queue);

}  // namespace clpix::python

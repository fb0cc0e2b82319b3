// The state of the layer, and the calls that it takes over.
#pragma once

#include "dispatch.hpp"

#include "builder.hpp"
#include "registry.hpp"

namespace clpix::layer {

struct Layer {
  cl_icd_dispatch next;  ///< The next layer, or the loader.
  cl_icd_dispatch own;
  cache::Builder builder;
  Registry registry;
};

/// Valid from the start of the layer until the loader ends it. No static destructor does that:
/// applications release handles during exit.
Layer& layer();

/// Each of these fills in its part of the table.
void take_over_builds(cl_icd_dispatch& table);
void take_over_handles(cl_icd_dispatch& table);

/// No exception may reach the application, and running out of memory is the only one expected.
template <class Call>
cl_int guarded(const Call& call) noexcept {
  try {
    return call();
  } catch (...) {
    return CL_OUT_OF_HOST_MEMORY;
  }
}

}  // namespace clpix::layer

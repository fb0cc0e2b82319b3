// CLHPP, for the ownership of handles.
//
// Its inline functions keep their names whatever options they are compiled with, so a linker may
// swap our copies for the application's. Moving ours to another namespace keeps them apart.
#pragma once

#include "clpix/base.hpp"

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define cl clpix_clhpp
#include <CL/opencl.hpp>
#undef cl

namespace clpix::detail {
namespace cl = ::clpix_clhpp;
}

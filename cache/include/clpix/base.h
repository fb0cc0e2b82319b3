// The OpenCL C header and the symbol export markers.
#pragma once

#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#if !defined(CL_TARGET_OPENCL_VERSION) && defined(CL_HPP_TARGET_OPENCL_VERSION)
#define CL_TARGET_OPENCL_VERSION CL_HPP_TARGET_OPENCL_VERSION  // As CLHPP would.
#elif !defined(CL_TARGET_OPENCL_VERSION)
#define CL_TARGET_OPENCL_VERSION 300  // The header's own default, without its notice.
#endif
#include <CL/cl.h>
#endif

// On Windows the build exports symbols itself.
#ifdef _WIN32
#define CLPIX_API
#else
#define CLPIX_API __attribute__((visibility("default")))
#endif

// How the calls of the C interface, in <clpix/clpix.h> and <clpix/cache.h>, report failure.
#pragma once

#include "clpix/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Every call returns one. If an OpenCL call failed, it is that call's status, such as
/// CL_OUT_OF_RESOURCES or CL_BUILD_PROGRAM_FAILURE. Otherwise it is one of these.
typedef cl_int clpix_status;
enum {
  CLPIX_SUCCESS = 0,
  CLPIX_INVALID_ARGUMENT = -3001,  ///< The call was wrong. No image was written.
  CLPIX_SHORT_ARRAY = -3002,       ///< The array holds the first results, and the count all.
  CLPIX_NO_DEVICE = -3003,         ///< There is no OpenCL device, or none by that name.
  CLPIX_UNSUPPORTED = -3004,       ///< This device or this build cannot do it.
  CLPIX_OUT_OF_MEMORY = -3005,     ///< The device, the host or the scratch budget is too small.
  CLPIX_IO_ERROR = -3006,          ///< A file could not be read or written.
  CLPIX_FAILURE = -3007,           ///< Anything else.
};

/// The cause of this thread's latest failure, and the compiler's output if that was a build. They
/// are never null, and last until another call fails on this thread.
CLPIX_API const char* clpix_error_message(void);
CLPIX_API const char* clpix_build_log(void);

#ifdef __cplusplus
}
#endif

// The one exception type, and the log callback.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "clpix/base.h"

namespace clpix {

enum class ErrorKind {
  invalid_argument,  ///< The call was wrong. Nothing was written.
  no_device,         ///< There is no OpenCL device, or none by that name.
  unsupported,       ///< This device or this build cannot do it.
  out_of_memory,     ///< The device, the host or the scratch budget is too small.
  build_failed,      ///< A program did not compile: see build_log().
  opencl,            ///< Any other OpenCL failure: see status().
  io,                ///< A file could not be read or written.
};

class CLPIX_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, cl_int status = CL_SUCCESS,
        const std::string& build_log = {})
      : std::runtime_error(message), kind_(kind), status_(status), build_log_(build_log) {}

  ErrorKind kind() const noexcept { return kind_; }
  /// The status of the OpenCL call that failed, or CL_SUCCESS if none did.
  cl_int status() const noexcept { return status_; }
  /// The compiler's output, or an empty string.
  const char* build_log() const noexcept { return build_log_.what(); }

 private:
  ErrorKind kind_;
  cl_int status_;
  std::runtime_error build_log_;  // A string whose copy cannot throw.
};

/// Unless `status` is CL_SUCCESS, throws an Error that names `action` and the status.
CLPIX_API void check(cl_int status, const char* action);

/// For a catch block at a boundary to C: gives the status of <clpix/status.h> for the exception,
/// and leaves its message for clpix_error_message().
CLPIX_API cl_int status_of_current_exception() noexcept;

enum class LogLevel { debug, info, warning };

/// Receives what the library has to say. It may be called from any thread.
using LogCallback = std::function<void(LogLevel, const std::string&)>;

}  // namespace clpix

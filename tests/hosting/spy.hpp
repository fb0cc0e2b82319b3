// The test program defines the OpenCL functions itself and passes them on. On the way it counts
// references and can make calls fail.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "clpix/base.hpp"

namespace clpix::test {

/// The references that this process holds, by handle. One release too many shows as -1.
using References = std::map<const void*, long>;
References references();

struct FaultPlan {
  /// The calls that count. Retains and releases never do: they only change a counter.
  std::function<bool(const std::string& function)> counts = [](const std::string&) { return true; };
  long first = 0;  ///< The number of counted calls that pass before one fails.
  cl_int status = CL_OUT_OF_HOST_MEMORY;
  bool lasting = false;  ///< Every later counted call fails too, as on a lost device.
};

/// Carries out a plan, on all threads, for as long as it lives.
class Fault {
 public:
  explicit Fault(FaultPlan plan);
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  ~Fault();

  /// The function that failed first; empty if none has.
  std::string victim() const;
  /// The error with which a user event was ended, or CL_SUCCESS. The driver is not told of it.
  cl_int event_failure() const;
};

}  // namespace clpix::test

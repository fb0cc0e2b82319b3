// The test program defines the OpenCL functions itself and passes them on. On the way it counts
// references and can make calls fail.
#pragma once

#include <map>
#include <set>
#include <string>

#include "clpix/base.h"

namespace clpix::test {

/// The references that this process holds, by handle. One release too many shows as -1.
using References = std::map<const void*, long>;
References references();

enum class Lasting {
  no,
  for_function,  ///< Every later call of the function fails too.
  for_all,       ///< Every later call fails, as on a lost device.
};

struct FaultPlan {
  std::string function;  ///< Empty: nothing fails.
  long first = 0;        ///< The number of its calls that pass before one fails.
  cl_int status = CL_OUT_OF_HOST_MEMORY;
  Lasting lasting = Lasting::no;
};

/// Carries out a plan, on all threads, for as long as it lives.
class Fault {
 public:
  explicit Fault(FaultPlan plan);
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  ~Fault();

  bool has_struck() const;
  bool struck_in_clfft() const;
  /// The functions that were called so far.
  std::set<std::string> called() const;
  /// The error with which a user event was ended, or CL_SUCCESS. The driver is not told of it.
  cl_int event_failure() const;
};

}  // namespace clpix::test

// Counts of OpenCL calls. The test program defines these functions itself and passes them on.
#pragma once

#include "clpix/base.hpp"

namespace clpix::test {

struct CallCounts {
  long buffers = 0;
  long kernels = 0;
  long builds = 0;
};

CallCounts call_counts();

struct CallWatcher {
  virtual ~CallWatcher() = default;
  virtual void building(cl_program program) = 0;
  virtual void creating_kernel_of(cl_program program) = 0;
  virtual void launching(cl_kernel kernel) = 0;
};

/// For one thread. Null ends it.
void watch_calls(CallWatcher* watcher);

}  // namespace clpix::test

// Counts of OpenCL calls. The test program defines these functions itself and passes them on.
#pragma once

namespace clpix::test {

struct CallCounts {
  long buffers = 0;
  long kernels = 0;
  long builds = 0;
};

CallCounts call_counts();

}  // namespace clpix::test

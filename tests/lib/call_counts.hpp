// Counts of OpenCL calls. The test program defines these functions itself and passes them on.
#pragma once

#include <cstddef>

#include "clpix/base.h"

namespace clpix::test {

struct CallCounts {
  long buffers = 0;
  long kernels = 0;
  long builds = 0;
  long launches = 0;
  long reads = 0;
  long uploaded_bytes = 0;
};

CallCounts call_counts();

struct CallWatcher {
  virtual ~CallWatcher() = default;
  virtual void building(cl_program) {}
  virtual void creating_kernel_of(cl_program) {}
  virtual void passing(const void* /*argument*/, std::size_t /*bytes*/) {}
  virtual void launching(cl_kernel) {}
};

/// For one thread. Null ends it.
void watch_calls(CallWatcher* watcher);

/// While it lives, clCreateBuffer refuses to wrap this address, as Intel's GPU driver would.
class RefusedWrap {
 public:
  explicit RefusedWrap(const void* data);
  RefusedWrap(const RefusedWrap&) = delete;
  RefusedWrap& operator=(const RefusedWrap&) = delete;
  ~RefusedWrap();

  /// How often that has happened since the last call.
  static long count();
};

}  // namespace clpix::test

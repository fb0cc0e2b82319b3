// Host memory that kernels read and write across the bus.
//
// Starting a transfer costs some 25 microseconds, more than a small image or result takes to cross.
// NVIDIA's cl_nv_create_buffer gives buffers that never leave the host, which avoids that.
#pragma once

#include "runtime/memory.hpp"

namespace clpix::detail {

class HostVisibleMemory {
 public:
  /// Tries the extension out on `queue`, if the device has it. Blocks.
  HostVisibleMemory(cl_context context, cl_device_id device, cl::CommandQueue queue);

  bool available() const { return create_ != nullptr; }
  std::unique_ptr<PinnedBlock> allocate(std::size_t bytes) const;

 private:
  using Create = cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*,
                                      cl_int*);
  bool mapping_sees_writes() const;

  cl_context context_;
  cl::CommandQueue queue_;
  Create create_ = nullptr;
};

}  // namespace clpix::detail

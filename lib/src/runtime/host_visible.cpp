#include "runtime/host_visible.hpp"

#include <algorithm>

#include "runtime/basics.hpp"
#include "runtime/describe.hpp"

namespace clpix::detail {

HostVisibleMemory::HostVisibleMemory(cl_context context, cl_device_id device,
                                     cl::CommandQueue queue)
    : context_(context), queue_(std::move(queue)) {
  if (!has_extension(device, "cl_nv_create_buffer")) return;
  auto* const platform =
      query<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM, "asking about a device");
  create_ = reinterpret_cast<Create>(
      clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV"));
  if (available() && !mapping_sees_writes()) create_ = nullptr;
}

std::unique_ptr<PinnedBlock> HostVisibleMemory::allocate(std::size_t bytes) const {
  constexpr cl_bitfield on_the_host = 1;  // CL_MEM_LOCATION_HOST_NV
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(create_(context_, CL_MEM_READ_WRITE, on_the_host, bytes, nullptr, &status));
  check(status, "allocating host memory for the device");
  return std::make_unique<PinnedBlock>(queue_, std::move(buffer), bytes);
}

// The buffers stay mapped while in use, which is sound only if the mapping is the memory itself.
bool HostVisibleMemory::mapping_sees_writes() const {
  constexpr std::size_t bytes = 4 * kib;
  const auto block = allocate(bytes);
  std::fill_n(block->data(), bytes, 0);
  const char mark = 'm';
  return clEnqueueFillBuffer(queue_(), block->buffer(), &mark, 1, 0, bytes, 0, nullptr, nullptr) ==
             CL_SUCCESS &&
         clFinish(queue_()) == CL_SUCCESS &&
         std::count(block->data(), block->data() + bytes, mark) == bytes;
}

}  // namespace clpix::detail

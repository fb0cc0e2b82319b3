#include "runtime/quirks.hpp"

#include "runtime/basics.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail::quirks {
namespace {

bool is_rusticl(const DeviceInfo& device) {
  return device.platform == "rusticl";
}

}  // namespace

bool needs_gpu_shapes(const DeviceInfo& device) {
  return device.name.find("llvmpipe") != std::string::npos;
}

bool deadlocks_on_user_events(const DeviceInfo& device) {
  return is_rusticl(device);
}

cl_int finish_queue(cl_command_queue queue, const DeviceInfo& device) {
  const cl_int status =
      is_rusticl(device) ? clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr) : CL_SUCCESS;
  return status != CL_SUCCESS ? status : clFinish(queue);
}

bool refuses_rectangle(const ImageView& view) {
  if (is_contiguous(view)) return false;
  const auto size =
      query<std::size_t>(clGetMemObjectInfo, view.buffer(), CL_MEM_SIZE, "asking about a buffer");
  return size - view.offset() < view.pitch() * static_cast<std::size_t>(view.height());
}

ImageView as_copy_source(const ImageView& view) {
  return in_parent(view);
}

}  // namespace clpix::detail::quirks

// The C calls for grayscale, add and minmax.
#include "c/calls.hpp"

namespace clpix::c {

static_assert(sizeof(clpix_device_extremes) == sizeof(DeviceMinMax));

namespace {

Scalar scalar_of(const double* values, std::size_t count) {
  not_null(values, "b");
  if (count == 1) return {values[0]};
  if (count == 3) return {values[0], values[1], values[2]};
  if (count == 4) return {values[0], values[1], values[2], values[3]};
  refuse("b must have 1, 3 or 4 values, not " + std::to_string(count));
}

}  // namespace
}  // namespace clpix::c

using namespace clpix;
using namespace clpix::c;

clpix_status clpix_grayscale(clpix_runtime* runtime, cl_command_queue queue,
                             const clpix_image* source, const clpix_image* destination,
                             cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueued(runtime, queue, wait_count, wait_list, event,
                  [&](const Queue& on, const WaitList& wait) {
                    return grayscale(on, view_of(source, "source"),
                                     target_of(destination, "destination"), wait);
                  });
}

clpix_status clpix_add(clpix_runtime* runtime, cl_command_queue queue, const clpix_image* a,
                       const clpix_image* b, const clpix_image* sum, cl_uint wait_count,
                       const cl_event* wait_list, cl_event* event) {
  return enqueued(runtime, queue, wait_count, wait_list, event,
                  [&](const Queue& on, const WaitList& wait) {
                    return add(on, view_of(a, "a"), view_of(b, "b"), target_of(sum, "sum"), wait);
                  });
}

clpix_status clpix_add_scalar(clpix_runtime* runtime, cl_command_queue queue, const clpix_image* a,
                              const double* b, size_t b_count, const clpix_image* sum,
                              cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueued(
      runtime, queue, wait_count, wait_list, event, [&](const Queue& on, const WaitList& wait) {
        return add(on, view_of(a, "a"), scalar_of(b, b_count), target_of(sum, "sum"), wait);
      });
}

clpix_status clpix_minmax(clpix_runtime* runtime, cl_command_queue queue, const clpix_image* image,
                          clpix_extremes* result, cl_uint wait_count, const cl_event* wait_list) {
  return on_queue(runtime, queue, wait_count, wait_list,
                  [&](const Queue& on, const WaitList& wait) {
                    not_null(result, "result");
                    const MinMax found = minmax(on, view_of(image, "image"), wait);
                    *result = {found.min,
                               found.max,
                               {found.min_at.x, found.min_at.y},
                               {found.max_at.x, found.max_at.y},
                               found.found ? 1 : 0};
                  });
}

clpix_status clpix_minmax_into(clpix_runtime* runtime, cl_command_queue queue,
                               const clpix_image* image, cl_mem result, size_t offset,
                               cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueued(runtime, queue, wait_count, wait_list, event,
                  [&](const Queue& on, const WaitList& wait) {
                    const View view = view_of(image, "image");
                    if (view.frames != 1) refuse("image must have one frame");
                    return minmax_into(on, view.image, view.mask, result, offset, wait);
                  });
}

// The C calls for displacement fields.
#include "c/options.hpp"

namespace clpix::c {

static_assert(sizeof(clpix_shift) == sizeof(Shift));

template <>
struct Fields<clpix_shift_options> {
  using Options = ShiftOptions;
  static constexpr const char* type = "clpix_shift_options";

  template <class Copy>
  static void pair(clpix_shift_options& c, Options& own, const Copy& copy) {
    copy(c.scratch_budget, own.scratch_budget);
    copy(c.min_cover, own.min_cover);
    copy(c.nodata, own.nodata);
    copy(c.window, own.window);
    copy(c.search, own.search);
    copy(c.step, own.step);
    copy(c.method, own.method);
    copy(c.refine, own.refine);
    copy(c.engine, own.engine);
    copy(c.shape, own.shape);
    copy(c.fill, own.fill);
  }
};

namespace {

ShiftOptions shift_options_of(const clpix_shift_options* given) {
  const clpix_shift_options fields = whole_struct(given);
  ShiftOptions options = options_of(given);
  options.windows = list_of(fields.windows, fields.window_count, "windows", [](clpix_rect window) {
    return Rect{window.x, window.y, window.width, window.height};
  });
  options.guesses = list_of(fields.guesses, fields.guess_count, "guesses", [](clpix_point guess) {
    return Point{guess.x, guess.y};
  });
  options.earlier =
      list_of(fields.earlier, fields.earlier_count, "earlier", [](const clpix_shift& in_c) {
        Shift shift{};
        std::memcpy(&shift, &in_c, sizeof shift);
        return shift;
      });
  if (fields.window_y != 0) options.window_y = fields.window_y;
  if (fields.search_y != 0) options.search_y = fields.search_y;
  if (fields.step_y != 0) options.step_y = fields.step_y;
  return options;
}

clpix_shift shift_in_c(const Shift& shift) {
  clpix_shift result;
  std::memcpy(&result, &shift, sizeof result);
  return result;
}

}  // namespace
}  // namespace clpix::c

using namespace clpix;
using namespace clpix::c;

clpix_status clpix_shift_options_init(clpix_shift_options* options, size_t size) {
  return initialise(options, size);
}

clpix_status clpix_shift_grid(const clpix_size* image, const clpix_shift_options* options,
                              clpix_size* grid) {
  return guarded([&] {
    not_null(image, "image");
    const Size size = shift_grid({image->width, image->height}, shift_options_of(options));
    *not_null(grid, "grid") = {size.width, size.height};
  });
}

clpix_status clpix_shifts(clpix_runtime* runtime, cl_command_queue queue, const clpix_image* first,
                          const clpix_image* second, const clpix_shift_options* options,
                          clpix_shift* shifts, size_t capacity, size_t* count, cl_uint wait_count,
                          const cl_event* wait_list) {
  return on_queue(
      runtime, queue, wait_count, wait_list, [&](const Queue& on, const WaitList& wait) {
        const Results results(shifts, capacity, count, "shifts");
        results.fill(clpix::shifts(on, view_of(first, "first"), view_of(second, "second"),
                                   shift_options_of(options), wait),
                     shift_in_c);
      });
}

clpix_status clpix_shifts_into(clpix_runtime* runtime, cl_command_queue queue,
                               const clpix_image* first, const clpix_image* second,
                               const clpix_shift_options* options, cl_mem shifts, size_t offset,
                               cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueued(runtime, queue, wait_count, wait_list, event,
                  [&](const Queue& on, const WaitList& wait) {
                    return shifts_into(on, view_of(first, "first"), view_of(second, "second"),
                                       shifts, offset, shift_options_of(options), wait);
                  });
}

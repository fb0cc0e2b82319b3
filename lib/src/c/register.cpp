// The C calls for registration and warping.
#include "c/options.hpp"

namespace clpix::c {

template <>
struct Fields<clpix_register_options> {
  using Options = RegisterOptions;
  static constexpr const char* type = "clpix_register_options";

  template <class Copy>
  static void pair(clpix_register_options& c, Options& own, const Copy& copy) {
    copy(c.scratch_budget, own.scratch_budget);
    copy(c.guess.x, own.guess.x);
    copy(c.guess.y, own.guess.y);
    copy(c.fine, own.band.fine);
    copy(c.coarse, own.band.coarse);
    copy(c.nodata, own.nodata);
  }
};

template <>
struct Fields<clpix_warp_options> {
  using Options = WarpOptions;
  static constexpr const char* type = "clpix_warp_options";

  template <class Copy>
  static void pair(clpix_warp_options& c, Options& own, const Copy& copy) {
    copy(c.outside, own.outside);
    copy(c.nodata, own.nodata);
  }
};

namespace {

RegisterOptions register_options_of(const clpix_register_options* given) {
  RegisterOptions options = options_of(given);
  if (const int search = whole_struct(given).search; search != 0) options.search = search;
  return options;
}

clpix_registration registration_in_c(const Registration& found) {
  return {found.dx, found.dy, found.score, found.cover, static_cast<int>(found.status)};
}

}  // namespace
}  // namespace clpix::c

using namespace clpix;
using namespace clpix::c;

clpix_status clpix_register_options_init(clpix_register_options* options, size_t size) {
  return initialise(options, size);
}

clpix_status clpix_register(clpix_runtime* runtime, cl_command_queue queue,
                            const clpix_image* first, const clpix_image* second,
                            const clpix_register_options* options, clpix_registration* result,
                            cl_uint wait_count, const cl_event* wait_list) {
  return on_queue(
      runtime, queue, wait_count, wait_list, [&](const Queue& on, const WaitList& wait) {
        not_null(result, "result");
        *result =
            registration_in_c(register_pair(on, view_of(first, "first"), view_of(second, "second"),
                                            register_options_of(options), wait));
      });
}

clpix_status clpix_register_each(clpix_runtime* runtime, cl_command_queue queue,
                                 const clpix_image* reference, const clpix_image* film,
                                 size_t film_count, const clpix_register_options* options,
                                 clpix_registration* results, size_t capacity, size_t* count,
                                 cl_uint wait_count, const cl_event* wait_list) {
  return on_queue(runtime, queue, wait_count, wait_list,
                  [&](const Queue& on, const WaitList& wait) {
                    const Results array(results, capacity, count, "results");
                    std::vector<clpix_registration> all;
                    const auto take = [&](std::size_t frame, const Registration& found) {
                      all.push_back(registration_in_c(found));
                      if (frame < capacity) results[frame] = all.back();
                      *count = all.size();
                    };
                    register_each(on, view_of(reference, "reference"), film_of(film, film_count),
                                  take, register_options_of(options), wait);
                    array.fill(all);
                  });
}

clpix_status clpix_warp_options_init(clpix_warp_options* options, size_t size) {
  return initialise(options, size);
}

clpix_status clpix_warp(clpix_runtime* runtime, cl_command_queue queue, const clpix_image* source,
                        const clpix_image* destination, const double* matrix,
                        const clpix_warp_options* options, cl_uint wait_count,
                        const cl_event* wait_list, cl_event* event) {
  return enqueued(
      runtime, queue, wait_count, wait_list, event, [&](const Queue& on, const WaitList& wait) {
        Matrix own{};
        std::copy_n(not_null(matrix, "matrix"), own.size(), own.begin());
        return warp(on, view_of(source, "source"), target_of(destination, "destination"), own,
                    options_of(options), wait);
      });
}

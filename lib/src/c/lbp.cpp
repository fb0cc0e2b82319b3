// The C calls for local binary patterns and their histograms.
#include "c/options.hpp"

namespace clpix::c {

template <>
struct Fields<clpix_histogram_options> {
  using Options = HistogramOptions;
  static constexpr const char* type = "clpix_histogram_options";

  template <class Copy>
  static void pair(clpix_histogram_options& c, Options& own, const Copy& copy) {
    copy(c.grid.width, own.grid.width);
    copy(c.grid.height, own.grid.height);
    copy(c.bins, own.bins);
    copy(c.normalize, own.normalize);
  }
};

namespace {

LbpPattern pattern_of(const clpix_lbp_pattern* pattern) {
  if (pattern == nullptr) return {};
  return {pattern->points, pattern->radius, static_cast<LbpMapping>(pattern->mapping)};
}

HistogramOptions histogram_options_of(const clpix_histogram_options* given) {
  const clpix_histogram_options fields = whole_struct(given);
  HistogramOptions options = options_of(given);
  if (fields.low != 0 || fields.high != 0) options.range = {fields.low, fields.high};
  if (fields.mask != nullptr) options.mask = target_of(fields.mask, "the histogram's mask");
  return options;
}

}  // namespace
}  // namespace clpix::c

using namespace clpix;
using namespace clpix::c;

clpix_status clpix_lbp_codes(const clpix_lbp_pattern* pattern, uint64_t* count, int* element) {
  return guarded([&] {
    const LbpPattern own = pattern_of(pattern);
    *not_null(count, "count") = own.code_count();
    *not_null(element, "element") = CLPIX_U8 + static_cast<int>(element_of(own.code_format()));
  });
}

clpix_status clpix_lbp(clpix_runtime* runtime, cl_command_queue queue, const clpix_image* source,
                       const clpix_image* codes, const clpix_lbp_pattern* pattern,
                       cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueued(runtime, queue, wait_count, wait_list, event,
                  [&](const Queue& on, const WaitList& wait) {
                    return lbp(on, view_of(source, "source"), target_of(codes, "codes"),
                               pattern_of(pattern), wait);
                  });
}

clpix_status clpix_histogram_options_init(clpix_histogram_options* options, size_t size) {
  return initialise(options, size);
}

clpix_status clpix_histogram(clpix_runtime* runtime, cl_command_queue queue,
                             const clpix_image* codes, const clpix_lbp_pattern* pattern,
                             const clpix_histogram_options* options, double* values,
                             size_t capacity, size_t* count, cl_uint wait_count,
                             const cl_event* wait_list) {
  return on_queue(runtime, queue, wait_count, wait_list,
                  [&](const Queue& on, const WaitList& wait) {
                    const Results results(values, capacity, count, "values");
                    results.fill(histogram(on, view_of(codes, "codes"), pattern_of(pattern),
                                           histogram_options_of(options), wait));
                  });
}

clpix_status clpix_lbp_histogram(clpix_runtime* runtime, cl_command_queue queue,
                                 const clpix_image* picture, const clpix_lbp_pattern* pattern,
                                 const clpix_histogram_options* options, double* values,
                                 size_t capacity, size_t* count, cl_uint wait_count,
                                 const cl_event* wait_list) {
  return on_queue(runtime, queue, wait_count, wait_list,
                  [&](const Queue& on, const WaitList& wait) {
                    const Results results(values, capacity, count, "values");
                    results.fill(lbp_histogram(on, view_of(picture, "picture"), pattern_of(pattern),
                                               histogram_options_of(options), wait));
                  });
}

clpix_status clpix_histogram_into(clpix_runtime* runtime, cl_command_queue queue,
                                  const clpix_image* codes, const clpix_lbp_pattern* pattern,
                                  const clpix_histogram_options* options, const clpix_image* result,
                                  cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueued(
      runtime, queue, wait_count, wait_list, event, [&](const Queue& on, const WaitList& wait) {
        return histogram_into(on, view_of(codes, "codes"), pattern_of(pattern),
                              target_of(result, "result"), histogram_options_of(options), wait);
      });
}

clpix_status clpix_lbp_histogram_into(clpix_runtime* runtime, cl_command_queue queue,
                                      const clpix_image* picture, const clpix_lbp_pattern* pattern,
                                      const clpix_histogram_options* options,
                                      const clpix_image* result, cl_uint wait_count,
                                      const cl_event* wait_list, cl_event* event) {
  return enqueued(
      runtime, queue, wait_count, wait_list, event, [&](const Queue& on, const WaitList& wait) {
        return lbp_histogram_into(on, view_of(picture, "picture"), pattern_of(pattern),
                                  target_of(result, "result"), histogram_options_of(options), wait);
      });
}

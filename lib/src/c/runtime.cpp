// The C calls for runtimes and transfers.
#include "c/calls.hpp"

namespace clpix::c {

namespace {

RuntimeOptions runtime_options_of(const clpix_runtime_options* given) {
  RuntimeOptions options;
  options.cache = cache_options_of(read_options({}, given, "clpix_runtime_options").cache);
  return options;
}

}  // namespace
}  // namespace clpix::c

using namespace clpix;
using namespace clpix::c;

clpix_status clpix_runtime_options_init(clpix_runtime_options* options, size_t size) {
  return guarded([&] { write_options({}, options, size, "clpix_runtime_options"); });
}

clpix_status clpix_runtime_create(cl_context context, cl_device_id device,
                                  const clpix_runtime_options* options, clpix_runtime** runtime) {
  return guarded([&] {
    clpix_runtime*& result = cleared(runtime, "runtime");
    result = new clpix_runtime{Runtime{not_null(context, "context"), not_null(device, "device"),
                                       runtime_options_of(options)}};
  });
}

clpix_status clpix_runtime_open(const char* device, const clpix_runtime_options* options,
                                clpix_runtime** runtime, cl_command_queue* queue) {
  return guarded([&] {
    clpix_runtime*& result = cleared(runtime, "runtime");
    cl_command_queue& its_queue = cleared(queue, "queue");
    const Queue own{Runtime{text_of(device), runtime_options_of(options)}};
    result = new clpix_runtime{own.runtime(), own};
    its_queue = own.get();
  });
}

clpix_status clpix_runtime_destroy(clpix_runtime* runtime) {
  return guarded([&] { delete runtime; });
}

clpix_status clpix_runtime_release_scratch(clpix_runtime* runtime) {
  return guarded([&] { not_null(runtime, "runtime")->runtime.release_scratch(); });
}

clpix_status clpix_runtime_get_cache(clpix_runtime* runtime, clpix_cache** cache) {
  return guarded([&] {
    clpix_cache*& result = cleared(cache, "cache");
    result = new clpix_cache{not_null(runtime, "runtime")->runtime.cache()};
  });
}

clpix_status clpix_upload(clpix_runtime* runtime, cl_command_queue queue, const clpix_image* source,
                          const clpix_image* destination, cl_uint wait_count,
                          const cl_event* wait_list, cl_event* event) {
  return enqueued(
      runtime, queue, wait_count, wait_list, event, [&](const Queue& on, const WaitList& wait) {
        return upload(on, target_of(source, "source"), target_of(destination, "destination"), wait);
      });
}

clpix_status clpix_download(clpix_runtime* runtime, cl_command_queue queue,
                            const clpix_image* source, const clpix_image* destination,
                            cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueued(runtime, queue, wait_count, wait_list, event,
                  [&](const Queue& on, const WaitList& wait) {
                    return download(on, target_of(source, "source"),
                                    target_of(destination, "destination").on_host(), wait);
                  });
}

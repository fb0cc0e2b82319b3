// The calls of <clpix/status.h> and <clpix/cache.h>.
#include <new>
#include <optional>

#include "plumbing/c_boundary.hpp"

namespace clpix {
namespace c {
namespace {

/// Copying an Error cannot throw.
thread_local std::optional<Error> latest_failure;

clpix_status status_of(const Error& error) {
  if (error.status() != CL_SUCCESS) return error.status();
  switch (error.kind()) {
    case ErrorKind::invalid_argument: return CLPIX_INVALID_ARGUMENT;
    case ErrorKind::no_device: return CLPIX_NO_DEVICE;
    case ErrorKind::unsupported: return CLPIX_UNSUPPORTED;
    case ErrorKind::out_of_memory: return CLPIX_OUT_OF_MEMORY;
    case ErrorKind::build_failed: return CL_BUILD_PROGRAM_FAILURE;
    case ErrorKind::io: return CLPIX_IO_ERROR;
    default: return CLPIX_FAILURE;
  }
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::out_of_memory, "the host is out of memory"};
  } catch (const std::exception& error) {
    return {ErrorKind::opencl, error.what()};
  } catch (...) {
    return {ErrorKind::opencl, "a callback threw an exception"};
  }
}

ProgramSource source_of(const clpix_program_source* source) {
  not_null(source, "source");
  return {text_of(source->name), not_null(source->text, "the source's text"),
          text_of(source->options), texts_of(source->include_directories)};
}

}  // namespace
}  // namespace c

cl_int status_of_current_exception() noexcept {
  try {
    return c::status_of(c::latest_failure.emplace(c::current_error()));
  } catch (const std::bad_alloc&) {
    c::latest_failure.reset();  // Not even the message fitted.
    return CLPIX_OUT_OF_MEMORY;
  }
}

}  // namespace clpix

using namespace clpix::c;

const char* clpix_error_message() {
  return latest_failure ? latest_failure->what() : "";
}

const char* clpix_build_log() {
  return latest_failure ? latest_failure->build_log() : "";
}

clpix_status clpix_cache_options_init(clpix_cache_options* options, size_t size) {
  return guarded(
      [&] { write_options(default_cache_options(), options, size, "clpix_cache_options"); });
}

clpix_status clpix_cache_create(const clpix_cache_options* options, clpix_cache** cache) {
  return guarded([&] {
    clpix_cache*& result = cleared(cache, "cache");
    result = new clpix_cache{clpix::ProgramCache{cache_options_of(options)}};
  });
}

clpix_status clpix_cache_destroy(clpix_cache* cache) {
  return guarded([&] { delete cache; });
}

clpix_status clpix_cache_build(clpix_cache* cache, cl_context context,
                               const clpix_program_source* source, cl_uint device_count,
                               const cl_device_id* devices, cl_program* program) {
  return guarded([&] {
    cl_program& result = cleared(program, "program");
    const auto chosen = list_of(devices, device_count, "devices",
                                [](cl_device_id device) { return not_null(device, "a device"); });
    result = not_null(cache, "cache")
                 ->value.build(not_null(context, "context"), source_of(source), chosen);
  });
}

clpix_status clpix_cache_prime(clpix_cache* cache, cl_context context,
                               const clpix_program_source* source, cl_device_id device) {
  return guarded([&] {
    not_null(cache, "cache")
        ->value.prime(not_null(context, "context"), source_of(source), not_null(device, "device"));
  });
}

clpix_status clpix_cache_get_statistics(clpix_cache* cache, clpix_cache_statistics* statistics) {
  return guarded([&] {
    const clpix::CacheStatistics done = not_null(cache, "cache")->value.statistics();
    *not_null(statistics, "statistics") = {done.compiled,     done.loaded,   done.stored,
                                           done.uncacheable,  done.rejected, done.evicted,
                                           done.driver_cached};
  });
}

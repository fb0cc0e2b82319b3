// The disk cache of compiled OpenCL programs, for C99. An application can use it alone for its own
// kernels, with the library clpix_cache. <clpix/clpix.h> has the rules that all calls follow.
#pragma once

#include <stdint.h>

#include "clpix/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Several threads may use one at once. It holds no OpenCL object.
typedef struct clpix_cache clpix_cache;

enum { CLPIX_LOG_DEBUG = 0, CLPIX_LOG_INFO = 1, CLPIX_LOG_WARNING = 2 };

typedef struct clpix_cache_options {
  size_t struct_size;
  /// The writable folder, in UTF-8. Null: CLPIX_CACHE_DIR, else the user's cache folder.
  const char* directory;
  /// Read-only folders, searched after it; a null pointer ends the list. Null: those that
  /// CLPIX_CACHE_SYSTEM_DIRS lists, else the machine's.
  const char* const* system_directories;
  /// Beyond this size the least recently used programs go. 0: CLPIX_CACHE_MAX_SIZE, else 1 GiB.
  uint64_t max_bytes;
  /// The longest wait for another process that is compiling the same program.
  int64_t max_wait_ms;
  /// Hears why a look-up missed, and why something could not be read or stored. It may be called
  /// from any thread, for as long as the cache lives.
  void (*log)(void* user_data, int level, const char* message);
  void* user_data;
  int enabled;  ///< 0: compile every time and touch no file.
} clpix_cache_options;

/// Only the text is required.
typedef struct clpix_program_source {
  const char* name;  ///< A label for listings and for explaining misses.
  const char* text;
  const char* options;
  const char* const* include_directories;  ///< A null pointer ends the list.
} clpix_program_source;

/// What one cache has done so far, counted in programs.
typedef struct clpix_cache_statistics {
  uint64_t compiled;
  uint64_t loaded;
  uint64_t stored;         ///< Compiled, and written to the folder.
  uint64_t uncacheable;    ///< Compiled, and of a kind that cannot be cached safely.
  uint64_t rejected;       ///< Compiled, because an entry was damaged or refused.
  uint64_t evicted;        ///< Removed to keep within the size limit.
  uint64_t driver_cached;  ///< Built from source, and served by the driver's own cache.
} clpix_cache_statistics;

CLPIX_API clpix_status clpix_cache_options_init(clpix_cache_options* options, size_t size);
CLPIX_API clpix_status clpix_cache_create(const clpix_cache_options* options, clpix_cache** cache);
CLPIX_API clpix_status clpix_cache_destroy(clpix_cache* cache);

/// In the place of clCreateProgramWithSource and clBuildProgram. With no devices, it builds for all
/// of the context's. The caller releases the program.
CLPIX_API clpix_status clpix_cache_build(clpix_cache* cache, cl_context context,
                                         const clpix_program_source* source, cl_uint device_count,
                                         const cl_device_id* devices, cl_program* program);
/// Makes sure that the writable folder holds the program, and fails if it cannot store it.
CLPIX_API clpix_status clpix_cache_prime(clpix_cache* cache, cl_context context,
                                         const clpix_program_source* source, cl_device_id device);
CLPIX_API clpix_status clpix_cache_get_statistics(clpix_cache* cache,
                                                  clpix_cache_statistics* statistics);

#ifdef __cplusplus
}
#endif

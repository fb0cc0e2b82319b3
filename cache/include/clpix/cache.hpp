// A disk cache of compiled OpenCL programs. It knows nothing of images.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clpix/error.hpp"

namespace clpix {

struct CacheOptions {
  /// The writable folder, in UTF-8. Empty: CLPIX_CACHE_DIR, else the user's cache folder.
  std::string directory;
  /// False: compile every time and touch no file.
  bool enabled = true;
  /// Hears why a look-up missed (info) and why something could not be read or stored (warning).
  LogCallback log;
  /// Read-only folders, searched after the writable one. Unset: those that
  /// CLPIX_CACHE_SYSTEM_DIRS lists, else the machine's (/var/cache/clpix on Linux).
  std::optional<std::vector<std::string>> system_directories = std::nullopt;
  /// Beyond this size the least recently used programs go. Unset: CLPIX_CACHE_MAX_SIZE, else 1 GiB.
  std::optional<std::uint64_t> max_bytes = std::nullopt;
  /// The longest wait for another process that is compiling the same program.
  std::chrono::milliseconds max_wait = std::chrono::seconds{30};
};

struct ProgramSource {
  std::string name;  ///< A label for listings and for explaining misses.
  std::string text;
  std::string options;
  std::vector<std::string> include_directories;
};

/// What one ProgramCache has done so far, counted in programs.
struct CacheStatistics {
  std::uint64_t compiled = 0;
  std::uint64_t loaded = 0;
  std::uint64_t stored = 0;       ///< Compiled, and written to the folder.
  std::uint64_t uncacheable = 0;  ///< Compiled, and of a kind that cannot be cached safely.
  std::uint64_t rejected = 0;     ///< Compiled, because an entry was damaged or refused.
  std::uint64_t evicted = 0;      ///< Removed to keep within the size limit.
  /// Neither compiled nor loaded: built from source, and served by the driver's own cache.
  std::uint64_t driver_cached = 0;
};

/// Copies share their state. Every member may be called from several threads.
class CLPIX_API ProgramCache {
 public:
  explicit ProgramCache(CacheOptions options = {});

  /// Returns the program, built for `devices` (none: all of the context's). The caller releases it.
  cl_program build(cl_context context, const ProgramSource& source,
                   const std::vector<cl_device_id>& devices = {}) const;

  /// Makes sure that the writable folder holds the program, in the form that leaves the driver
  /// least to do. Returns whether that took a compile. Unlike build(), it throws if it cannot
  /// store.
  bool prime(cl_context context, const ProgramSource& source, cl_device_id device) const;

  /// Why build() would compile, such as `driver changed from "1.0" to "2.0"`. Nothing if it has
  /// an entry to load.
  std::optional<std::string> why_missing(const ProgramSource& source, cl_device_id device) const;

  CacheStatistics statistics() const;

  /// Small named texts kept per device model, such as tuning results. Bundles carry them and
  /// eviction spares them. Saving throws if it fails; a damaged text loads as none.
  void save_settings(cl_device_id device, const std::string& name, const std::string& text) const;
  std::optional<std::string> load_settings(cl_device_id device, const std::string& name) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace clpix

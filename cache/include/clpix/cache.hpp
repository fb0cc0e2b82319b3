// A disk cache of compiled OpenCL programs. It knows nothing of images.
#pragma once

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
  LogCallback log;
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
};

/// Copies share their state. Every member may be called from several threads.
class CLPIX_API ProgramCache {
 public:
  explicit ProgramCache(CacheOptions options = {});

  /// Returns the program, built for `devices` (none: all of the context's). The caller releases it.
  cl_program build(cl_context context, const ProgramSource& source,
                   const std::vector<cl_device_id>& devices = {}) const;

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

// What is to be built, and how to build it from source.
#pragma once

#include <functional>
#include <string>

#include "clpix/cache.hpp"
#include "driver.hpp"

namespace clpix::cache {

/// A macro that the library defines in its builds from source. It tells the loader layer that the
/// build is taken care of. Its value follows the included files, which drivers' own caches have
/// been known to overlook.
constexpr std::string_view stamp_option = "-DCLPIX_CACHE_STAMP=";
/// The option, after a space. `includes` is what hash_includes() gives.
std::string stamp(const std::string& includes);

struct Request {
  cl_context context;
  Devices devices;
  const ProgramSource& source;
  /// Builds from source with these options, or throws.
  std::function<Program(const std::string&)> compile;
  /// False: a source that includes nothing gets only the caller's options.
  bool always_stamped = true;
};

/// Checks the arguments. With no devices named it takes all of the context's.
Request make_request(const Driver& driver, cl_context context, const ProgramSource& source,
                     const Devices& named);

std::string display_name(const ProgramSource& source);

}  // namespace clpix::cache

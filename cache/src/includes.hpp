// Finds what a build reads besides its source text, or why that cannot be known.
#pragma once

#include <string>
#include <vector>

#include "clpix/cache.hpp"

namespace clpix::cache {

/// A hash of every file that the build could include, or an empty string if there is none.
/// Throws an Error, saying why, if the program cannot be cached safely.
std::string hash_includes(const ProgramSource& source);

/// The options without any -I, and without blanks at either end.
std::string without_include_folders(const std::string& options);

/// The options for the driver: the caller's, and -I for each include folder.
std::string driver_options(const ProgramSource& source);

}  // namespace clpix::cache

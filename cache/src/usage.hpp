// A running total of a folder's programs, so that a store need not list a large folder.
#pragma once

#include <cstdint>
#include <optional>

#include "os.hpp"

namespace clpix::cache {

/// Adds to the total and returns it. Nothing if the folder has no total, or one so old that files
/// may have come and gone without its knowledge.
std::optional<std::uint64_t> add_usage(const os::Path& folder, std::uint64_t bytes);

/// Starts the total anew from a listing, or with nothing ends it. A failure only costs a listing.
void reset_usage(const os::Path& folder, std::optional<std::uint64_t> bytes);

}  // namespace clpix::cache

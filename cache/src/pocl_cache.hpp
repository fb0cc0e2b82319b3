// PoCL's own cache of compiled programs.
//
// Before PoCL gives a binary it compiles every kernel of the program, launched or not, while a
// build that its cache serves takes a few hundredths of a second. So a program is left to that
// cache for as long as it lasts. No query tells what it holds. An empty file in its folder, the
// receipt, stands for each program that was built there, and vanishes when the folder is emptied.
#pragma once

#include <string>

namespace clpix::cache {

bool pocl_cache_is_on();

/// `program` is a hash of all that went into the build.
bool has_receipt(const std::string& program);
/// A failure only makes the cache seem to be one that does not last.
void leave_receipt(const std::string& program);

}  // namespace clpix::cache

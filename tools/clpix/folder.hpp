// The pictures in a folder.
#pragma once

#include <string>
#include <vector>

#include "session.hpp"

namespace clpix::tools {

bool is_folder(const std::string& path);

/// In the order of their names, with numbers by value: "f2" comes before "f10". Hidden files and
/// folders are left out, and other files that are no pictures with a note. Throws if there is none.
std::vector<std::string> pictures_in(Session& session, const std::string& folder);

/// One text for all the spellings of a path, which need not exist.
std::string resolved(const std::string& path);

}  // namespace clpix::tools

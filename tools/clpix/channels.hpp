// Making the pictures of one command agree.
#pragma once

#include <string>

#include "session.hpp"

namespace clpix::tools {

/// "'a.png'", for messages.
std::string named(const Picture& picture);

/// Leaves a gray picture as it is.
void turn_gray(Session& session, Raster& pixels);

/// Gray8: set where the file is neither black nor fully transparent.
Raster read_mask(Session& session, const std::string& path, const Picture& masked);

// These throw an Error that names both files and says what to do.
void require_same_size(const Picture& a, const Picture& b);
void require_same_depth(const Picture& a, const Picture& b);

}  // namespace clpix::tools

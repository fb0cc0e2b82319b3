// Making the pictures of one command agree.
#pragma once

#include <string>

#include "session.hpp"

namespace clpix::tools {

/// "'a.png'", for messages.
std::string named(const Picture& picture);

Picture copy_of(const Picture& picture);

/// Leaves a gray picture as it is.
void turn_gray(Session& session, Picture& picture);

/// A palette's 16-bit colours become 8 bits beside a picture of that depth, as in other programs.
void fit_palette(Session& session, Picture& picture, Element other);

// These throw an Error that names both files and says what to do.
void require_same_size(const Picture& a, const Picture& b);
void require_same_depth(const Picture& a, const Picture& b);

}  // namespace clpix::tools

// The pictures that cases run on.
#pragma once

#include <cstdint>
#include <string>

#include "clbench/cases.hpp"

namespace clpix::bench {

/// Seeded noise. Unsigned types reach each end of their range once, in the lower half of the
/// picture, so that minmax must look at all of it. The last picture is kept for the next caller.
Pixels noise_picture(Size size, Format format);

Pixels load_picture(const std::string& path, std::uint64_t max_pixels);

/// `job` on the user's picture, and on their template if that has pixels. Both keep their element
/// type, and are turned to gray or to colour as the case needs.
Case with_pictures(Case job, const Pixels& picture, const Pixels& pattern);

}  // namespace clpix::bench

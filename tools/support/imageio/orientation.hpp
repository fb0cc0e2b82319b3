// Pictures that were stored rotated or mirrored.
#pragma once

#include <cstddef>
#include <cstdint>

#include "imageio/raster.hpp"

namespace clpix::tools {

/// The orientation in an EXIF block, which starts at its "II" or "MM". Without a valid one: 1.
int exif_orientation(const std::uint8_t* exif, std::size_t size);

/// The picture as a viewer shows it. Orientations outside 2 to 8 change nothing.
Raster upright(Raster stored, int orientation);

}  // namespace clpix::tools

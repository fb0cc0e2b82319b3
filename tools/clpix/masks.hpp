// Which pixels count. A mask is gray8 and selects where it is not 0; an empty one selects all.
#pragma once

#include "batch.hpp"

namespace clpix::tools {

/// Set where the file is neither black, nor fully transparent, nor nodata.
Raster mask_from(Session& session, const Picture& file);

/// The pixels that are not nodata, and that the mask file selects if one is given.
Raster counted_pixels(Session& session, const Picture& picture, Companion& mask_file);

/// --min-cover, for the commands that score windows.
void add_min_cover_option(const Command& command, double& min_cover);

/// What both select.
Raster both(Raster a, const Raster& b);

bool selects_nothing(const Raster& mask);

/// Gives every channel but alpha this value, in the pixels that the mask does not select.
void fill_outside(Picture& picture, const Raster& mask, double value);

}  // namespace clpix::tools

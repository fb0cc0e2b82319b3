// Which pixels count. A mask is gray8 and selects where it is not 0; an empty one selects all.
#pragma once

#include "batch.hpp"

namespace clpix::tools {

/// Set where the file is neither black, nor fully transparent, nor nodata.
Raster mask_from(Session& session, const Picture& file);

/// The pixels that are not nodata, and that the mask file selects if one is given.
Raster counted_pixels(Session& session, const Picture& picture, Companion& mask_file);

/// --min-cover, for the commands that score windows.
void add_min_cover_option(CLI::App& command, double& min_cover);

/// What both select.
Raster both(Raster a, const Raster& b);

bool selects_nothing(const Raster& mask);

/// Before a result is written: the pixels that are not valid get the nodata value, and valid ones
/// that have come to equal it get the next value.
void restore_nodata(Picture& picture);

}  // namespace clpix::tools

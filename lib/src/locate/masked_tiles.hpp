// Tiles that leave out what an image's mask does not select.
#pragma once

#include "clpix/view.hpp"
#include "input/tiles.hpp"

namespace clpix::detail {

struct TileNeeds {
  int unit;           ///< A tile's pixels start at a multiple of this power of two.
  int reach;          ///< From a part's centre to its outline.
  int halo;           ///< Around a core.
  double least_area;  ///< That the mask must select of a part.
  double overhead;    ///< The centres that can be searched in the time that a tile takes to start.
};

/// Cuts the tiles down to where a part can lie, and up into smaller ones where that saves work.
/// The mask is on the host.
std::vector<Tile> tiles_within(const Surface& mask, const std::vector<Tile>& tiles,
                               const TileNeeds& needs);

}  // namespace clpix::detail

// Pictures for people to look at. All of them are rgb8.
#pragma once

#include <vector>

#include "clpix/locate.hpp"
#include "imageio/raster.hpp"

namespace clpix::tools {

/// Deeper pixels are stretched from their least to their greatest finite value. Those that a
/// mask leaves out play no part in that.
Raster displayable(const Raster& pixels, const Raster& mask);

/// From black for the worst of the gray32f scores to pale yellow for the best. NaN is green.
Raster heat_map(const Raster& scores, bool lower_is_better);

struct Outline {
  Rect box;
  float score = 0;
  std::size_t kind = 0;  ///< Chooses the colour.
};

/// Outlines each box and writes its score beside it. Earlier ones lie on top.
void draw_outlines(Raster& canvas, const std::vector<Outline>& outlines);

/// The same for posed shapes, with their angles. A line from the centre points along the template's
/// rows.
void draw_poses(Raster& canvas, const std::vector<Pose>& poses);

struct Arrow {
  float x, y;
  float dx, dy;  ///< NaN gives a cross.
  bool is_sure;
  bool is_wrong = false;  ///< Its cross is magenta, and not red.
};

/// Arrows that are sure are green and others orange. Short ones are magnified, so that nearly all
/// stay within `spacing`. Returns by how much.
int draw_arrows(Raster& canvas, const std::vector<Arrow>& arrows, int spacing);

}  // namespace clpix::tools

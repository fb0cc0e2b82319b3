// Templates with transparency, and templates with nothing in them to correlate.
#pragma once

#include <array>
#include <optional>

#include "imageio/read.hpp"

namespace clpix::tools {

using PixelValue = std::array<double, 4>;

/// The pixels that hide what lies behind them. The others show an unknown background.
Raster opaque_pixels(const Raster& opacity);

/// The colour of the selected pixels, if none differs from another by more than `tolerance`.
std::optional<PixelValue> one_colour(const Raster& pixels, const Raster& mask, double tolerance);

/// An icon of one colour C, drawn with opacity a over a background B, gives B + a (C - B). The
/// distance of that from C is (1 - a) |B - C|. So the icon's transparency correlates fully with the
/// image's distance from C, on a light, dark or coloured background alike. The cube root of
/// both keeps that so, and evens out a background that is busy.
struct Silhouette {
  Raster transparency;  ///< Its cube root: gray, of the icon's element type.
  Raster mask;          ///< The shape and the background around it, without a shadow.
};
Silhouette silhouette_of(const Picture& icon, const PixelValue& colour);

/// Gray, of the same element type: the cube root of the distance, as a root mean square.
Raster distance_from(const Raster& pixels, const PixelValue& colour);

}  // namespace clpix::tools

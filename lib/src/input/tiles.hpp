// The ways of cutting an image into parts for the reader. Nothing here needs a device.
#pragma once

#include <functional>
#include <vector>

#include "clpix/format.hpp"

namespace clpix::detail {

struct Tile {
  Rect part;                         ///< The pixels that are read.
  Rect core;                         ///< In a grid: the pixels that it answers for.
  std::vector<std::size_t> members;  ///< Around places: those that it holds.
};

/// `rect` and a margin around it, as far as they lie in the image. It is never empty.
Rect widened(Rect rect, int margin, Size image);

Rect bounds_of(Rect a, Rect b);
/// A side is 0 if they do not meet.
Rect common_part(Rect a, Rect b);

/// Cores that cover the image in row order, each with a halo.
std::vector<Tile> tiles_in_grid(Size image, Size core, int halo);

/// The same with cores as large as `fits` allows, which is asked about a core with its halo. Their
/// sides are multiples of `unit`. Empty if nothing fits.
std::vector<Tile> tiles_that_fit(Size image, int halo, int unit,
                                 const std::function<bool(Size)>& fits);

/// Groups the parts from the top down. A tile has at least one, and otherwise keeps to both limits.
std::vector<Tile> tiles_around(const std::vector<Rect>& parts, std::size_t most_pixels,
                               std::size_t most_members);

std::vector<Rect> parts_of(const std::vector<Tile>& tiles);

}  // namespace clpix::detail

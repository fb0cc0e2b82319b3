// Displacement fields: for each of many windows of a first image, where it went in a second.
//
// Both images have one size and format. Pixels count as in match.hpp, in both of them, and a cover
// is a share of the whole window.
#pragma once

#include <cstdint>

#include "clpix/match.hpp"

namespace clpix {

enum class ShiftStatus : std::int32_t {
  ok,
  edge,     ///< The peak is on the rim of what could be searched, so the shift may be larger.
  flat,     ///< The window has one value, or scores the same everywhere.
  invalid,  ///< No position has enough cover.
  outlier,
};

/// What a window lacks is NaN: a flat or invalid one has no shift and no rival.
struct Shift {
  float x, y;    ///< The window's centre: its corner plus (side - 1) / 2.
  float dx, dy;  ///< From the first image to the second.
  float score;   ///< At the best whole pixel, with the bits that match_template() gives there.
  float rival;   ///< The score of the best other peak.
  ShiftStatus status;
  float cover;  ///< At the best whole pixel.
};

struct ShiftOptions {
  /// The grid's windows have this side. Their corners are at search + i step, as far as they fit
  /// with their margins.
  int window = 32;
  int search = 16;  ///< The largest shift on each axis, from the guess.
  int step = 16;
  Method method = Method::ccoeff_normed;
  bool refine = true;  ///< Otherwise shifts are whole pixels.
  double min_cover = 1;
  std::optional<double> nodata = {};
  /// Instead of the grid. They lie in the image, but their margins need not.
  std::vector<Rect> windows = {};
  /// Where to search from: none, or a shift for each window.
  std::vector<Point> guesses = {};
  Engine engine = Engine::automatic;  ///< Or fused, or direct.
  std::size_t scratch_budget = 0;     ///< As in MatchOptions.
};

/// The columns and rows of the grid. Throws if a window and its margin do not fit.
CLPIX_API Size shift_grid(Size image, const ShiftOptions& options);

/// A Shift for each window: those of the grid in row order. Blocks. Host images of any size go
/// through in tiles.
CLPIX_API std::vector<Shift> shifts(const Queue& queue, const View& first, const View& second,
                                    const ShiftOptions& options = {}, const WaitList& wait = {});

/// For images on the device: writes them to `result` from `offset`, a multiple of 4, and does not
/// block.
CLPIX_API Event shifts_into(const Queue& queue, const View& first, const View& second,
                            cl_mem result, std::size_t offset = 0, const ShiftOptions& options = {},
                            const WaitList& wait = {});

}  // namespace clpix

// Displacement fields: for each of many windows of a first image, where it went in a second.
//
// Both images have one size and format. Pixels count as in match.hpp, in both of them, and a cover
// is a share of the whole window.
#pragma once

#include <cstdint>

#include "clpix/match.hpp"

namespace clpix {

enum class ShiftStatus : std::int32_t {
  ok,       ///< The shift can be used. Without refining, this says only that the window has a peak.
  edge,     ///< Not borne out, and its peak is on the rim of what could be searched.
  flat,     ///< The window has one value, or scores the same everywhere.
  invalid,  ///< No position has enough cover.
  outlier,  ///< The shift did not settle, or neither its fit nor its neighbours bear it out.
  filled,   ///< It was an outlier or at the edge, and now has a shift from its neighbours.
};

/// How a window may deform while it is refined.
enum class WindowShape { translation, affine, quadratic };

/// What a window lacks is NaN. A flat or invalid one has no shift and no rival. An outlier, or one
/// at the edge, has the shift of its best whole pixel and no gradient or fit.
struct Shift {
  float x, y;    ///< The window's centre: its corner plus (side - 1) / 2.
  float dx, dy;  ///< From the first image to the second.
  float score;   ///< At the best whole pixel, with the bits that match_template() gives there.
  float rival;   ///< The score of the best other peak, or else the method's worst score.
  ShiftStatus status;
  float cover;  ///< At the best whole pixel.
  /// The gradient of (dx, dy) at the centre, if the window was refined and could deform.
  float dudx, dudy, dvdx, dvdy;
  float fit;  ///< The zero-mean normalised correlation after refining.
};

struct ShiftOptions {
  /// The grid's windows have this side. Their corners are at search + i step, as far as they fit
  /// with their margins.
  int window = 32;
  /// The largest shift on each axis, from the guess, that a window's own search tries. Refining
  /// may start from a neighbour's shift, and so lead further.
  int search = 16;
  int step = 16;
  Method method = Method::ccoeff_normed;
  bool refine = true;  ///< Otherwise each shift is its window's own peak, in whole pixels.
  double min_cover = 1;
  std::optional<double> nodata = {};
  /// Instead of the grid. They lie in the image, but their margins need not.
  std::vector<Rect> windows = {};
  /// Where to search from: none, one shift for all windows, or one for each.
  std::vector<Point> guesses = {};
  Engine engine = Engine::automatic;  ///< Any but clfft.
  std::size_t scratch_budget = 0;     ///< As in MatchOptions.
  WindowShape shape = WindowShape::affine;
  bool fill = false;  ///< Gives outliers a shift from their neighbours.
  /// If given, these apply down the image, and `window`, `search` and `step` only across it.
  std::optional<int> window_y = {}, search_y = {}, step_y = {};
  /// Instead of `guesses`: a field on any grid. Each window starts from the nearest of its shifts
  /// that are ok or filled, and from their gradients.
  std::vector<Shift> earlier = {};
};

/// The columns and rows of the grid. Throws if a window and its margin do not fit.
CLPIX_API Size shift_grid(Size image, const ShiftOptions& options);

/// A Shift for each window: those of the grid in row order. Blocks. Host images of any size go
/// through in tiles.
CLPIX_API std::vector<Shift> shifts(const Queue& queue, const View& first, const View& second,
                                    const ShiftOptions& options = {}, const WaitList& wait = {});

/// For images on the device: writes them to `result` from `offset`, a multiple of 4, and does not
/// block. Refining is steered by a thread of the runtime's own.
CLPIX_API Event shifts_into(const Queue& queue, const View& first, const View& second,
                            cl_mem result, std::size_t offset = 0, const ShiftOptions& options = {},
                            const WaitList& wait = {});

}  // namespace clpix

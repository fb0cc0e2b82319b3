// Registration: one shift between two whole pictures, for stitching and for drift.
//
// The pictures may differ in size, format and side; colour counts as the mean of its channels.
// Pixels count as in match.hpp. The pictures must overlap by at least 5% of the smaller.
#pragma once

#include "clpix/film.hpp"
#include "clpix/locate.hpp"
#include "clpix/shifts.hpp"

namespace clpix {

/// The detail that is compared: a picture's blur by `fine`, less its blur by `coarse`. Both are the
/// standard deviations of Gaussians, in pixels, up to 100; 0 leaves that blur out.
struct PassBand {
  double fine = 1.5;  ///< Evens out noise, and a sensor's fixed pattern.
  double coarse = 5;  ///< Takes off shading.
};

struct RegisterOptions {
  Position guess = {};
  /// The largest shift on each axis, from the guess. If it is not given, any shift.
  std::optional<int> search = {};
  PassBand band = {};
  std::optional<double> nodata = {};
  std::size_t scratch_budget = 0;  ///< As in MatchOptions, but too little is an error.
};

/// What lies at p in the first picture lies at p + (dx, dy) in the second.
struct Registration {
  double dx = 0, dy = 0;  ///< NaN if the status is flat or invalid.
  float score = 0;        ///< The zero-mean normalised correlation of the band, over the overlap.
  float cover = 0;        ///< The overlap's pixels that count, as a share of the smaller picture.
  /// `outlier` if chance could give such a peak, or another shift fits about as well; `edge` if the
  /// peak is on the rim of the search; `flat` or `invalid` if there is no detail, or no overlap.
  ShiftStatus status = ShiftStatus::ok;
};

/// `register` is a keyword of C++. Both calls block.
CLPIX_API Registration register_pair(const Queue& queue, const View& first, const View& second,
                                     const RegisterOptions& options = {},
                                     const WaitList& wait = {});
/// Registers each frame, as the second picture, with the reference.
CLPIX_API void register_each(const Queue& queue, const View& reference, const Film& film,
                             const EachFrame<Registration>& take,
                             const RegisterOptions& options = {}, const WaitList& wait = {});

}  // namespace clpix

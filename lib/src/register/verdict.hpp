// From the device's peaks and sums to a Registration. Nothing here needs a device.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "register/shift_range.hpp"

namespace clpix::detail {

/// What the verdict needs to know of the band.
struct BandFacts {
  explicit BandFacts(PassBand band);

  double coarse;
  double noise_bend;  ///< How much of its score white noise loses one pixel off its own peak.
};

/// A peak of the coarse search, and what the pixels themselves say of it.
struct ShiftCandidate {
  Point centre;  ///< The whole shift around which it is fitted.
  Position shift = {};
  double score = 0;
  double pairs = 0;     ///< Of pixels that count.
  double evidence = 0;  ///< In standard deviations of what chance gives.
  /// How much of the score is lost one pixel off the peak, in its flattest direction, and its
  /// steepest.
  double least_bend = 0, most_bend = 0;
};

/// The best peak of a frame; its rival, if that comes near; and the best that has no twin, if the
/// first may be the sensor's own.
using ShiftCandidates = std::array<std::optional<ShiftCandidate>, 3>;

ShiftCandidates choose_candidates(const CellPeaks* cells, std::size_t count,
                                  const ShiftRange& range);

/// What the kernels have added up around one candidate's centre.
struct CandidateSums {
  const PairSums* shifts;  ///< For each strip, FIT_SIDE rows of FIT_SIDE.
  std::size_t strips;
  const cl_float4* blocks;
  Size grid;  ///< Of the blocks.
};

/// Fills in the candidate. Returns false if it has moved its centre, and needs the sums there.
bool fit_candidate(ShiftCandidate& candidate, const CandidateSums& sums, const ShiftRange& range,
                   const BandFacts& band);

Registration judge(const ShiftCandidates& candidates, const ShiftRange& range,
                   const BandFacts& band);

Registration no_registration(ShiftStatus status);

/// From its middle on.
std::vector<float> gaussian(double sigma);

}  // namespace clpix::detail

// Which shifts a registration tries, and which parts of the pictures that takes. Nothing here needs
// a device.
#pragma once

#include "clpix/register.hpp"
#include "shared/register.h"

namespace clpix::detail {

/// Throws unless the options are sound.
void check_options(const RegisterOptions& options);

/// The pixels on each side of a blur's middle.
int blur_radius(double sigma);

struct ShiftRange {
  ShiftRange(Size first, Size second, const RegisterOptions& options);

  /// False if no shift in the range gives enough overlap. The rest then means nothing.
  bool overlaps = false;
  Point low, high;  ///< The least and the greatest shift.
  double smaller_area = 0;
  int rim = 0;                   ///< How far from an edge the band feels it.
  Rect first_part, second_part;  ///< What the planes hold.
  /// The coarse search matches the first as a template with the second, in bytes.
  ByteGrid pattern{}, image{};
  CoarseSearch search{};

  Overlay overlay(int plane, Point shift) const;
};

}  // namespace clpix::detail

// Pixels of 32-bit and 64-bit integers and of f64, which become f32 on their way to the device.
//
// Pixels that do not count are set aside first, so their values never matter. An operation that
// ignores an offset or a gain has those taken off before the rounding.
#pragma once

#include <optional>
#include <string>

#include "input/host_pixels.hpp"

namespace clpix::detail {

/// What is typical of the pixels that count, from a sample that ignores outliers.
struct Levels {
  Colour median = {};
  double spread = 0;  ///< In the widest channel.
  /// Of the pixel that is farthest from the median. It is known only where the spread is tiny, as
  /// in the tails of a bell curve.
  double distance = 0;

  /// Whether f32 would keep too little of the spread, if `offset` were taken off.
  bool is_far_from(const Colour& offset) const;
};

/// These take a view on the host, of any element type.
Levels levels_of(const View& view, std::optional<double> nodata = {});
/// The pixels that differ from the one before, while both are near the levels' median. A plain
/// border has none.
std::size_t count_detail(const View& view, const Levels& levels);

/// A value v becomes (v - offset) * gain.
struct Rebasing {
  Colour offset = {};
  double gain = 1;
  bool must_be_exact = false;  ///< For integers.
};

/// A power of two that brings pixels of these levels near 1, once `offset` is taken off.
double gain_for(const Levels& levels, const Colour& offset);

/// Throws if f32 would leave the picture no detail, but for a few odd values.
void expect_resolved(const View& view, const Levels& levels, const Rebasing& rebasing,
                     const std::string& name);

/// As f32, with NaN where a pixel does not count. Throws if one that counts does not fit. `name` is
/// for that message.
HostView narrowed(const View& view, std::optional<double> nodata, const Rebasing& rebasing,
                  const std::string& name, HostMemory& memory);

/// The same where the values themselves matter: it throws unless f32 keeps integers exact, and
/// tells floats apart.
HostView narrowed_as_it_is(const View& view, const std::string& name, HostMemory& memory);

}  // namespace clpix::detail

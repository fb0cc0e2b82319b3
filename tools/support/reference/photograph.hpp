// Seeded pictures whose spectrum falls as a photograph's does.
#pragma once

#include <cstdint>

#include "reference/pixels.hpp"

namespace clpix::reference {

/// Each octave of detail, up to 1024 pixels, has about the same energy. Channels share most of it.
/// Floats lie from 0 to 1, and integers over their type's range.
Pixels photograph(Size size, Format format, std::uint64_t seed);

/// A copy with noise, whose deviation is `levels` in 255 of that range.
Pixels with_noise(const ConstHostView& picture, double levels, std::uint64_t seed);

}  // namespace clpix::reference

// From the ways that files store colour to plain gray and RGB.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "imageio/source.hpp"

namespace clpix::tools {

struct Palette {
  std::vector<std::array<std::uint16_t, 4>> colours;  ///< Red, green, blue and alpha.
  Element element = Element::u8;                      ///< u8 or u16.
  bool has_alpha = false;
};

/// Looks up one channel of u8 or u16 indices. A palette of grays gives a gray picture.
Raster apply_palette(const Source& source, const Raster& indices, const Palette& palette);

/// Fills the last channel of u8 or u16 pixels from `alpha`, in which `opaque` is the most.
void set_alpha(Raster& pixels, const Raster& alpha, std::uint32_t opaque);

/// Turns four inks of u8 or u16 into RGB, in place. A fifth channel becomes the fourth.
/// `inverted`: the largest value means no ink. `largest`, if given, is less than the type's.
void cmyk_to_rgb(Source& source, Raster& pixels, bool inverted, std::uint32_t largest = 0);

/// Spreads u8 values from 0..`largest` over 0..255.
void stretch_to_8_bits(Raster& pixels, unsigned largest);

}  // namespace clpix::tools

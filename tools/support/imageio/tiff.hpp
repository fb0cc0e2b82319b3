// What the samples of a TIFF page mean.
#pragma once

#include "imageio/codecs.hpp"
#include "imageio/tiff_file.hpp"

namespace clpix::tools {

/// What the page's own directory does not say.
struct TiffPageFacts {
  bool palette_is_for_display = false;
  bool bits_are_numbers = false;  ///< A picture of one bit is an array, and no scan.
  std::uint32_t slice = 0;        ///< Of a tiled volume.
};

/// The page of the current directory.
Decoded read_tiff_page(const TiffInput& input, const TiffPageFacts& facts);

}  // namespace clpix::tools

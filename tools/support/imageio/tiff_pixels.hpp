// The samples of a TIFF page, from strips or tiles, interleaved or in planes.
#pragma once

#include <optional>

#include "imageio/samples.hpp"
#include "imageio/tiff_file.hpp"

namespace clpix::tools {

/// How a page is stored, and the part of it that is wanted.
struct TiffSamples {
  Size size;
  SampleType type;
  int channels = 1;
  Rect region;
  std::optional<int> band;
  std::uint32_t slice = 0;
  double unwritten = 0;  ///< The value in the strips or tiles that a sparse file leaves out.
};

/// The samples as stored, in type.element(). Only the strips or tiles that hold some are decoded:
/// on all cores, if they are large and compressed.
Raster read_tiff_samples(const TiffInput& input, const TiffSamples& wanted);

}  // namespace clpix::tools

// The samples of a TIFF page, from strips or tiles, interleaved or in planes.
#pragma once

#include "imageio/samples.hpp"
#include "imageio/tiff_file.hpp"

namespace clpix::tools {

/// The samples as stored, in type.element(). Large compressed pages are decoded on all cores.
Raster read_tiff_samples(const TiffInput& input, Size size, SampleType type, int channels);

}  // namespace clpix::tools

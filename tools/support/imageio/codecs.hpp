// The readers and writers of each format. read.cpp and write.cpp choose among them.
#pragma once

#include "common/output_file.hpp"
#include "imageio/raster.hpp"
#include "imageio/source.hpp"

namespace clpix::tools {

/// Pixels as the file stores them: not yet upright, and gray with alpha as two channels.
struct Decoded {
  Raster pixels;
  bool has_alpha = false;  ///< The last channel is transparency.
  int orientation = 1;     ///< As EXIF and TIFF number it.
};

// A reader starts at the first byte of a file that has the format's signature.
Decoded read_bmp(Source& source);
Decoded read_jpeg(Source& source);
Decoded read_npy(Source& source);
Decoded read_png(Source& source);
Decoded read_pnm(Source& source);
Decoded read_tiff(Source& source);

// A writer is given only what its line in write.cpp allows.
void write_bmp(OutputFile& file, const Raster& pixels);
void write_jpeg(OutputFile& file, const Raster& pixels);
void write_npy(OutputFile& file, const Raster& pixels);
void write_png(OutputFile& file, const Raster& pixels);
void write_pnm(OutputFile& file, const Raster& pixels);
void write_tiff(OutputFile& file, const Raster& pixels);

}  // namespace clpix::tools

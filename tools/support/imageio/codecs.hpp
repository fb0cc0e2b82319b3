// The readers and writers of each format. recognise.cpp and write.cpp choose among them.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "common/output_file.hpp"
#include "imageio/raster.hpp"
#include "imageio/source.hpp"

namespace clpix::tools {

/// Pixels as the file stores them: not yet upright, and gray with alpha as two channels.
struct Decoded {
  Raster pixels;
  bool has_alpha = false;  ///< The last channel is transparency.
  int orientation = 1;     ///< As EXIF and TIFF number it.
  std::optional<double> nodata = std::nullopt;
  bool lossy = false;
  bool deep_palette = false;
  // A reader may save work by taking the region or the band of the options itself.
  std::optional<Size> whole = std::nullopt;  ///< Set if the pixels are the region of this.
  bool is_one_band = false;
};

class Pages {
 public:
  virtual ~Pages() = default;
  virtual std::size_t count() const = 0;
  virtual bool is_stack() const { return count() > 1; }
  virtual Decoded read(std::size_t page) = 0;
};

/// By the reader that the file's first bytes call for.
std::unique_ptr<Pages> open_pages(Source& source);

// A reader starts at the first byte of a file that has the format's signature.
Decoded read_bmp(Source& source);
Decoded read_gif(Source& source);
Decoded read_jpeg(Source& source);
Decoded read_png(Source& source);
Decoded read_pnm(Source& source);
Decoded read_webp(Source& source);
std::unique_ptr<Pages> open_npy(Source& source);
std::unique_ptr<Pages> open_tiff(Source& source);

/// Throws where read_jpeg() would, for a JPEG that lies in a TIFF, from the source's position up to
/// `end`. Its `tables` may be stored apart.
void check_jpeg(Source& source, std::string_view tables, std::uint64_t end);

class PageWriter {
 public:
  virtual ~PageWriter() = default;
  virtual void write(const Raster& pixels, const Marks& marks) = 0;
};

// A writer is given only what its line in write.cpp allows. `stack` is its number of pages.
void write_bmp(OutputFile& file, const Raster& pixels);
void write_jpeg(OutputFile& file, const Raster& pixels);
void write_png(OutputFile& file, const Raster& pixels);
void write_pnm(OutputFile& file, const Raster& pixels);
std::unique_ptr<PageWriter> create_npy(OutputFile& file, std::optional<std::size_t> stack);
std::unique_ptr<PageWriter> create_tiff(OutputFile& file, std::optional<std::size_t> stack);

}  // namespace clpix::tools

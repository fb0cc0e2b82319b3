#include "imageio/write.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <vector>

#include "common/spelling.hpp"
#include "common/values.hpp"
#include "imageio/codecs.hpp"

namespace clpix::tools {

struct FileFormat {
  enum Depth { only_8_bits, up_to_16_bits, any_depth };

  const char* extension;
  const char* other_extension;
  void (*write)(OutputFile&, const Raster&);
  Depth depth;
  int most_channels;
  int longest_side = std::numeric_limits<int>::max();
  std::uint64_t most_bytes = std::numeric_limits<std::uint64_t>::max();

  bool holds(Element element) const {
    return depth == any_depth || element == Element::u8 ||
           (element == Element::u16 && depth == up_to_16_bits);
  }

  /// What keeps it from holding such a picture, or an empty string.
  std::string obstacle(Size size, Format format) const {
    if (!holds(element_of(format))) return depth_name(element_of(format)) + " values";
    if (channels_of(format) > most_channels)
      return most_channels == 1 ? "colour" : "a fourth (alpha) channel";
    const std::uint64_t padded_row = size.width * pixel_bytes(format) + 3;
    if (std::max(size.width, size.height) <= longest_side && padded_row * size.height <= most_bytes)
      return {};
    return "a picture of " + std::to_string(size.width) + "x" + std::to_string(size.height) +
           " pixels";
  }
};

namespace {

constexpr FileFormat formats[] = {
    {".png", ".png", write_png, FileFormat::up_to_16_bits, 4},
    {".tif", ".tiff", write_tiff, FileFormat::any_depth, 4},
    {".npy", ".npy", write_npy, FileFormat::any_depth, 4},
    {".jpg", ".jpeg", write_jpeg, FileFormat::only_8_bits, 3, 65500},
    {".pgm", ".pgm", write_pnm, FileFormat::up_to_16_bits, 1},
    {".ppm", ".pnm", write_pnm, FileFormat::up_to_16_bits, 3},
    {".bmp", ".bmp", write_bmp, FileFormat::only_8_bits, 3, std::numeric_limits<int>::max(),
     4'000'000'000},
};

const FileFormat& format_of(const std::string& path) {
  const std::string extension = std::filesystem::u8path(path).extension().u8string();
  const std::string plain = plain_spelling(extension);
  std::vector<std::string> known;
  for (const FileFormat& format : formats) {
    if (plain == format.extension || plain == format.other_extension) return format;
    known.emplace_back(format.extension);
  }
  throw UsageError("cannot write '" + path + "': its extension must name a format, one of " +
                   join(known) + "." + suggestion(extension, known));
}

}  // namespace

PictureFile::PictureFile(const std::string& path) : format_(format_of(path)), file_(path) {}

bool PictureFile::holds(Element element) const {
  return format_.holds(element);
}

bool PictureFile::is_lossy() const {
  return format_.write == write_jpeg;
}

void PictureFile::require(Size size, Format format) const {
  const std::string obstacle = format_.obstacle(size, format);
  if (obstacle.empty()) return;
  std::vector<std::string> others;
  for (const FileFormat& other : formats) {
    if (other.obstacle(size, format).empty()) others.emplace_back(other.extension);
  }
  fail(std::string("a ") + format_.extension + " file cannot hold " + obstacle + "; use one of " +
       join(others));
}

void PictureFile::write(const Raster& pixels) {
  require(pixels.size(), pixels.format());
  format_.write(file_, pixels);
  file_.close();
}

}  // namespace clpix::tools

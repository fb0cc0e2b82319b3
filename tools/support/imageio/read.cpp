#include "imageio/read.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "imageio/codecs.hpp"
#include "imageio/orientation.hpp"

namespace clpix::tools {
namespace {

using namespace std::string_view_literals;
using Reader = Decoded (*)(Source&);

struct Signature {
  std::string_view start;
  Reader read;
};
constexpr Signature readable_formats[] = {
    {"\x89PNG", read_png},   {"\xFF\xD8\xFF", read_jpeg},
    {"\x93NUMPY", read_npy}, {"II*\0"sv, read_tiff},
    {"MM\0*"sv, read_tiff},  {"II+\0"sv, read_tiff},
    {"MM\0+"sv, read_tiff},  {"BM", read_bmp},
    {"P1", read_pnm},        {"P2", read_pnm},
    {"P3", read_pnm},        {"P4", read_pnm},
    {"P5", read_pnm},        {"P6", read_pnm},
    {"P7", read_pnm},        {"Pf", read_pnm},
    {"PF", read_pnm},
};

/// Files that people have, often under a wrong extension, and that get a message of their own.
struct Foreign {
  std::size_t offset;
  std::string_view mark;
  const char* name;
};
constexpr Foreign foreign_formats[] = {
    {0, "GIF8", "a GIF picture"},
    {8, "WEBP", "a WebP picture"},
    {4, "ftyp", "a HEIC or AVIF picture, or a video"},
    {4, "jP  ", "a JPEG 2000 picture"},
    {0, "8BPS", "a Photoshop document"},
    {0, "%PDF", "a PDF document"},
    {128, "DICM", "a DICOM file"},
    {0, "PK\3\4", "a ZIP or .npz archive"},
    {0, "\x1F\x8B", "compressed with gzip"},
    {0, "<", "text, such as a web page or an SVG drawing"},
    {0, "version https://git-lfs", "a Git LFS pointer"},
};

Reader recognise(Source& source) {
  std::array<char, 132> start{};
  const std::string_view head(start.data(), source.read_some(start.data(), start.size()));
  source.seek(0);
  if (head.empty()) source.fail("the file is empty");
  const auto has = [head](std::size_t offset, std::string_view mark) {
    return offset <= head.size() && head.substr(offset, mark.size()) == mark;
  };
  for (const Signature& format : readable_formats) {
    if (has(0, format.start)) return format.read;
  }
  const std::string formats = "PNG, JPEG, TIFF, PNM, BMP or NumPy .npy";
  for (const Foreign& format : foreign_formats) {
    if (!has(format.offset, format.mark)) continue;
    source.fail(std::string("it is ") + format.name + "; convert it to " + formats);
  }
  source.fail("the format is unknown: it is not " + formats);
}

/// Decoders seek, so what comes through a pipe goes into a temporary file first.
File open_seekable(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(std::filesystem::u8path(path), ignored)) {
    fail_to_read(path, "it is a folder");
  }
  File file = open_file(path, "rb");
  if (!file) fail_to_read(path, last_system_error());
  if (seek_file(file.get(), 0, SEEK_SET)) return file;

  File copy(std::tmpfile());
  std::vector<char> buffer(std::size_t{1} << 16);
  while (copy && std::ferror(copy.get()) == 0) {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) fail_to_read(path, last_system_error());
    if (count == 0 && std::fflush(copy.get()) == 0) return copy;
    std::fwrite(buffer.data(), 1, count, copy.get());
  }
  fail_to_read(path, "no temporary copy of the pipe could be made: " + last_system_error());
}

Raster visible_pixels(const Raster& pixels) {
  Raster mask = nonzero_mask(pixels, pixels.channels() - 1, 1);
  std::uint8_t* const end = mask.data() + mask.pixel_count();
  if (std::find(mask.data(), end, 0) == end) return {};
  return mask;
}

}  // namespace

Picture read_picture(const std::string& path, const ReadOptions& options) {
  Source source(path, open_seekable(path), options);
  try {
    Decoded decoded = recognise(source)(source);
    Raster pixels = upright(std::move(decoded.pixels), decoded.orientation);
    Raster visible = decoded.has_alpha ? visible_pixels(pixels) : Raster();
    if (pixels.channels() == 2) pixels.keep_channels(1);
    return {std::move(pixels), path, decoded.has_alpha, std::move(visible)};
  } catch (const std::bad_alloc&) {
    source.fail("there is not enough memory for the pixels that its header claims");
  }
}

}  // namespace clpix::tools

#include "imageio/tiff_pixels.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace clpix::tools {
namespace {

/// How a page is cut into blocks: strips or tiles, numbered by plane, then row, then column.
class Blocks {
 public:
  Blocks(const TiffInput& input, SampleType type, Raster& pixels)
      : type_(type), pixels_(pixels), tiled_(TIFFIsTiled(input.get()) != 0) {
    const bool planar = input.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    planes_ = planar ? pixels.channels() : 1;
    const std::uint32_t page_height = pixels.height();
    const auto tag = [&input](std::uint32_t id) { return input.field<std::uint32_t>(id); };
    const Size block =
        tiled_ ? input.source().checked_size(tag(TIFFTAG_TILEWIDTH), tag(TIFFTAG_TILELENGTH))
               : input.source().checked_size(pixels.width(),
                                             std::min(tag(TIFFTAG_ROWSPERSTRIP), page_height));
    width_ = block.width;
    height_ = block.height;
    columns_ = (pixels.width() + width_ - 1) / width_;
    rows_ = (page_height + height_ - 1) / height_;
    row_bytes_ = (width_ * pixels.channels() / planes_ * type.bits + 7) / 8;
  }

  std::size_t count() const { return planes_ * rows_ * columns_; }

  /// Decodes blocks until `next` has passed them all. Returns how many samples were rounded.
  std::uint64_t decode(const TiffInput& input, std::atomic<std::size_t>& next) const {
    const bool in_place = !tiled_ && planes_ == 1 && type_.is_native();
    const std::unique_ptr<std::uint8_t[]> buffer(in_place ? nullptr
                                                          : new std::uint8_t[height_ * row_bytes_]);
    std::uint64_t changed = 0;
    for (std::size_t index = next++; index < count(); index = next++) {
      const std::size_t left = index % columns_ * width_;
      const std::size_t top = index / columns_ % rows_ * height_;
      const std::size_t plane = index / columns_ / rows_;
      const std::size_t height = std::min(height_, pixels_.height() - top);
      read(input, {left, top, plane}, in_place ? pixels_.row(top) : buffer.get(), height);
      if (in_place) continue;
      const std::size_t samples =
          std::min(width_, pixels_.width() - left) * pixels_.channels() / planes_;
      const std::size_t offset =
          left * pixels_.pixel_bytes() + plane * element_bytes(pixels_.element());
      for (std::size_t y = 0; y < height; ++y) {
        changed +=
            type_.convert(&buffer[y * row_bytes_], samples, pixels_.row(top + y) + offset, planes_);
      }
    }
    return changed;
  }

 private:
  struct Corner {
    std::size_t x, y, plane;
  };

  void read(const TiffInput& input, Corner at, std::uint8_t* to, std::size_t height) const {
    TIFF* tiff = input.get();
    const auto bytes = static_cast<tmsize_t>((tiled_ ? height_ : height) * row_bytes_);
    const std::uint32_t number = tiled_ ? TIFFComputeTile(tiff, at.x, at.y, 0, at.plane)
                                        : TIFFComputeStrip(tiff, at.y, at.plane);
    // libtiff would read an uncompressed block that was never written from the file's first byte.
    if (TIFFGetStrileOffset(tiff, number) == 0)
      input.source().damaged("a strip or tile is missing");
    input.check((tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, number, to, bytes) ==
                bytes);
  }

  SampleType type_;
  Raster& pixels_;
  bool tiled_;
  std::size_t planes_, width_, height_, columns_, rows_, row_bytes_;
};

std::size_t thread_count(const TiffInput& input, const Raster& pixels, const Blocks& blocks) {
  constexpr std::size_t least_bytes_each = std::size_t{2} << 20;
  if (input.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE) return 1;
  return std::min<std::size_t>({std::thread::hardware_concurrency(), blocks.count(),
                                pixels.byte_count() / least_bytes_each});
}

}  // namespace

Raster read_tiff_samples(const TiffInput& input, Size size, SampleType type, int channels) {
  Raster pixels(size, type.element(), channels);
  const Blocks blocks(input, type, pixels);
  std::atomic<std::size_t> next = 0;
  const auto decode = [&](const TiffInput& handle) {
    try {
      return blocks.decode(handle, next);
    } catch (...) {
      next = blocks.count();  // Stops the other threads.
      throw;
    }
  };
  std::vector<std::future<std::uint64_t>> helpers;
  for (std::size_t i = 1; i < thread_count(input, pixels, blocks); ++i) {
    helpers.push_back(std::async([&] { return decode(input.another_handle()); }));
  }
  std::uint64_t changed = decode(input);
  for (auto& helper : helpers) changed += helper.get();
  type.note_rounding(input.source(), changed);
  return pixels;
}

}  // namespace clpix::tools

#include "imageio/tiff_pixels.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace clpix::tools {
namespace {

/// The blocks along one axis that a span of pixels touches.
struct Axis {
  Axis() = default;
  Axis(std::size_t block_side, std::size_t from, std::size_t length)
      : side(block_side),
        start(from),
        end(from + length),
        first(from / side),
        count((end - 1) / side - first + 1) {}

  /// The share of the span that block `index` of those holds.
  struct Part {
    std::size_t origin;  ///< Of the block, in the page.
    std::size_t skipped, length;
    std::size_t target;  ///< In the span.
  };
  Part part(std::size_t index) const {
    const std::size_t origin = (first + index) * side;
    const std::size_t from = std::max(origin, start);
    return {origin, from - origin, std::min(origin + side, end) - from, from - start};
  }

  std::size_t side = 1, start = 0, end = 0, first = 0, count = 0;
};

/// The wanted strips or tiles of a page, numbered by plane, then row, then column.
class Blocks {
 public:
  Blocks(const TiffInput& input, const TiffSamples& wanted, Raster& pixels)
      : wanted_(wanted), pixels_(pixels), tiled_(TIFFIsTiled(input.get()) != 0) {
    planar_ = input.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    planes_ = planar_ ? pixels.channels() : 1;
    stored_channels_ = planar_ ? 1 : wanted.channels;
    const auto tag = [&input](std::uint32_t id) { return input.field<std::uint32_t>(id); };
    const std::uint32_t page_height = wanted.size.height;
    const Size block =
        tiled_ ? input.source().checked_size(tag(TIFFTAG_TILEWIDTH), tag(TIFFTAG_TILELENGTH))
               : input.source().checked_size(wanted.size.width,
                                             std::min(tag(TIFFTAG_ROWSPERSTRIP), page_height));
    across_ = Axis(block.width, wanted.region.x, wanted.region.width);
    down_ = Axis(block.height, wanted.region.y, wanted.region.height);
    row_bytes_ = (across_.side * stored_channels_ * wanted.type.bits + 7) / 8;
    if (wanted.slice > 0 && tag(TIFFTAG_TILEDEPTH) > 1)
      input.source().fail("libtiff reads only the first page of a volume whose tiles span pages");
  }

  std::size_t count() const { return planes_ * down_.count * across_.count; }

  /// Decodes blocks until `next` has passed them all.
  void decode(const TiffInput& input, std::atomic<std::size_t>& next) const {
    const bool rows_fit =
        !tiled_ && planes_ == 1 && wanted_.type.is_native() && row_bytes_ == pixels_.row_bytes();
    std::unique_ptr<std::uint8_t[]> buffer;
    RowConverter converter(wanted_.type, stored_channels_, planar_ ? std::nullopt : wanted_.band);
    for (std::size_t index = next++; index < count(); index = next++) {
      const Axis::Part columns = across_.part(index % across_.count);
      const Axis::Part rows = down_.part(index / across_.count % down_.count);
      const std::size_t plane = index / across_.count / down_.count;
      const auto target = [&](std::size_t y) {
        return pixels_.row(rows.target + y) + columns.target * pixels_.pixel_bytes() +
               plane * element_bytes(pixels_.element());
      };
      const std::uint32_t block = number(input.get(), columns.origin, rows.origin, plane);
      if (is_unwritten(input, block)) {
        for (std::size_t y = 0; y < rows.length; ++y) fill(target(y), columns.length);
      } else if (rows_fit && rows.length == rows_in(rows)) {
        read(input, block, target(0), rows.length);
      } else {
        if (!buffer) buffer.reset(new std::uint8_t[down_.side * row_bytes_]);
        read(input, block, buffer.get(), rows_in(rows));
        for (std::size_t y = 0; y < rows.length; ++y) {
          converter.convert(&buffer[(rows.skipped + y) * row_bytes_], columns.skipped,
                            columns.length, target(y), planes_);
        }
      }
    }
  }

 private:
  std::uint32_t number(TIFF* tiff, std::size_t x, std::size_t y, std::size_t plane) const {
    if (planar_ && wanted_.band) plane = *wanted_.band;
    return tiled_ ? TIFFComputeTile(tiff, x, y, wanted_.slice, plane)
                  : TIFFComputeStrip(tiff, y, plane);
  }

  /// The last strip is short, but tiles are all alike.
  std::size_t rows_in(const Axis::Part& rows) const {
    return tiled_ ? down_.side : std::min(down_.side, wanted_.size.height - rows.origin);
  }

  static bool is_unwritten(const TiffInput& input, std::uint32_t block) {
    int unlisted = 0;
    const bool has_bytes = TIFFGetStrileByteCountWithErr(input.get(), block, &unlisted) != 0;
    // libtiff would read an uncompressed block that has no place from the file's first byte, and
    // it pads a list that is too short with zeros.
    if (unlisted != 0 || (has_bytes && TIFFGetStrileOffset(input.get(), block) == 0) ||
        (!has_bytes && input.has_short_lists())) {
      input.fail("a strip or tile is missing");
    }
    return !has_bytes;
  }

  void fill(std::uint8_t* row, std::size_t width) const {
    with_type(pixels_.element(), [&](auto type) {
      const auto value = as_sample<decltype(type)>(wanted_.unwritten).value_or(0);
      const std::size_t samples = width * pixels_.channels() / planes_;
      for (std::size_t i = 0; i < samples; ++i)
        reinterpret_cast<decltype(type)*>(row)[i * planes_] = value;
    });
  }

  void read(const TiffInput& input, std::uint32_t block, std::uint8_t* to, std::size_t rows) const {
    input.decode(block, to, static_cast<tmsize_t>(rows * row_bytes_));
  }

  const TiffSamples& wanted_;
  Raster& pixels_;
  bool tiled_, planar_;
  int stored_channels_;
  Axis across_, down_;
  std::size_t planes_, row_bytes_;
};

std::size_t thread_count(const TiffInput& input, const Raster& pixels, const Blocks& blocks) {
  constexpr std::size_t least_bytes_each = std::size_t{2} << 20;
  if (input.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE) return 1;
  return std::min<std::size_t>({std::thread::hardware_concurrency(), blocks.count(),
                                pixels.byte_count() / least_bytes_each});
}

}  // namespace

Raster read_tiff_samples(const TiffInput& input, const TiffSamples& wanted) {
  Raster pixels({wanted.region.width, wanted.region.height}, wanted.type.element(),
                wanted.band ? 1 : wanted.channels);
  const Blocks blocks(input, wanted, pixels);
  std::atomic<std::size_t> next = 0;
  const auto decode = [&](const TiffInput& handle) {
    try {
      blocks.decode(handle, next);
    } catch (...) {
      next = blocks.count();  // Stops the other threads.
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < thread_count(input, pixels, blocks); ++i) {
    helpers.push_back(std::async([&] { decode(TiffInput(input)); }));
  }
  decode(input);
  for (auto& helper : helpers) helper.get();
  return pixels;
}

}  // namespace clpix::tools

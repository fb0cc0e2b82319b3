// PNG, through libpng. Samples are taken as stored: gamma and colour profiles are not applied.
#include <png.h>

#include <cstring>
#include <new>

#include "imageio/codecs.hpp"
#include "imageio/colour.hpp"
#include "imageio/error_trap.hpp"
#include "imageio/orientation.hpp"
#include "imageio/samples.hpp"

namespace clpix::tools {
namespace {

void on_error(png_structp png, png_const_charp message) {
  static_cast<ErrorTrap*>(png_get_error_ptr(png))->jump(message);
}

/// Warnings are about metadata, except for a wrong checksum at the end of the pixels.
void on_warning(png_structp png, png_const_charp message) {
  if (std::strstr(message, "IDAT: incorrect") != nullptr) on_error(png, message);
}

class PngReader {
 public:
  explicit PngReader(Source& source) : source_(source) {
    if (info_ != nullptr) return;
    png_destroy_read_struct(&png_, nullptr, nullptr);
    throw std::bad_alloc();
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Decoded read() {
    const Size size = read_header();
    const bool indexed = png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE;
    Decoded result{read_pixels(size, indexed)};
    if (indexed) result.pixels = apply_palette(source_, result.pixels, palette());
    result.has_alpha = result.pixels.channels() % 2 == 0;
#ifdef PNG_eXIf_SUPPORTED
    png_uint_32 exif_bytes = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(png_, info_, &exif_bytes, &exif);
    result.orientation = exif_orientation(exif, exif_bytes);
#endif
    if (animated_) source_.note("is animated: clpix ignores its later frames");
    return result;
  }

 private:
  static void supply(png_structp png, png_bytep data, std::size_t count) {
    auto& self = *static_cast<PngReader*>(png_get_io_ptr(png));
    self.cut_off_ = self.source_.read_some(data, count) != count;
    if (self.cut_off_) png_error(png, "cut off");
    if ((png_get_io_state(png) & PNG_IO_MASK_LOC) == PNG_IO_CHUNK_HDR && count == 8) {
      self.animated_ = self.animated_ || std::memcmp(data + 4, "fdAT", 4) == 0;
    }
  }

  template <class Calls>
  void run(Calls calls) {
    if (trap_.run(calls)) return;
    if (cut_off_) source_.cut_off();
    source_.damaged(trap_.message());
  }

  Size read_header() {
    constexpr std::uint64_t best_deflate_ratio = 1032;
    run([this] {
      png_set_read_fn(png_, this, supply);
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
      png_read_info(png_, info_);
    });
    const Size size =
        source_.checked_size(png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    source_.expect(1,
                   std::uint64_t{png_get_rowbytes(png_, info_)} * size.height / best_deflate_ratio);
    return size;
  }

  Raster read_pixels(Size size, bool indexed) {
    int passes = 0;
    run([&] {
      (indexed ? png_set_packing : png_set_expand)(png_);
      if (!host_is_big_endian()) png_set_swap(png_);
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    const bool deep = png_get_bit_depth(png_, info_) == 16;
    Raster pixels(size, deep ? Element::u16 : Element::u8, png_get_channels(png_, info_));
    run([&] {
      for (int pass = 0; pass < passes; ++pass) {
        for (int y = 0; y < size.height; ++y) png_read_row(png_, pixels.row(y), nullptr);
      }
      png_read_end(png_, info_);
    });
    return pixels;
  }

  Palette palette() const {
    png_colorp colours = nullptr;
    png_bytep alphas = nullptr;
    int colour_count = 0;
    int alpha_count = 0;
    png_get_PLTE(png_, info_, &colours, &colour_count);
    png_get_tRNS(png_, info_, &alphas, &alpha_count, nullptr);
    Palette result;
    result.has_alpha = alpha_count > 0;
    for (int i = 0; i < colour_count; ++i) {
      const png_byte alpha = i < alpha_count ? alphas[i] : 255;
      result.colours.push_back({colours[i].red, colours[i].green, colours[i].blue, alpha});
    }
    return result;
  }

  Source& source_;
  ErrorTrap trap_;
  bool cut_off_ = false;
  bool animated_ = false;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, &trap_, on_error, on_warning);
  png_infop info_ = png_create_info_struct(png_);
};

int colour_type(int channels) {
  if (channels == 1) return PNG_COLOR_TYPE_GRAY;
  return channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGB_ALPHA;
}

}  // namespace

Decoded read_png(Source& source) {
  return PngReader(source).read();
}

void write_png(OutputFile& file, const Raster& pixels) {
  ErrorTrap trap;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &trap, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  const bool written = info != nullptr && trap.run([&] {
    png_init_io(png, file.stream());
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Compressing takes far longer than any operation, so it is set for speed.
    png_set_compression_level(png, 1);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_IHDR(png, info, pixels.width(), pixels.height(),
                 pixels.element() == Element::u8 ? 8 : 16, colour_type(pixels.channels()),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_write_info(png, info);
    if (!host_is_big_endian()) png_set_swap(png);
    for (int y = 0; y < pixels.height(); ++y) png_write_row(png, pixels.row(y));
    png_write_end(png, info);
  });
  png_destroy_write_struct(&png, &info);
  if (!written) file.fail_in_encoder(*trap.message() != 0 ? trap.message() : "out of memory");
}

}  // namespace clpix::tools

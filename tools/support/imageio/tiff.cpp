// TIFF, through libtiff: what the samples of the first page mean.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <vector>

#include "imageio/codecs.hpp"
#include "imageio/colour.hpp"
#include "imageio/tiff_pixels.hpp"

namespace clpix::tools {
namespace {

struct Page {
  Size size;
  SampleType type;
  int channels = 0;
  int photometric = 0;
  int compression = 0;

  bool has_plain_integers() const {
    return type.kind == SampleType::unsigned_integer && type.bits <= 16;
  }
};

SampleType sample_type(const TiffInput& input) {
  SampleType type{SampleType::unsigned_integer, input.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)};
  const int format = input.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (format == SAMPLEFORMAT_INT) type.kind = SampleType::signed_integer;
  if (format == SAMPLEFORMAT_IEEEFP) type.kind = SampleType::floating_point;
  if (format > SAMPLEFORMAT_VOID) input.source().fail("it holds complex numbers");
  if (!type.is_supported())
    input.source().fail("its " + std::to_string(type.bits) + "-bit samples are not supported");
  return type;
}

Page describe(const TiffInput& input) {
  const Source& source = input.source();
  Page page;
  page.size = source.checked_size(input.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                                  input.field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
  page.type = sample_type(input);
  page.channels = input.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  page.photometric = input.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  page.compression = input.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (page.channels > 4)
    source.fail("it has " + std::to_string(page.channels) + " channels, not 1 to 4");
  if (TIFFIsCODECConfigured(page.compression) == 0) {
    source.fail("this libtiff cannot decode compression " + std::to_string(page.compression) +
                "; save it uncompressed, or with LZW or deflate");
  }
  if (page.photometric == PHOTOMETRIC_YCBCR && page.compression == COMPRESSION_JPEG &&
      input.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
    page.photometric = PHOTOMETRIC_RGB;  // TiffInput has the JPEG decoder convert it.
  }
  return page;
}

void note_other_pages(const TiffInput& input) {
  std::uint64_t pages = TIFFNumberOfDirectories(input.get());
  input.check(true);
  // A volume, and a large stack from ImageJ, have one directory for all their pages.
  pages = std::max<std::uint64_t>(pages, input.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH));
  const char* description = "";
  TIFFGetField(input.get(), TIFFTAG_IMAGEDESCRIPTION, &description);
  if (const char* count = std::strstr(description, "\nimages=")) {
    pages = std::max<std::uint64_t>(pages, std::strtoull(std::strchr(count, '=') + 1, nullptr, 10));
  }
  if (pages > 1) {
    input.source().note("has " + std::to_string(pages) +
                        " pages: the first is used and the later ones are ignored");
  }
  if ((input.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) {
    input.source().note("starts with a preview, as raw camera files do, and only that is read");
  }
}

bool declares_alpha(const TiffInput& input) {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(input.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count == 1 && kinds[0] != EXTRASAMPLE_UNSPECIFIED;
}

void make_black_zero(const Source& source, const Page& page, Decoded& picture) {
  Raster& pixels = picture.pixels;
  if (pixels.element() == Element::f32) {
    source.note("is marked white-is-zero but has no value for black, so it is not inverted");
    return;
  }
  const int all_bits =
      page.type.kind == SampleType::signed_integer ? -1 : (1 << page.type.bits) - 1;
  const std::size_t step = picture.has_alpha ? 2 : 1;
  with_type(pixels.element(), [&, count = pixels.sample_count()](auto type) {
    auto* samples = pixels.data<decltype(type)>();
    for (std::size_t i = 0; i < count; i += step) samples[i] = all_bits - samples[i];
  });
}

Decoded read_gray_or_rgb(const TiffInput& input, const Page& page) {
  Decoded picture{read_tiff_samples(input, page.size, page.type, page.channels)};
  // OpenCV writes RGBA without saying what the fourth channel is.
  picture.has_alpha = page.channels == 2
                          ? declares_alpha(input)
                          : page.channels == 4 && page.photometric == PHOTOMETRIC_RGB;
  if (page.channels == 2 && !picture.has_alpha)
    input.source().note("has two channels: the second is ignored");
  if (page.photometric == PHOTOMETRIC_MINISWHITE) make_black_zero(input.source(), page, picture);
  if (page.type.bits < 8) stretch_to_8_bits(picture.pixels, (1U << page.type.bits) - 1);
  return picture;
}

/// TIFF palettes have 16 bits, into which most writers put 8: as v, v * 256 or v * 257.
Palette read_palette(const TiffInput& input, unsigned bits) {
  std::array<const std::uint16_t*, 3> maps{};
  input.check(TIFFGetField(input.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) != 0);
  const std::size_t count = std::size_t{1} << bits;
  const auto all = [&](auto test) {
    return std::all_of(maps.begin(), maps.end(),
                       [&](auto* map) { return std::all_of(map, map + count, test); });
  };
  const bool small = all([](unsigned v) { return v < 256; });
  const bool widened = all([](unsigned v) { return v % 256 == 0 || v % 257 == 0; });
  Palette palette;
  palette.element = bits <= 8 && (small || widened) ? Element::u8 : Element::u16;
  palette.colours.resize(count);
  const int shift = palette.element == Element::u8 && !small ? 8 : 0;
  for (std::size_t i = 0; i < count; ++i) {
    for (int c = 0; c < 3; ++c) palette.colours[i][c] = maps[c][i] >> shift;
  }
  return palette;
}

/// YCbCr and Lab, which libtiff converts at 8 bits.
Raster read_converted(const TiffInput& input, const Page& page) {
  Raster pixels(page.size, Format::rgba8);
  const auto as_stored = input.field<std::uint16_t>(TIFFTAG_ORIENTATION);
  input.check(TIFFReadRGBAImageOriented(input.get(), pixels.width(), pixels.height(),
                                        pixels.data<std::uint32_t>(), as_stored,
                                        /*stop_on_error=*/1) != 0);
  if (host_is_big_endian()) swap_bytes(pixels.data(), pixels.pixel_count(), 4);
  pixels.keep_channels(3);
  return pixels;
}

Decoded read_page(const TiffInput& input, const Page& page) {
  const Source& source = input.source();
  switch (page.photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB: return read_gray_or_rgb(input, page);
    case PHOTOMETRIC_PALETTE:
      if (page.channels != 1 || !page.has_plain_integers()) break;
      return {apply_palette(source, read_tiff_samples(input, page.size, page.type, 1),
                            read_palette(input, page.type.bits))};
    case PHOTOMETRIC_SEPARATED: {
      if (page.channels != 4 || !page.has_plain_integers() || !page.type.is_native()) break;
      Raster pixels = read_tiff_samples(input, page.size, page.type, 4);
      cmyk_to_rgb(source, pixels, /*inverted=*/false);
      return {std::move(pixels)};
    }
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_CIELAB:
      if (page.type.bits == 8) return {read_converted(input, page)};
      break;
    default: break;
  }
  source.fail("its colour model (photometric interpretation " + std::to_string(page.photometric) +
              ", " + std::to_string(page.channels) + " channels of " +
              std::to_string(page.type.bits) + " bits) is not supported; save it as gray or RGB");
}

int sample_format(Element element) {
  if (element == Element::f32) return SAMPLEFORMAT_IEEEFP;
  return element == Element::s16 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

}  // namespace

Decoded read_tiff(Source& source) {
  std::mutex lock;
  const TiffInput input(source, lock);
  const Page page = describe(input);
  Decoded picture = read_page(input, page);
  picture.orientation = input.field<std::uint16_t>(TIFFTAG_ORIENTATION);
  note_other_pages(input);
  return picture;
}

void write_tiff(OutputFile& file, const Raster& pixels) {
  constexpr std::uint64_t largest_classic_file = 4'000'000'000;
  constexpr std::size_t strip_bytes = std::size_t{1} << 20;
  const int strip_rows = static_cast<int>(
      std::clamp<std::size_t>(strip_bytes / pixels.row_bytes(), 1, pixels.height()));
  const TiffHandle tiff = create_tiff(file, pixels.byte_count() > largest_classic_file);
  const auto set = [&tiff](std::uint32_t tag, int value) { TIFFSetField(tiff.get(), tag, value); };
  set(TIFFTAG_IMAGEWIDTH, pixels.width());
  set(TIFFTAG_IMAGELENGTH, pixels.height());
  set(TIFFTAG_SAMPLESPERPIXEL, pixels.channels());
  set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * element_bytes(pixels.element())));
  set(TIFFTAG_SAMPLEFORMAT, sample_format(pixels.element()));
  set(TIFFTAG_PHOTOMETRIC, pixels.channels() == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_ROWSPERSTRIP, strip_rows);
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (pixels.channels() == 4) TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, 1, &alpha);

  for (std::int64_t top = 0; top < pixels.height(); top += strip_rows) {
    const auto bytes = static_cast<tmsize_t>(
        std::min<std::int64_t>(strip_rows, pixels.height() - top) * pixels.row_bytes());
    if (TIFFWriteRawStrip(tiff.get(), top / strip_rows, pixels.row(top), bytes) != bytes)
      file.fail_in_encoder(tiff_error());
  }
  if (TIFFFlush(tiff.get()) == 0) file.fail_in_encoder(tiff_error());
}

}  // namespace clpix::tools

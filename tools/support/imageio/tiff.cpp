#include "imageio/tiff.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "imageio/colour.hpp"
#include "imageio/tiff_pixels.hpp"

namespace clpix::tools {
namespace {

struct Page : TiffSamples {
  int photometric = 0;
  int compression = 0;
  int orientation = 1;
  std::optional<double> nodata;

  bool has_plain_integers() const {
    return type.kind == SampleType::unsigned_integer && type.bits <= 16;
  }
  /// Other pages are decoded whole, and then cut.
  bool is_read_in_part() const {
    return orientation <= 1 && photometric != PHOTOMETRIC_YCBCR &&
           photometric != PHOTOMETRIC_CIELAB;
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

std::optional<double> tagged_nodata(const TiffInput& input) {
  const std::string text = input.text(nodata_tag);
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (end == text.c_str()) return std::nullopt;
  return value;
}

Page describe(const TiffInput& input, const TiffPageFacts& facts) {
  Source& source = input.source();
  Page page;
  page.type = sample_type(input);
  page.channels = input.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  page.photometric = input.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  page.compression = input.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  page.orientation = input.field<std::uint16_t>(TIFFTAG_ORIENTATION);
  page.slice = facts.slice;
  page.nodata = tagged_nodata(input);
  page.unwritten = source.options().nodata.value_or(page.nodata.value_or(0));
  if (TIFFIsCODECConfigured(page.compression) == 0) {
    source.fail("this libtiff cannot decode compression " + std::to_string(page.compression) +
                "; save it uncompressed, or with LZW or deflate");
  }
  if (page.photometric == PHOTOMETRIC_YCBCR && page.compression == COMPRESSION_JPEG &&
      input.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
    page.photometric = PHOTOMETRIC_RGB;  // TiffInput has the JPEG decoder convert it.
  }
  if (page.photometric == PHOTOMETRIC_PALETTE && facts.palette_is_for_display) {
    page.photometric = PHOTOMETRIC_MINISBLACK;
    source.note("has a display table, which is not applied: the stored values are used");
  }
  // ImageJ marks an inverted display so, and itself measures the stored values.
  if (page.photometric == PHOTOMETRIC_MINISWHITE && facts.palette_is_for_display) {
    page.photometric = PHOTOMETRIC_MINISBLACK;
    source.note("has an inverted display table, which is not applied: the stored values are used");
  }
  // White-is-zero is merely tifffile's default for booleans. It and GDAL read the stored bits.
  if (page.photometric == PHOTOMETRIC_MINISWHITE && page.type.bits == 1 && facts.bits_are_numbers)
    page.photometric = PHOTOMETRIC_MINISBLACK;

  const auto width = input.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const auto height = input.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  page.size = source.checked_sides(width, height);
  page.region = page.is_read_in_part() ? source.checked_region(width, height)
                                       : Rect{0, 0, page.size.width, page.size.height};
  source.checked_size(page.region.width, page.region.height);
  return page;
}

bool declares_alpha(const TiffInput& input) {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(input.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count == 1 && kinds[0] != EXTRASAMPLE_UNSPECIFIED;
}

void make_black_zero(const Source& source, const Page& page, Decoded& picture) {
  Raster& pixels = picture.pixels;
  if (is_wide(pixels.element()) || pixels.element() == Element::f32) {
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
  if (picture.nodata) picture.nodata = all_bits - *picture.nodata;
}

Decoded read_gray_or_rgb(const TiffInput& input, Page page) {
  Source& source = input.source();
  const bool is_rgba = page.channels == 4 && page.photometric == PHOTOMETRIC_RGB;
  // OpenCV writes RGBA without saying anything of the fourth channel.
  const bool has_alpha = ((page.channels == 2 || is_rgba) && declares_alpha(input)) ||
                         (is_rgba && input.has_undeclared_channels());
  if (!has_alpha) page.band = source.band_among(page.channels, page.channels == 1);

  Decoded picture{read_tiff_samples(input, page), has_alpha};
  picture.is_one_band = page.band.has_value();
  picture.nodata = page.nodata;
  if (page.photometric == PHOTOMETRIC_MINISWHITE) make_black_zero(source, page, picture);
  if (page.type.bits < 8) {
    const unsigned largest = (1U << page.type.bits) - 1;
    stretch_to_8_bits(picture.pixels, largest);
    if (picture.nodata) picture.nodata = std::floor(*picture.nodata * 255 / largest + 0.5);
  }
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

/// The alpha is a second channel, or else comes from the nodata value, which names an index.
Decoded read_indexed(const TiffInput& input, const Page& page) {
  Source& source = input.source();
  Palette palette = read_palette(input, page.type.bits);
  Raster indices = read_tiff_samples(input, page);
  const bool has_alpha = page.channels == 2 && declares_alpha(input);
  if (page.channels == 2 && !has_alpha)
    source.note("has two channels: clpix ignores its second channel");
  const Raster alpha = has_alpha ? channel_of(indices, 1) : Raster();
  indices.keep_channels(1);
  const auto absent = source.options().tagged_nodata ? page.nodata : std::nullopt;
  const auto clear = as_sample<std::uint16_t>(absent.value_or(-1));

  palette.has_alpha = has_alpha || clear;
  const std::uint32_t opaque = palette.element == Element::u8 ? 255 : 65535;
  for (std::size_t i = 0; i < palette.colours.size(); ++i)
    palette.colours[i][3] = clear == i ? 0 : opaque;
  Decoded picture{apply_palette(source, indices, palette), palette.has_alpha};
  picture.deep_palette = palette.element == Element::u16;
  if (has_alpha) set_alpha(picture.pixels, alpha, (1U << page.type.bits) - 1);
  return picture;
}

Decoded read_pixels(const TiffInput& input, const Page& page) {
  Source& source = input.source();
  switch (page.photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB: return read_gray_or_rgb(input, page);
    case PHOTOMETRIC_PALETTE:
      if (page.channels > 2 || !page.has_plain_integers()) break;
      return read_indexed(input, page);
    case PHOTOMETRIC_SEPARATED: {
      const bool has_alpha = page.channels == 5 && declares_alpha(input);
      if (page.channels != 4 && !has_alpha) break;
      if (!page.has_plain_integers() || !page.type.is_native()) break;
      Raster pixels = read_tiff_samples(input, page);
      cmyk_to_rgb(source, pixels, /*inverted=*/false);
      return {std::move(pixels), has_alpha};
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

}  // namespace

Decoded read_tiff_page(const TiffInput& input, const TiffPageFacts& facts) {
  const Page page = describe(input, facts);
  Decoded picture = read_pixels(input, page);
  picture.orientation = page.orientation;
  picture.lossy = page.compression == COMPRESSION_JPEG || page.compression == COMPRESSION_OJPEG;
  if (page.is_read_in_part()) picture.whole = page.size;
  return picture;
}

}  // namespace clpix::tools

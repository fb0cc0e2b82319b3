// Windows and OS/2 bitmaps: palettes, run lengths and bit fields, stored bottom-up or top-down.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <vector>

#include "imageio/codecs.hpp"
#include "imageio/colour.hpp"
#include "imageio/samples.hpp"

namespace clpix::tools {
namespace {

constexpr std::uint32_t file_header_bytes = 14;
constexpr std::uint32_t core_header_bytes = 12;
constexpr std::uint32_t info_header_bytes = 40;
constexpr std::uint32_t alpha_header_bytes = 56;

enum Compression : std::uint32_t { uncompressed, runs8, runs4, bit_fields, alpha_bit_fields = 6 };

struct Header {
  std::uint32_t pixel_offset = 0;
  std::uint32_t bytes = 0;
  Size size;
  bool top_down = false;
  unsigned bits = 0;
  std::uint32_t compression = uncompressed;
  std::uint32_t palette_size = 0;
  std::array<std::uint32_t, 4> masks{};  ///< Red, green, blue and alpha.

  bool has_runs() const { return compression == runs8 || compression == runs4; }
  bool has_fields() const { return compression == bit_fields || compression == alpha_bit_fields; }
  std::uint64_t stride() const { return (std::uint64_t{bits} * size.width + 31) / 32 * 4; }
  int picture_row(int stored_row) const {
    return top_down ? stored_row : size.height - 1 - stored_row;
  }
};

void read_masks(Source& source, Header& header) {
  if (header.has_fields()) {
    source.seek(file_header_bytes + info_header_bytes);
    const bool alpha = header.bytes >= alpha_header_bytes || header.compression == alpha_bit_fields;
    for (int c = 0; c < (alpha ? 4 : 3); ++c) header.masks[c] = source.little_endian(4);
  } else if (header.bits == 16) {
    header.masks = {0x7C00, 0x3E0, 0x1F, 0};
  } else {
    header.masks = {0xFF0000, 0xFF00, 0xFF, header.bits == 32 ? 0xFF000000 : 0};
  }
}

void check_encoding(const Source& source, const Header& header) {
  const unsigned bits = header.bits;
  const bool plain =
      bits == 1 || bits == 2 || bits == 4 || (bits % 8 == 0 && bits >= 8 && bits <= 32);
  if (header.compression == uncompressed && plain) return;
  if (header.has_runs() && bits == (header.compression == runs8 ? 8 : 4)) return;
  if (header.has_fields() && (bits == 16 || bits == 32)) return;
  source.fail("BMP compression " + std::to_string(header.compression) + " at " +
              std::to_string(bits) + " bits a pixel is not supported; save it as PNG");
}

Header read_header(Source& source) {
  Header header;
  source.seek(file_header_bytes - 4);
  header.pixel_offset = source.little_endian(4);
  header.bytes = source.little_endian(4);
  const bool core = header.bytes == core_header_bytes;
  if (!core && (header.bytes < info_header_bytes || header.bytes > 124)) {
    source.damaged("the BMP header has an unknown size");
  }
  const std::uint32_t width = source.little_endian(core ? 2 : 4);
  const std::int64_t height = static_cast<std::int32_t>(source.little_endian(core ? 2 : 4));
  header.size = source.checked_size(width, std::abs(height));
  header.top_down = height < 0;
  source.little_endian(2);  // Planes.
  header.bits = source.little_endian(2);
  if (!core) {
    header.compression = source.little_endian(4);
    source.seek(source.position() + 12);  // Data size and resolution.
    header.palette_size = source.little_endian(4);
  }
  check_encoding(source, header);
  read_masks(source, header);
  if (header.pixel_offset < file_header_bytes + header.bytes)
    source.damaged("the pixels start inside the header");
  return header;
}

Palette read_palette(Source& source, const Header& header) {
  const int entry_bytes = header.bytes == core_header_bytes ? 3 : 4;
  source.seek(file_header_bytes + header.bytes);
  std::uint64_t count = std::min<std::uint64_t>(
      1U << header.bits, (header.pixel_offset - source.position()) / entry_bytes);
  if (header.palette_size != 0) count = std::min<std::uint64_t>(count, header.palette_size);
  Palette palette;
  palette.colours.resize(count);
  for (auto& colour : palette.colours) {
    const std::uint32_t bgr = source.little_endian(entry_bytes);
    for (int c = 0; c < 3; ++c) colour[c] = bgr >> (16 - 8 * c) & 255;
  }
  return palette;
}

/// Calls `unpack(stored_row, y)` for each row of an uncompressed bitmap.
template <class Unpack>
void for_each_row(Source& source, const Header& header, Unpack unpack) {
  std::vector<std::uint8_t> stored(header.stride());
  for (int row = 0; row < header.size.height; ++row) {
    source.read(stored.data(), stored.size());
    unpack(stored.data(), header.picture_row(row));
  }
}

void read_runs(Source& source, const Header& header, Raster& indices) {
  enum Escape { end_of_row, end_of_picture, move_by };
  std::memset(indices.data(), 0, indices.byte_count());  // For the pixels that moves skip.
  const std::int64_t padded_width = header.stride() * 8 / header.bits;
  std::int64_t x = 0;
  std::int64_t row = 0;
  const auto put = [&](std::uint16_t index) {
    if (x >= padded_width || row >= header.size.height) source.damaged("a run leaves the picture");
    if (x < header.size.width) indices.row(header.picture_row(static_cast<int>(row)))[x] = index;
    ++x;
  };
  for (;;) {
    const unsigned count = source.byte();
    const std::uint8_t value = source.byte();
    if (count != 0) {
      for (unsigned i = 0; i < count; ++i)
        put(packed_sample(&value, i % (8 / header.bits), header.bits));
    } else if (value == end_of_picture) {
      return;
    } else if (value == end_of_row) {
      x = 0;
      ++row;
    } else if (value == move_by) {
      x += source.byte();
      row += source.byte();
    } else {
      std::array<std::uint8_t, 256> literal{};
      source.read(literal.data(), (std::size_t{value} * header.bits + 15) / 16 * 2);
      for (unsigned i = 0; i < value; ++i) put(packed_sample(literal.data(), i, header.bits));
    }
  }
}

Raster read_indexed(Source& source, const Header& header) {
  const Palette palette = read_palette(source, header);
  source.seek(header.pixel_offset);
  Raster indices(header.size, Format::gray8);
  if (header.has_runs()) {
    read_runs(source, header, indices);
  } else {
    const SampleType type{SampleType::unsigned_integer, header.bits};
    for_each_row(source, header, [&](const std::uint8_t* stored, int y) {
      type.convert(stored, indices.width(), indices.row(y));
    });
  }
  return apply_palette(source, indices, palette);
}

/// One channel's bits within a pixel.
struct Field {
  explicit Field(std::uint32_t mask) : largest(mask) {
    for (; largest != 0 && largest % 2 == 0; largest /= 2) ++shift;
  }
  std::uint32_t value(std::uint32_t pixel, std::uint32_t white) const {
    const std::uint32_t stored = pixel >> shift & largest;
    return largest == white || largest == 0 ? stored : (stored * white + largest / 2) / largest;
  }

  std::uint32_t largest;
  unsigned shift = 0;
};

template <class T>
void unpack_fields(Source& source, const Header& header, const std::vector<Field>& fields,
                   Raster& pixels) {
  const unsigned bytes = header.bits / 8;
  for_each_row(source, header, [&](const std::uint8_t* stored, int y) {
    T* to = pixels.row<T>(y);
    for (int x = 0; x < header.size.width; ++x) {
      std::uint32_t pixel = 0;
      for (unsigned i = 0; i < bytes; ++i) pixel |= std::uint32_t{*stored++} << (8 * i);
      for (const Field& field : fields)
        *to++ = static_cast<T>(field.value(pixel, std::numeric_limits<T>::max()));
    }
  });
}

Decoded read_direct(Source& source, const Header& header) {
  const std::vector<Field> fields(header.masks.begin(),
                                  header.masks.end() - (header.masks[3] == 0 ? 1 : 0));
  bool deep = false;
  for (const Field& field : fields) {
    if (field.largest > 65535) source.fail("it has a channel of more than 16 bits");
    deep = deep || field.largest > 255;
  }
  Raster pixels(header.size, deep ? Element::u16 : Element::u8, static_cast<int>(fields.size()));
  (deep ? unpack_fields<std::uint16_t> : unpack_fields<std::uint8_t>)(source, header, fields,
                                                                      pixels);

  // Without masks, some writers put alpha into the fourth byte and the others leave it 0.
  if (pixels.channels() == 4 && !header.has_fields()) {
    const Raster used = nonzero_mask(pixels, 3, 1);
    if (std::memchr(used.data(), 255, used.byte_count()) == nullptr) pixels.keep_channels(3);
  }
  const bool has_alpha = pixels.channels() == 4;
  return {std::move(pixels), has_alpha};
}

}  // namespace

Decoded read_bmp(Source& source) {
  const Header header = read_header(source);
  source.seek(header.pixel_offset);
  if (!header.has_runs()) source.expect(header.size.height, header.stride());
  return header.bits <= 8 ? Decoded{read_indexed(source, header)} : read_direct(source, header);
}

void write_bmp(OutputFile& file, const Raster& pixels) {
  const int channels = pixels.channels();
  const std::uint32_t grays = channels == 1 ? 256 : 0;
  const std::uint32_t offset = file_header_bytes + info_header_bytes + 4 * grays;
  std::vector<std::uint8_t> row((pixels.row_bytes() + 3) / 4 * 4);
  const auto data_bytes = static_cast<std::uint32_t>(row.size() * pixels.height());
  const auto put = [&file](std::initializer_list<std::uint32_t> words) {
    for (const std::uint32_t word : words) {
      for (int shift = 0; shift < 32; shift += 8)
        file.write(std::string(1, static_cast<char>(word >> shift)));
    }
  };
  const std::uint32_t one_plane_and_bits = 1U | 8U * channels << 16;
  file.write("BM");
  put({offset + data_bytes, 0, offset, info_header_bytes,
       static_cast<std::uint32_t>(pixels.width()), static_cast<std::uint32_t>(pixels.height()),
       one_plane_and_bits, uncompressed, data_bytes, 0, 0, grays, 0});
  for (std::uint32_t gray = 0; gray < grays; ++gray) put({gray * 0x010101});
  for (int y = pixels.height() - 1; y >= 0; --y) {
    std::memcpy(row.data(), pixels.row(y), pixels.row_bytes());
    for (std::size_t i = 0; channels == 3 && i < pixels.row_bytes(); i += 3)
      std::swap(row[i], row[i + 2]);
    file.write(row.data(), row.size());
  }
}

}  // namespace clpix::tools

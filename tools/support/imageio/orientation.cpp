#include "imageio/orientation.hpp"

#include <algorithm>
#include <cstring>

namespace clpix::tools {

int exif_orientation(const std::uint8_t* exif, std::size_t size) {
  constexpr std::uint64_t header_bytes = 8;
  constexpr std::uint64_t entry_bytes = 12;  // Tag, type, count and value.
  constexpr std::uint64_t orientation_tag = 0x112;
  constexpr std::uint64_t long_type = 4;
  if (size < header_bytes) return 1;
  const auto number = [exif, size](std::uint64_t at, unsigned bytes) {
    std::uint64_t value = 0;
    for (unsigned i = 0; i < bytes && at + bytes <= size; ++i) {
      value = value << 8 | exif[at + (exif[0] == 'M' ? i : bytes - 1 - i)];
    }
    return value;
  };
  const std::uint64_t directory = number(4, 4);
  for (std::uint64_t i = 0; i < number(directory, 2); ++i) {
    const std::uint64_t entry = directory + 2 + i * entry_bytes;
    if (number(entry, 2) != orientation_tag) continue;
    const std::uint64_t value = number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

Raster upright(Raster stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const bool transposed = orientation >= 5;
  const bool last_column_first = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool last_row_first =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Raster result(transposed ? Size{stored.height(), stored.width()} : stored.size(),
                stored.element(), stored.channels());

  // Narrow bands of columns keep the rows that a transposition reads in the cache.
  const std::size_t band = transposed ? 64 : result.width();
  const std::size_t width = result.width();
  const std::size_t pixel = stored.pixel_bytes();
  for (std::size_t left = 0; left < width; left += band) {
    for (std::size_t y = 0; y < static_cast<std::size_t>(result.height()); ++y) {
      for (std::size_t x = left; x < std::min(left + band, width); ++x) {
        std::size_t column = transposed ? y : x;
        std::size_t row = transposed ? x : y;
        if (last_column_first) column = stored.width() - 1 - column;
        if (last_row_first) row = stored.height() - 1 - row;
        std::memcpy(result.row(y) + x * pixel, stored.row(row) + column * pixel, pixel);
      }
    }
  }
  return result;
}

}  // namespace clpix::tools

// The number types that files store, and their conversion to the library's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "imageio/source.hpp"

namespace clpix::tools {

bool host_is_big_endian();

/// Reverses the bytes of each of `count` samples.
void swap_bytes(std::uint8_t* samples, std::size_t count, std::size_t sample_bytes);

/// Reads `count` samples into the host's byte order.
void read_samples(Source& source, std::uint8_t* samples, std::size_t count,
                  std::size_t sample_bytes, bool big_endian);

/// Sample `index` of a row that packs samples of 1 to 16 bits, the highest bit first.
inline std::uint16_t packed_sample(const std::uint8_t* row, std::size_t index, unsigned bits) {
  const std::size_t end = (index + 1) * bits;
  std::uint32_t window = 0;
  for (std::size_t at = (end - bits) / 8; at * 8 < end; ++at) window = window << 8 | row[at];
  return static_cast<std::uint16_t>(window >> (7 - (end - 1) % 8) & ((1U << bits) - 1));
}

struct SampleType {
  enum Kind { unsigned_integer, signed_integer, floating_point };
  Kind kind = unsigned_integer;
  unsigned bits = 8;

  bool is_supported() const;
  /// The narrowest that holds every value. It never depends on the values.
  Element element() const;
  /// The stored samples are element()'s already.
  bool is_native() const;

  /// Converts samples in the host's byte order to element(), storing them `step` elements apart.
  void convert(const std::uint8_t* from, std::size_t count, void* to, std::size_t step = 1) const;
};

/// Converts parts of stored rows, with all their channels or with one.
class RowConverter {
 public:
  RowConverter(SampleType type, int channels, std::optional<int> band)
      : type_(type), channels_(channels), band_(band) {}

  /// `count` pixels from pixel `first` on. Their samples are stored `step` elements apart.
  void convert(const std::uint8_t* row, std::size_t first, std::size_t count, void* to,
               std::size_t step = 1);

 private:
  SampleType type_;
  std::size_t channels_;
  std::optional<int> band_;
  std::vector<std::uint8_t> unpacked_, gathered_;
};

}  // namespace clpix::tools

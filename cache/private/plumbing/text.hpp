// Text that comes from outside: file names, stored labels and environment variables.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace clpix::detail {

/// The bytes of the character that `text` starts with, or 0 if it is a control or not UTF-8.
inline std::size_t printable_length(std::string_view text) {
  const unsigned lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < length) return 0;
  unsigned code = lead & (0x7fU >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const unsigned lowest = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0xa0;
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= lowest && code <= 0x10ffff && !surrogate ? length : 0;
}

/// `text` with `replace(byte)` in the place of each byte that is not part of a printable character.
template <class Replace>
std::string replace_unprintable(std::string_view text, Replace replace) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) result += replace(text[0]);
    result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

constexpr std::uint64_t largest_byte_count = std::uint64_t{1} << 63;

/// "512M", "1.5 GB", "64KiB" or plain bytes, in powers of 1024 and capped at largest_byte_count.
inline std::optional<std::uint64_t> parse_byte_count(const std::string& text) {
  std::istringstream stream{text};
  stream.imbue(std::locale::classic());
  double bytes = 0;
  if (!(stream >> bytes)) return std::nullopt;
  std::string unit;
  for (unsigned char c = 0; stream >> c;) unit += static_cast<char>(std::toupper(c));
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    const bool fits = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (fits && (bytes == 0 || bytes >= 1))
      return static_cast<std::uint64_t>(std::min<double>(bytes, largest_byte_count));
    bytes *= 1024;
  }
  return std::nullopt;
}

}  // namespace clpix::detail

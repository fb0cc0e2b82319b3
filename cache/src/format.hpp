// The building blocks of both file formats: numbers, strings and the checked envelope.
// docs/cache-formats.md describes the bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clpix::cache {

constexpr std::size_t number_bytes = 8;

void put_number(std::string& out, std::uint64_t value);
void put_string(std::string& out, std::string_view value);

/// Reads what the functions above wrote. Throws an Error instead of passing the end.
class Reader {
 public:
  explicit Reader(std::string_view data) : rest_(data) {}

  std::uint64_t number();
  std::string_view string() { return bytes(number()); }
  std::string_view bytes(std::uint64_t count);
  void expect_end() const;

 private:
  std::string_view rest_;
};

struct Envelope {
  std::string_view magic;
  std::uint64_t version;
  const char* description;

  std::string seal(std::string_view body) const;
  /// The body, once magic, version, length and checksum have passed. Otherwise throws, saying why.
  Reader open(std::string_view file) const;
  /// The start of the body, from the start of a file. The checksum is not looked at.
  Reader peek(std::string_view start) const;
  /// Whether the file is whole, and only its version is not this one.
  bool holds_other_version(std::string_view file) const;
};

/// Stored text, made safe to show: bytes that are not printable UTF-8 become question marks.
std::string printable(std::string_view text);

}  // namespace clpix::cache

// The building blocks of both file formats: numbers, strings and the checked envelope.
// docs/cache-formats.md describes the bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "hash.hpp"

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

  /// What comes before a body of this length.
  std::string head(std::uint64_t body_bytes) const;
  std::string seal(std::string_view body) const;
  /// The body, once magic, version, length and checksum have passed. Otherwise throws, saying why.
  Reader open(std::string_view file) const;
  /// The start of the body, from the start of a file. The checksum is not looked at.
  Reader peek(std::string_view start) const;
  /// Whether the file is whole, and only its version is not this one.
  bool holds_other_version(std::string_view file) const;
};

/// Gives the next bytes of a file: as many as it is asked for, or fewer at the end.
using Source = std::function<std::string(std::size_t)>;

/// Reads an envelope's body in parts, for a file that is too large to hold. It throws as Reader and
/// Envelope::open() do.
class StreamReader {
 public:
  StreamReader(const Envelope& envelope, Source source);

  std::uint64_t number() { return Reader{bytes(number_bytes)}.number(); }
  std::string string(std::uint64_t longest);
  /// Only now is the checksum known.
  void expect_end();

 private:
  std::string bytes(std::uint64_t count);

  Source source_;
  Hasher hasher_;
  std::uint64_t left_ = 0;
};

/// Stored text, made safe to show: bytes that are not printable UTF-8 become question marks.
std::string printable(std::string_view text);

}  // namespace clpix::cache

#include "format.hpp"

#include <algorithm>

#include "clpix/error.hpp"
#include "plumbing/text.hpp"

namespace clpix::cache {
namespace {

[[noreturn]] void refuse(const std::string& reason) {
  throw Error{ErrorKind::io, reason};
}

}  // namespace

void put_number(std::string& out, std::uint64_t value) {
  for (std::size_t i = 0; i < number_bytes; ++i) out += static_cast<char>(value >> (8 * i));
}

void put_string(std::string& out, std::string_view value) {
  put_number(out, value.size());
  out += value;
}

std::uint64_t Reader::number() {
  std::uint64_t value = 0;
  unsigned shift = 0;
  for (const unsigned char byte : bytes(number_bytes)) {
    value |= std::uint64_t{byte} << shift;
    shift += 8;
  }
  return value;
}

std::string_view Reader::bytes(std::uint64_t count) {
  if (count > rest_.size()) refuse("it is cut short");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  return taken;
}

void Reader::expect_end() const {
  if (!rest_.empty()) refuse("it has extra bytes at its end");
}

std::string Envelope::head(std::uint64_t body_bytes) const {
  std::string start{magic};
  put_number(start, version);
  put_number(start, body_bytes);
  return start;
}

std::string Envelope::seal(std::string_view body) const {
  std::string file = head(body.size());
  file.reserve(file.size() + body.size() + hash_bytes);
  file += body;
  return file += hash(file);
}

Reader Envelope::peek(std::string_view start) const {
  if (start.substr(0, magic.size()) != magic) refuse(std::string{"it is not "} + description);
  Reader reader{start.substr(magic.size())};
  if (const std::uint64_t found = reader.number(); found != version) {
    refuse("its format has version " + std::to_string(found) + ", and this release reads version " +
           std::to_string(version));
  }
  reader.number();
  return reader;
}

Reader Envelope::open(std::string_view file) const {
  peek(file);
  Reader reader{file.substr(magic.size() + number_bytes)};
  const std::string_view body = reader.string();
  const std::string_view checksum = reader.bytes(hash_bytes);
  reader.expect_end();
  if (checksum != hash(file.substr(0, file.size() - hash_bytes))) refuse("its checksum is wrong");
  return Reader{body};
}

bool Envelope::holds_other_version(std::string_view file) const {
  if (file.size() < magic.size() + number_bytes + hash_bytes) return false;
  const std::string_view sealed = file.substr(0, file.size() - hash_bytes);
  Reader reader{sealed};
  return reader.bytes(magic.size()) == magic && reader.number() != version &&
         file.substr(sealed.size()) == hash(sealed);
}

StreamReader::StreamReader(const Envelope& envelope, Source source) : source_(std::move(source)) {
  const std::string head = source_(envelope.head(0).size());
  envelope.peek(head);
  hasher_.add(head);
  left_ = Reader{std::string_view{head}.substr(head.size() - number_bytes)}.number();
}

std::string StreamReader::string(std::uint64_t longest) {
  const std::uint64_t count = number();
  if (count > longest) refuse("it has a part of " + std::to_string(count) + " bytes");
  return bytes(count);
}

std::string StreamReader::bytes(std::uint64_t count) {
  if (count > left_) refuse("it is cut short");
  left_ -= count;
  // In steps, so that a damaged length takes no more memory than the file has bytes.
  constexpr std::uint64_t step = std::uint64_t{1} << 20;
  std::string taken;
  while (taken.size() < count) {
    const std::string part = source_(std::min(step, count - taken.size()));
    if (part.empty()) refuse("it is cut short");
    taken += part;
  }
  hasher_.add(taken);
  return taken;
}

void StreamReader::expect_end() {
  const std::string checksum = source_(hash_bytes + 1);
  if (left_ != 0 || checksum.size() > hash_bytes) refuse("it has extra bytes at its end");
  if (checksum.size() < hash_bytes) refuse("it is cut short");
  if (checksum != hasher_.result()) refuse("its checksum is wrong");
}

std::string printable(std::string_view text) {
  return detail::replace_unprintable(text, [](char) { return '?'; });
}

}  // namespace clpix::cache

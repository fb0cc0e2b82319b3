#include "common/printable.hpp"

#include "plumbing/text.hpp"

namespace clpix::tools {
namespace {

std::string escaped(char character) {
  if (character == '\n') return "\\n";
  if (character == '\t') return "\\t";
  if (character == '\r') return "\\r";
  const auto byte = static_cast<unsigned char>(character);
  const char* digits = "0123456789abcdef";
  return {'\\', 'x', digits[byte / 16], digits[byte % 16]};
}

}  // namespace

std::string printable(std::string_view text, std::string_view kept) {
  return detail::replace_unprintable(text, [kept](char byte) {
    return kept.find(byte) != std::string_view::npos ? std::string(1, byte) : escaped(byte);
  });
}

}  // namespace clpix::tools

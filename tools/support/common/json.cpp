#include "common/json.hpp"

#include <array>
#include <cstdio>

namespace clpix::tools {

std::string json_text(const Json& value, int indent) {
  const std::string text =
      value.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
  // JSON lets DEL and U+0080 to U+009F pass, but terminals obey them.
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_c1 = text[i] == '\xC2' && static_cast<unsigned char>(text[i + 1]) < 0xA0;
    if (!is_c1 && text[i] != '\x7F') {
      safe += text[i];
      continue;
    }
    std::array<char, 8> escape{};
    std::snprintf(escape.data(), escape.size(), "\\u%04x",
                  static_cast<unsigned char>(text[is_c1 ? ++i : i]));
    safe += escape.data();
  }
  return safe;
}

void print_json(const Json& value, int indent) {
  std::puts(json_text(value, indent).c_str());
}

void JsonStream::put(const std::string& text) {
  if (needs_comma_) std::putchar(',');
  std::fputs(text.c_str(), stdout);
  needs_comma_ = text.back() != '{' && text.back() != '[';
}

void JsonStream::begin_object() {
  put("{");
}

void JsonStream::end_object() {
  needs_comma_ = true;
  std::puts("}");
}

void JsonStream::member(const char* key, const Json& value) {
  put(json_text(key) + ":" + json_text(value));
}

void JsonStream::begin_list(const char* key) {
  put(json_text(key) + ":[");
}

void JsonStream::element(const Json& value) {
  put(json_text(value));
}

void JsonStream::end_list() {
  needs_comma_ = true;
  std::putchar(']');
}

}  // namespace clpix::tools

#include "common/values.hpp"

#include <cctype>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include "plumbing/text.hpp"

namespace clpix::tools {
namespace {

constexpr double two_to_the_63 = 9223372036854775808.0;

}  // namespace

double parse_number(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (end != text.c_str() && std::string_view(end).find_first_not_of(' ') == std::string_view::npos)
    return value;
  const bool has_comma = text.find(',') != std::string::npos;
  throw UsageError("'" + text + "' is not a number" +
                   (has_comma ? " (write decimals with a point, and no thousands marks)" : ""));
}

std::int64_t parse_integer(const std::string& text, std::int64_t low, std::int64_t high) {
  const double value = parse_number(text);
  if (value != std::floor(value)) throw UsageError("'" + text + "' is not a whole number");
  if (value < static_cast<double>(low)) {
    throw UsageError("'" + text + "' is too small: the least is " + std::to_string(low));
  }
  if (value > static_cast<double>(high) || value >= two_to_the_63) {
    throw UsageError("'" + text + "' is too large: the most is " + std::to_string(high));
  }
  return static_cast<std::int64_t>(value);
}

double parse_share(const std::string& text) {
  const double value = parse_number(text);
  if (!(value >= 0 && value <= 1)) throw UsageError("'" + text + "' is not a share from 0 to 1");
  return value;
}

std::vector<double> parse_numbers(const std::string& text) {
  std::vector<double> values;
  for (std::size_t start = 0;;) {
    const std::size_t comma = text.find(',', start);
    values.push_back(parse_number(text.substr(start, comma - start)));
    if (comma == std::string::npos) return values;
    start = comma + 1;
  }
}

Size parse_size(const std::string& text) {
  const auto side = [&text](const std::string& part) {
    if (part.empty()) throw UsageError("'" + text + "' is not a size such as 4x3");
    return static_cast<int>(parse_integer(part, 1, std::numeric_limits<int>::max()));
  };
  for (const std::string_view separator : {"x", "X", ",", "\xC3\x97" /* multiplication sign */}) {
    const std::size_t at = text.find(separator);
    if (at == std::string::npos) continue;
    return {side(text.substr(0, at)), side(text.substr(at + separator.size()))};
  }
  return {side(text), side(text)};
}

std::uint64_t parse_bytes(const std::string& text) {
  const auto bytes = detail::parse_byte_count(text);
  if (bytes && *bytes < detail::largest_byte_count) return *bytes;
  throw UsageError("'" + text + "' is not an amount of memory such as 512M or 2G");
}

std::string plain_spelling(const std::string& text) {
  std::string plain;
  for (const char c : text) {
    if (c == '-' || c == '_' || c == ' ') continue;
    plain += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return plain;
}

std::string join(const std::vector<std::string>& names, const char* separator) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : separator) + name;
  return text;
}

std::size_t parse_name(const std::string& text, const std::vector<std::string>& names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (plain_spelling(names[i]) == plain_spelling(text)) return i;
  }
  throw UsageError("unknown value '" + text + "'. The choices are " + join(names) + ".");
}

}  // namespace clpix::tools

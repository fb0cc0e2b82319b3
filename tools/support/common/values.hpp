// Option values as people type them. Each parser throws UsageError for text that it cannot take.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "clpix/format.hpp"

namespace clpix::tools {

/// The command line was wrong: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// "-3", "+0.5", "1e9", "inf" or "nan".
double parse_number(const std::string& text);
/// A whole number from `low` to `high`, also as "1e9".
std::int64_t parse_integer(const std::string& text, std::int64_t low,
                           std::int64_t high = std::numeric_limits<std::int64_t>::max());
/// From 0 to 1.
double parse_share(const std::string& text);
/// "1,2,3".
std::vector<double> parse_numbers(const std::string& text);
/// "1920x1080", or "64" for a square.
Size parse_size(const std::string& text);
/// "512M", "1.5 GB", "64KiB" or plain bytes. All units are powers of 1024.
std::uint64_t parse_bytes(const std::string& text);

/// `text` in lower case, without hyphens, underscores and spaces.
std::string plain_spelling(const std::string& text);
/// "a, b, c".
std::string join(const std::vector<std::string>& names, const char* separator = ", ");

/// The position of `text` in `names`, ignoring case, hyphens and underscores.
std::size_t parse_name(const std::string& text, const std::vector<std::string>& names);

template <class T>
T parse_choice(const std::string& text, const std::vector<std::pair<std::string, T>>& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  return choices[parse_name(text, names)].second;
}

template <class T>
void parse_into(const std::string& text, T& target) {
  if constexpr (std::is_same_v<T, Size>) {
    target = parse_size(text);
  } else if constexpr (std::is_floating_point_v<T>) {
    target = static_cast<T>(parse_number(text));
  } else if constexpr (std::is_integral_v<T>) {
    constexpr std::int64_t high = sizeof(T) < sizeof(std::int64_t)
                                      ? static_cast<std::int64_t>(std::numeric_limits<T>::max())
                                      : std::numeric_limits<std::int64_t>::max();
    target = static_cast<T>(parse_integer(text, std::numeric_limits<T>::min(), high));
  } else {
    // An unset shell variable must not pass for an option that was left out.
    if (text.empty()) throw UsageError("the value is empty");
    target = text;
  }
}

template <class T>
void parse_into(const std::string& text, std::optional<T>& target) {
  parse_into(text, target.emplace());
}

template <class T>
void parse_into(const std::string& text, std::vector<T>& target) {
  parse_into(text, target.emplace_back());
}

/// A parser that stores its value in `target`, or adds it if that is a vector.
template <class T>
auto into(T& target) {
  return [&target](const std::string& text) { parse_into(text, target); };
}

/// A parser that stores what `parse` returns in `target`.
template <class T, class Parse>
auto into(T& target, Parse parse) {
  return [&target, parse](const std::string& text) { target = parse(text); };
}

}  // namespace clpix::tools

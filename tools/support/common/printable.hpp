// Text from outside, such as a file's name, made safe to show.
#pragma once

#include <string>
#include <string_view>

namespace clpix::tools {

/// A terminal obeys control characters. This spells them out, as \n or \x1b, and likewise the bytes
/// that are not UTF-8. The characters in `kept` stay as they are.
std::string printable(std::string_view text, std::string_view kept = {});

inline std::string in_quotes(const std::string& name) {
  return "'" + name + "'";
}

}  // namespace clpix::tools

// JSON output. This header is slow to compile: include it in few files.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace clpix::tools {

using Json = nlohmann::ordered_json;

/// Always valid UTF-8: bytes of a file name that are not become U+FFFD. One line unless indented.
std::string json_text(const Json& value, int indent = -1);

/// Writes json_text() and a newline to stdout.
void print_json(const Json& value, int indent = -1);

}  // namespace clpix::tools

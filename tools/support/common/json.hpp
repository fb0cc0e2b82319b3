// JSON output. This header is slow to compile: include it in few files.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace clpix::tools {

using Json = nlohmann::ordered_json;

/// Always valid UTF-8: bytes of a file name that are not become U+FFFD. Every control
/// character is escaped. One line unless indented.
std::string json_text(const Json& value, int indent = -1);

/// Writes json_text() and a newline to stdout.
void print_json(const Json& value, int indent = -1);

/// Writes one value to stdout piece by piece, so that a long list is never held in memory.
class JsonStream {
 public:
  /// The whole value, or an element of a list.
  void begin_object();
  /// Ends the line too.
  void end_object();
  void member(const char* key, const Json& value);

  void begin_list(const char* key);
  void element(const Json& value);
  void end_list();

 private:
  void put(const std::string& text);

  bool needs_comma_ = false;
};

}  // namespace clpix::tools

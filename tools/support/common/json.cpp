#include "common/json.hpp"

#include <cstdio>

namespace clpix::tools {

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

void print_json(const Json& value, int indent) {
  std::puts(json_text(value, indent).c_str());
}

}  // namespace clpix::tools

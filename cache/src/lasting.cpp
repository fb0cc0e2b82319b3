#include "lasting.hpp"

#include "includes.hpp"
#include "mesa.hpp"

namespace clpix::cache {

Key lasting(Key key) {
  const bool settings = is_settings(key);
  // Its binaries are SPIR-V, on which Linux has no bearing. Clover's are machine code.
  const bool rusticl = value_of(key, "platform") == rusticl_platform;
  for (auto& [label, value] : key) {
    if (label == "options") value = without_include_folders(value);
    if (label == "device" && settings) value = card_name(value);
    if (label == "device" && rusticl) value = without_linux_version(value);
  }
  return key;
}

}  // namespace clpix::cache

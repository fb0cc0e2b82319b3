#include "migration.hpp"

#include <algorithm>

#include "entry.hpp"
#include "lasting.hpp"

namespace clpix::cache {
namespace {

constexpr std::string_view object_magic = "CLPIXOBJ";
constexpr std::size_t object_head_bytes = object_magic.size() + number_bytes;

}  // namespace

std::vector<Key> released_keys(const Key& full,
                               const std::function<std::vector<Key>()>& stored_settings) {
  const Key current = lasting(full);
  if (current == full) return {};
  std::vector<Key> keys{full};
  if (!is_settings(full)) return keys;
  // Settings cannot be made again, so they are also sought under the card's earlier names.
  for (const Key& stored : stored_settings()) {
    if (lasting(stored) == current) keys.push_back(stored);
  }
  return keys;
}

void unhide_released(const os::Path& folder, const Key& imported,
                     const std::set<std::string>& files) {
  const std::string current = file_name(lasting(imported));
  std::error_code absent;
  if (files.count(current) == 0) std::filesystem::remove(folder / current, absent);
}

bool is_released_object(std::string_view content) {
  return content.size() >= object_head_bytes &&
         content.substr(0, object_magic.size()) == object_magic;
}

bool unwrap_released_objects(std::vector<std::string>& contents) {
  if (std::none_of(contents.begin(), contents.end(), is_released_object)) return false;
  if (!std::all_of(contents.begin(), contents.end(), is_released_object))
    throw Error{ErrorKind::unsupported, "its devices' entries are of different kinds"};
  for (std::string& content : contents) content.erase(0, object_head_bytes);
  return true;
}

}  // namespace clpix::cache

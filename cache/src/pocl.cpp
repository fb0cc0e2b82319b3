// A kernel's record, in the host's byte order:
//   u64 size of the record, u64 size of its files, u32, text name, ..., files
// A file is a text with its path and a text with its content. A text is a u32 length and the bytes.
// The rest of the binary differs between releases, so the record is found by its name.
#include "pocl.hpp"

#include <cstdint>
#include <cstring>
#include <map>
#include <string_view>

namespace clpix::cache {
namespace {

using Files = std::map<std::string_view, std::string_view>;

struct Sizes {
  std::uint64_t record;
  std::uint64_t files;
};

constexpr std::size_t name_offset = sizeof(Sizes) + sizeof(std::uint32_t);
constexpr auto npos = std::string::npos;

std::string text(std::string_view bytes) {
  const auto length = static_cast<std::uint32_t>(bytes.size());
  return std::string{reinterpret_cast<const char*>(&length), sizeof length} += bytes;
}

std::string_view take_text(std::string_view& rest) {
  std::uint32_t length = 0;
  if (rest.size() < sizeof length) return {};
  std::memcpy(&length, rest.data(), sizeof length);
  if (length > rest.size() - sizeof length) return {};
  const std::string_view taken = rest.substr(sizeof length, length);
  rest.remove_prefix(sizeof length + length);
  return taken;
}

/// Empty unless the bytes are exactly a list of files in `folder`.
Files read_files(std::string_view rest, const std::string& folder) {
  Files files;
  while (!rest.empty()) {
    const std::string_view path = take_text(rest);
    const std::string_view content = take_text(rest);
    if (path.substr(0, folder.size()) != folder || content.empty()) return {};
    files.emplace(path, content);
  }
  return files;
}

std::string small_grid_copies(const Files& files) {
  constexpr std::string_view any_grid = "-goffs0";
  std::string copies;
  for (const auto& [path, content] : files) {
    const std::size_t at = path.find(std::string{any_grid} + "/");
    if (at == npos) continue;
    const std::string copy = std::string{path}.insert(at + any_grid.size(), "-smallgrid");
    if (files.count(copy) == 0) copies += text(copy) + text(content);
  }
  return copies;
}

}  // namespace

bool serve_small_grids(std::string& binary, const std::string& kernel) {
  const std::string name = text(kernel);
  for (std::size_t at = binary.find(name, name_offset); at != npos;
       at = binary.find(name, at + 1)) {
    const std::size_t start = at - name_offset;
    Sizes sizes{};
    std::memcpy(&sizes, &binary[start], sizeof sizes);
    if (sizes.record > binary.size() - start || sizes.files >= sizes.record) continue;
    const std::size_t end = start + sizes.record;
    const Files files = read_files(
        {&binary[end - sizes.files], static_cast<std::size_t>(sizes.files)}, "/" + kernel + "/");
    if (files.empty()) continue;

    const std::string copies = small_grid_copies(files);
    sizes = {sizes.record + copies.size(), sizes.files + copies.size()};
    std::memcpy(&binary[start], &sizes, sizeof sizes);
    binary.insert(end, copies);
    return true;
  }
  return false;
}

void set_unpacking_folder(std::string& binary, const std::string& name) {
  // The name is padded with zeros. It follows a small 32-bit count.
  constexpr std::size_t at = 36;
  constexpr std::size_t field_bytes = 41;
  const auto starts_name = [](char c) { return c == '_' || (c >= 'A' && c <= 'P'); };
  if (binary.compare(0, 7, "poclbin") != 0) return;
  if (binary.size() < at + field_bytes || binary[at + field_bytes - 1] != '\0') return;
  if (binary[at - 1] != '\0' || !starts_name(binary[at])) return;
  std::string field = name.substr(0, field_bytes - 1);
  field.resize(field_bytes);
  binary.replace(at, field_bytes, field);
}

}  // namespace clpix::cache

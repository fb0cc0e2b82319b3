#include "folder.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "common/printable.hpp"

namespace clpix::tools {
namespace {

namespace fs = std::filesystem;

/// Each number is padded with zeros to one length.
std::string sorting_key(const std::string& name) {
  constexpr std::size_t digits = 20;
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t length = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (length > 0 && length < digits) key.append(digits - length, '0');
    key.append(name, at, std::max<std::size_t>(length, 1));
    at += std::max<std::size_t>(length, 1);
  }
  return key;
}

}  // namespace

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return path != "-" && fs::is_directory(fs::u8path(path), ignored);
}

std::vector<std::string> pictures_in(Session& session, const std::string& folder) {
  std::error_code error;
  const fs::directory_iterator entries(fs::u8path(folder), error);
  if (error)
    throw Error(ErrorKind::io, "cannot read " + in_quotes(folder) + ": " + error.message());
  std::vector<std::pair<std::string, std::string>> found;
  std::vector<std::string> others;
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename().u8string();
    const std::string path = entry.path().u8string();
    if (name.front() == '.') continue;
    // A link that leads nowhere is a picture that fails. A pipe would never end.
    const bool is_file = entry.is_regular_file(error) || !entry.exists(error);
    if (is_file && seems_a_picture(path)) {
      found.emplace_back(sorting_key(name), path);
    } else {
      others.push_back(path);
    }
  }
  if (found.empty())
    throw Error(ErrorKind::io, in_quotes(folder) + " is a folder with no pictures");
  if (!others.empty()) {
    const std::string first = in_quotes(*std::min_element(others.begin(), others.end()));
    session.note(others.size() == 1 ? first + " is no picture, and is skipped"
                                    : first + " and " + std::to_string(others.size() - 1) +
                                          " more are no pictures, and are skipped");
  }
  std::sort(found.begin(), found.end());
  std::vector<std::string> paths;
  paths.reserve(found.size());
  for (auto& entry : found) paths.push_back(std::move(entry.second));
  return paths;
}

std::string resolved(const std::string& path) {
  std::error_code error;
  const fs::path whole = fs::weakly_canonical(fs::absolute(fs::u8path(path)), error);
  return error ? path : whole.u8string();
}

}  // namespace clpix::tools

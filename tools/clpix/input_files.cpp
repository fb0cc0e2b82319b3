#include "input_files.hpp"

#include <algorithm>

namespace clpix::tools {

namespace fs = std::filesystem;

InputFiles::SizeAndTime InputFiles::size_and_time(const fs::path& file) {
  std::error_code absent;
  return {fs::file_size(file, absent), fs::last_write_time(file, absent)};
}

void InputFiles::add(const std::string& path) {
  const fs::path file = fs::u8path(path == "-" ? "/dev/stdin" : path);
  files_[size_and_time(file)].insert(file);
}

bool InputFiles::holds(const std::string& path) const {
  const fs::path file = fs::u8path(path);
  const auto alike = files_.find(size_and_time(file));
  const auto is_it = [&](const fs::path& input) {
    std::error_code absent;
    return fs::equivalent(input, file, absent);
  };
  return alike != files_.end() && std::any_of(alike->second.begin(), alike->second.end(), is_it);
}

}  // namespace clpix::tools

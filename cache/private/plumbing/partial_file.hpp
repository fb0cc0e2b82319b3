// Files that appear whole or not at all: they are written under another name, and then renamed.
#pragma once

#include <chrono>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

namespace clpix::detail {

/// Where symbolic links lead, even if nothing is there yet. Renaming must not replace a link.
inline std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code not_a_link;
  for (int i = 0; i < most_links; ++i) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

/// Owns the name of a file that is being written, and removes that file unless it was renamed.
class PartialFile {
 public:
  explicit PartialFile(std::filesystem::path path) : path_(std::move(path)) {}
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() {
    std::error_code absent;
    if (!renamed_) std::filesystem::remove(path_, absent);
  }

  const std::filesystem::path& path() const { return path_; }

  /// Replaces `target`, which is in the same folder, in one step.
  [[nodiscard]] std::error_code rename_over(const std::filesystem::path& target) {
    // Windows refuses while the target is open. Readers and virus scanners hold it only briefly.
    constexpr int tries = std::filesystem::path::preferred_separator == '\\' ? 100 : 1;
    std::error_code error;
    for (int tried = 1;; ++tried) {
      std::filesystem::rename(path_, target, error);
      renamed_ = !error;
      if (renamed_ || tried == tries) return error;
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
  }

 private:
  std::filesystem::path path_;
  bool renamed_ = false;
};

}  // namespace clpix::detail

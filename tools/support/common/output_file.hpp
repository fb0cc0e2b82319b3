// Files that appear whole or not at all.
#pragma once

#include <cstddef>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "os/os.hpp"
#include "plumbing/partial_file.hpp"

namespace clpix::tools {

/// Writes beside the destination, which commit() replaces in one step. Without commit(), or after
/// Ctrl-C, nothing is left. Create it before the work, so that a bad path is refused early.
/// Failures throw an Error that names the path.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  std::FILE* stream() const { return stream_.get(); }

  void write(const void* data, std::size_t size);
  void write(std::string_view text) { write(text.data(), text.size()); }

  /// For a writer that seeks and reads back. A pipe then gets its data at close().
  void allow_seeking();

  /// Gets the data onto the disk. With several outputs, close them all before committing any.
  void close();
  void commit();

  [[noreturn]] void fail(const std::string& cause) const;
  /// For a library that wrote to stream(): a full disk is named before its own `message`.
  [[noreturn]] void fail_in_encoder(const std::string& message) const;

 private:
  std::string path_;
  std::filesystem::path target_;  // The path with symbolic links followed.
  std::string temporary_;         // Empty once committed, and for a pipe or a device.
  std::optional<detail::PartialFile> partial_;
  File stream_;
  File pipe_;  // Set while `stream_` is a temporary file that stands in for it.
};

}  // namespace clpix::tools

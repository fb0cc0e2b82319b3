// A file that is being decoded.
#pragma once

#include <cstdint>
#include <string>

#include "imageio/read.hpp"
#include "os/os.hpp"

namespace clpix::tools {

/// Every failure throws an Error that names the file.
class Source {
 public:
  /// `file` must be able to seek.
  Source(std::string path, File file, ReadOptions options);

  const std::string& path() const { return path_; }
  const ReadOptions& options() const { return options_; }
  std::uint64_t size() const { return size_; }
  std::uint64_t position() const { return position_; }
  std::uint64_t remaining() const { return position_ < size_ ? size_ - position_ : 0; }
  void seek(std::uint64_t position) noexcept;

  /// Returns fewer bytes only at the end of the file or after a disk error.
  std::size_t read_some(void* data, std::size_t count) noexcept;
  void read(void* data, std::size_t count);
  std::uint8_t byte();
  /// The next byte, left unread, or EOF.
  int peek();
  std::uint32_t little_endian(int bytes);

  /// Refuses a size that is empty or over the pixel limit.
  Size checked_size(std::uint64_t width, std::uint64_t height) const;
  /// The same without the pixel limit, for a picture of which only the region is read.
  Size checked_sides(std::uint64_t width, std::uint64_t height) const;
  /// The options' region of such a picture, or all of it. Refuses one that is not inside.
  Rect checked_region(std::uint64_t width, std::uint64_t height) const;
  /// The options' band, if it applies. Refuses one that is absent, or too many channels with none.
  std::optional<int> band_among(int channels, bool is_gray) const;
  /// The nodata value in force, given the file's own.
  std::optional<double> nodata_given(std::optional<double> tagged) const;
  /// Refuses a file too short for `rows` of `row_bytes`, before memory is spent on them.
  void expect(std::uint64_t rows, std::uint64_t row_bytes) const;

  void note(const std::string& text) const;
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void damaged(const std::string& detail) const;
  [[noreturn]] void cut_off() const;

 private:
  std::string path_;
  File file_;
  ReadOptions options_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
  int disk_error_ = 0;
};

[[noreturn]] void fail_to_read(const std::string& path, const std::string& cause);

}  // namespace clpix::tools

// libtiff handles on our own files, with its messages caught instead of printed.
#pragma once

#include <tiffio.h>

#include <array>
#include <memory>
#include <mutex>
#include <string>

#include "common/output_file.hpp"
#include "imageio/source.hpp"

namespace clpix::tools {

struct TiffCloser {
  void operator()(TIFF* tiff) const { TIFFClose(tiff); }
};
using TiffHandle = std::unique_ptr<TIFF, TiffCloser>;

/// What libtiff has said about one handle. It must outlive that handle.
struct TiffMessages {
  std::array<char, 256> first_error{};
  bool damaged_pixels = false;
  bool doubtful_jpeg = false;
  // What libtiff mends in a directory, it tells only in a warning.
  bool undeclared_channels = false;
  bool short_lists = false;

  std::string reason() const;
};

/// GDAL_NODATA: a number, as text.
constexpr std::uint32_t nodata_tag = 42113;

/// One directory of a file at a time, for one thread. Handles that share a source share `lock` too.
class TiffInput {
 public:
  TiffInput(Source& source, std::mutex& lock);
  /// Another handle at the same place, for the thread that makes it.
  explicit TiffInput(const TiffInput& other);
  TiffInput& operator=(const TiffInput&) = delete;

  TIFF* get() const { return tiff_.get(); }
  Source& source() const { return source_; }

  void go_to(std::uint64_t directory);
  /// False if the next directory makes no sense.
  bool next_directory();
  /// Until the next directory, reads every strip from so many bytes further on.
  void shift_pixels(std::uint64_t bytes) { shift_ = bytes; }

  bool has_tag(std::uint32_t tag) const;
  /// The text of a tag that libtiff may not know. Empty if it is absent.
  std::string text(std::uint32_t tag) const;
  std::string description() const { return field<const char*>(TIFFTAG_IMAGEDESCRIPTION, ""); }
  /// The directory leaves out what its extra channels are, and libtiff calls them unspecified.
  bool has_undeclared_channels() const { return undeclared_channels_; }
  /// It lists fewer strips or tiles than the page has.
  bool has_short_lists() const { return short_lists_; }

  /// The value of a tag, or its default. `T` must be the type that libtiff gives the tag.
  template <class T>
  T field(std::uint32_t tag, T absent = {}) const {
    TIFFGetFieldDefaulted(get(), tag, &absent);
    return absent;
  }

  /// Decodes `bytes` of a strip or tile, or throws.
  void decode(std::uint32_t block, std::uint8_t* to, tmsize_t bytes) const;

  /// Throws unless the last call `succeeded` and no damage has been met.
  void check(bool succeeded) const;
  [[noreturn]] void fail(const std::string& damage) const;

 private:
  static tmsize_t read(thandle_t handle, void* data, tmsize_t count);
  static toff_t seek(thandle_t handle, toff_t offset, int origin);
  void enter_directory();
  void judge_jpeg(std::uint32_t block) const;

  Source& source_;
  std::mutex& lock_;
  std::uint64_t position_ = 0;
  std::uint64_t directory_ = 0;
  std::uint64_t shift_ = 0;
  bool cut_off_ = false;
  bool undeclared_channels_ = false;
  bool short_lists_ = false;
  mutable TiffMessages messages_;  // Since it last went to a directory.
  TiffHandle tiff_;
};

TiffHandle create_tiff_handle(OutputFile& file, bool big, TiffMessages& messages);

}  // namespace clpix::tools

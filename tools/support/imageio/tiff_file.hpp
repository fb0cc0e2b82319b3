// libtiff handles on our own files, with its messages caught instead of printed.
#pragma once

#include <tiffio.h>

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

/// The first page of a file, for one thread. Handles that share a source share `lock` too.
class TiffInput {
 public:
  TiffInput(Source& source, std::mutex& lock);
  TiffInput(const TiffInput&) = delete;
  TiffInput& operator=(const TiffInput&) = delete;

  TIFF* get() const { return tiff_.get(); }
  Source& source() const { return source_; }
  TiffInput another_handle() const { return {source_, lock_}; }

  /// The value of a tag, or its default. `T` must be the type that libtiff gives the tag.
  template <class T>
  T field(std::uint32_t tag, T absent = {}) const {
    TIFFGetFieldDefaulted(get(), tag, &absent);
    return absent;
  }

  /// Throws unless the last call `succeeded` and no damage has been met.
  void check(bool succeeded) const;

 private:
  static tmsize_t read(thandle_t handle, void* data, tmsize_t count);
  static toff_t seek(thandle_t handle, toff_t offset, int origin);

  Source& source_;
  std::mutex& lock_;
  std::uint64_t position_ = 0;
  bool cut_off_ = false;
  TiffHandle tiff_;
};

TiffHandle create_tiff(OutputFile& file, bool big);

/// libtiff's first complaint since this thread opened a handle.
std::string tiff_error();

}  // namespace clpix::tools

// Writing pictures, in the format that the file's extension names.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/output_file.hpp"
#include "imageio/raster.hpp"

namespace clpix::tools {

struct FileFormat;
class PageWriter;

/// Whether the extension names a format that can be written.
bool names_a_format(const std::string& path);
/// Whether that format holds such a picture, or a stack of them. `exact` rules out JPEG.
bool can_hold(const std::string& path, Size size, Format format, bool stack, bool exact);

/// A picture file that appears whole or not at all. Create it and call require() before the work.
class PictureFile {
 public:
  /// Throws UsageError for an unknown extension, and Error for a place that cannot be written.
  explicit PictureFile(const std::string& path);
  ~PictureFile();

  const std::string& path() const { return file_.path(); }
  bool holds(Element element) const;
  bool is_lossy() const;
  bool keeps_nodata() const;

  /// Makes it a stack, to which write() adds a page. Throws if the format cannot hold so many.
  void expect_pages(std::size_t count);

  /// Throws an Error that names other formats unless this one can hold such a picture.
  void require(Size size, Format format) const;

  /// Writes beside the destination. With several outputs, write them all before committing any.
  void write(const Raster& pixels, const Marks& marks = {});
  void commit() { file_.commit(); }

  [[noreturn]] void fail(const std::string& cause) const { file_.fail(cause); }

 private:
  const FileFormat& format_;
  OutputFile file_;
  std::optional<std::size_t> stack_;
  std::size_t written_ = 0;
  std::unique_ptr<PageWriter> writer_;
};

}  // namespace clpix::tools

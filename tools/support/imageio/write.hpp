// Writing pictures, in the format that the file's extension names.
#pragma once

#include <string>

#include "common/output_file.hpp"
#include "imageio/raster.hpp"

namespace clpix::tools {

struct FileFormat;

/// A picture file that appears whole or not at all. Create it and call require() before the work.
class PictureFile {
 public:
  /// Throws UsageError for an unknown extension, and Error for a place that cannot be written.
  explicit PictureFile(const std::string& path);

  const std::string& path() const { return file_.path(); }
  bool holds(Element element) const;
  bool is_lossy() const;

  /// Throws an Error that names other formats unless this one can hold such a picture.
  void require(Size size, Format format) const;

  /// Writes beside the destination. With several outputs, write them all before committing any.
  void write(const Raster& pixels);
  void commit() { file_.commit(); }

  [[noreturn]] void fail(const std::string& cause) const { file_.fail(cause); }

 private:
  const FileFormat& format_;
  OutputFile file_;
};

}  // namespace clpix::tools

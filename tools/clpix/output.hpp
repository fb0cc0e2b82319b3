// The files that an operation writes: one for an input file, or one for each file of a folder.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "imageio/write.hpp"
#include "session.hpp"

namespace clpix::tools {

struct OutputKind {
  bool is_exact = false;  ///< Its numbers mean something, so it may not be a JPEG.
  /// No flag names it. A shell's wildcard may have put any file in its place.
  bool is_positional = false;
  bool is_table = false;    ///< A .csv or .npy file of records, and no picture.
  std::string suffix = {};  ///< Goes before the extension.
};

/// Keeps the outputs of one run from overwriting each other, or an input that is yet to be read.
class OutputNames {
 public:
  /// The files of the input folder. None if the input is a file.
  explicit OutputNames(const std::vector<std::string>& inputs);

  bool for_folder() const { return !inputs_.empty(); }
  /// The input's name without its extension, unless another input has the same.
  std::string stem_of(const std::string& input) const;
  void claim(const std::string& path, const std::string& input);

 private:
  std::set<std::string> inputs_, claimed_;
  std::map<std::string, int> stems_;
};

class Output {
 public:
  /// For a folder of inputs, `path` is a folder, or "FOLDER/*.EXT" to choose the format. Otherwise
  /// the file is created now, so that a bad path is refused before any work.
  Output(Session& session, OutputNames& names, const std::string& path, OutputKind kind);

  /// Call require() before the work on each picture. It throws if the format cannot hold the
  /// result, or if that would replace a file that only --force lets it replace.
  void require(Size size, Format format);
  void write(const Raster& pixels, const Marks& marks = {});
  bool holds(Element element) const;
  /// For a table, in place of the three above.
  OutputFile& table();

  const std::optional<std::size_t>& stack() const { return stack_; }
  const std::string& path() const { return path_; }

  /// Batch calls these around the pages of each input file. `stack` is their number.
  void begin(const std::string& input, std::optional<std::size_t> stack);
  void close();
  void commit();
  void abandon();

 private:
  bool is_writable(const std::string& path) const;
  void create(const std::string& path);
  void create_in_folder(const std::string& name);
  std::string name_in_folder(Size size, Format format) const;
  void spare_files() const;

  Session& session_;
  OutputNames& names_;
  OutputKind kind_;
  std::string folder_, extension_;
  std::string input_, path_;
  std::optional<std::size_t> stack_;
  std::optional<PictureFile> file_;
  std::optional<OutputFile> table_;
};

}  // namespace clpix::tools

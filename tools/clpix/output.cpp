#include "output.hpp"

#include <filesystem>

#include "common/printable.hpp"
#include "common/values.hpp"
#include "folder.hpp"

namespace clpix::tools {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const std::string& path) {
  return fs::u8path(path).extension().u8string();
}

std::string with_suffix(const std::string& path, const std::string& suffix) {
  const std::string extension = extension_of(path);
  return path.substr(0, path.size() - extension.size()) + suffix + extension;
}

}  // namespace

OutputNames::OutputNames(const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    inputs_.insert(resolved(input));
    ++stems_[fs::u8path(input).stem().u8string()];
  }
}

std::string OutputNames::stem_of(const std::string& input) const {
  const std::string stem = fs::u8path(input).stem().u8string();
  return stems_.at(stem) == 1 ? stem : fs::u8path(input).filename().u8string();
}

void OutputNames::claim(const std::string& path, const std::string& input) {
  const std::string file = resolved(path);
  if (!claimed_.insert(file).second)
    throw UsageError("two outputs name the same file, " + in_quotes(path));
  if (inputs_.count(file) != 0 && file != resolved(input)) {
    throw Error(ErrorKind::io, "the result of " + in_quotes(input) + " would replace the input " +
                                   in_quotes(path) + ", which not even --force allows");
  }
}

Output::Output(Session& session, OutputNames& names, const std::string& path, OutputKind kind)
    : session_(session), names_(names), kind_(std::move(kind)), path_(path) {
  if (!names.for_folder()) {
    create(with_suffix(path, kind_.suffix));
    return;
  }
  const bool is_pattern = fs::u8path(path).stem() == "*";
  folder_ = is_pattern ? fs::u8path(path).parent_path().u8string() : path;
  if (folder_.empty()) folder_ = ".";
  if (is_pattern) extension_ = extension_of(path);
  if (is_pattern && !is_writable(path))
    throw UsageError(in_quotes(extension_) + " names no format that can be written");
  std::error_code ignored;
  if (!is_folder(folder_) && (is_writable(folder_) || fs::exists(fs::u8path(folder_), ignored))) {
    throw UsageError("the input is a folder, so " + in_quotes(path) +
                     " must be one too; 'FOLDER/*.EXT' also chooses the format");
  }
}

bool Output::is_writable(const std::string& path) const {
  const std::string extension = plain_spelling(extension_of(path));
  return kind_.is_table ? extension == ".csv" || extension == ".npy" : names_a_format(path);
}

void Output::create_in_folder(const std::string& name) {
  std::error_code error;
  fs::create_directories(fs::u8path(folder_), error);
  if (error)
    throw Error(ErrorKind::io, "cannot create " + in_quotes(folder_) + ": " + error.message());
  create((fs::u8path(folder_) / fs::u8path(name)).u8string());
}

void Output::create(const std::string& path) {
  names_.claim(path_ = path, input_);
  spare_files();
  if (kind_.is_table) {
    if (!is_writable(path))
      throw UsageError("cannot write " + in_quotes(path) + ": it must end in .csv or .npy");
    table_.emplace(path);
    return;
  }
  file_.emplace(path);
  if (kind_.is_exact && file_->is_lossy())
    file_->fail("JPEG is lossy and would change the values; use .png, .tif or .npy");
}

void Output::begin(const std::string& input, std::optional<std::size_t> stack) {
  input_ = input;
  stack_ = stack;
  if (file_ && stack) file_->expect_pages(*stack);
}

bool Output::holds(Element element) const {
  if (file_) return file_->holds(element);
  return extension_.empty() ||
         can_hold("a" + extension_, {1, 1}, make_format(element), false, false);
}

/// The input's own name where its format serves.
std::string Output::name_in_folder(Size size, Format format) const {
  const auto serves = [&](const std::string& name) {
    return can_hold(name, size, format, stack_.value_or(1) > 1, kind_.is_exact);
  };
  const std::string own = fs::u8path(input_).filename().u8string();
  if (extension_.empty() ? serves(own) : extension_ == extension_of(own))
    return with_suffix(own, kind_.suffix);
  const std::string stem = names_.stem_of(input_) + kind_.suffix;
  if (!extension_.empty()) return stem + extension_;
  return stem + (serves(stem + ".png") ? ".png" : ".tif");
}

void Output::require(Size size, Format format) {
  if (!file_) {
    create_in_folder(name_in_folder(size, format));
    if (stack_) file_->expect_pages(*stack_);
  }
  file_->require(size, format);
  spare_files();
}

OutputFile& Output::table() {
  if (!table_)
    create_in_folder(names_.stem_of(input_) + (extension_.empty() ? ".csv" : extension_));
  spare_files();
  return *table_;
}

void Output::spare_files() const {
  std::error_code ignored;
  if (session_.is_forced() || !fs::is_regular_file(fs::u8path(path_), ignored)) return;
  const bool is_input = session_.inputs().holds(path_);
  if (!is_input && !kind_.is_positional) return;
  throw Error(ErrorKind::io, "cannot write " + in_quotes(path_) + ": it " +
                                 (is_input ? "is an input" : "exists") +
                                 "; choose another name, or give --force to replace it");
}

void Output::write(const Raster& pixels, const Marks& marks) {
  require(pixels.size(), pixels.format());
  session_.step("writing " + path_);
  if (marks.nodata && !std::isnan(*marks.nodata) && !file_->keeps_nodata())
    session_.note("the nodata value is recorded only in a .tif file, not in " + in_quotes(path_));
  file_->write(pixels, marks);
}

void Output::close() {
  spare_files();                // One may have appeared during the work.
  if (table_) table_->close();  // A picture file closes with its last page.
}

void Output::commit() {
  table_ ? table_->commit() : file_->commit();
  abandon();
}

void Output::abandon() {
  file_.reset();
  table_.reset();
}

}  // namespace clpix::tools

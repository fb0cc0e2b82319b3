#include "output.hpp"

#include <filesystem>

#include "common/printable.hpp"
#include "common/spelling.hpp"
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

/// What the input holds and such a result does not, or an empty string.
std::string loss(const InputFile& input, std::size_t pages, Size size, Format format) {
  if (pages < input.pages) return "its other pages";
  if (!input.left_out.empty()) return input.left_out;
  if (size != input.size) return "some of its pixels";
  if (element_bytes(element_of(format)) < element_bytes(input.element)) return "its depth";
  if (input.has_fourth_channel && channels_of(format) != 4) return "its alpha or fourth channel";
  return {};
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
                                   in_quotes(path));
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
  names_.claim(path, input_);
  if (kind_.is_table) {
    if (!is_writable(path))
      throw UsageError("cannot write " + in_quotes(path) + ": it must end in .csv or .npy");
    table_.emplace(path_ = path);
    return;
  }
  file_.emplace(path_ = path);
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
  spare_inputs(size, format);
}

OutputFile& Output::table() {
  if (!table_)
    create_in_folder(names_.stem_of(input_) + (extension_.empty() ? ".csv" : extension_));
  spare_inputs({}, {});
  return *table_;
}

void Output::spare_inputs(Size size, Format format) const {
  const auto fail = [this](const std::string& cause) {
    throw Error(ErrorKind::io, "cannot write " + in_quotes(path_) + ": it is an input, " + cause);
  };
  const fs::path target = fs::u8path(path_);
  std::error_code ignored;
  if (!fs::is_regular_file(target, ignored)) return;
  for (const auto& [use, input] : session_.inputs()) {
    const auto& [role, name] = use;
    if (!fs::equivalent(fs::u8path(name == "-" ? "/dev/stdin" : name), target, ignored)) continue;
    // A second input that serves many files is still needed.
    const bool is_operand =
        role == Role::input || (role == Role::second_input && !names_.for_folder());
    if (!is_operand || !kind_.may_replace_input)
      fail("which this result cannot replace; choose another name");
    const std::string lost = loss(input, stack_.value_or(1), size, format);
    if (lost.empty()) continue;
    fail("and replacing it would lose " + lost + "; choose another name" +
         (lost == "its other pages" ? ", or give --pages all" : ""));
  }
}

void Output::write(const Raster& pixels, const Marks& marks) {
  require(pixels.size(), pixels.format());
  session_.step("writing " + path_);
  if (marks.nodata && !std::isnan(*marks.nodata) && !file_->keeps_nodata())
    session_.note("the nodata value is recorded only in a .tif file, not in " + in_quotes(path_));
  file_->write(pixels, marks);
}

void Output::close() {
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

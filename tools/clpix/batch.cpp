#include "batch.hpp"

#include <filesystem>

#include "channels.hpp"
#include "common/printable.hpp"
#include "folder.hpp"

namespace clpix::tools {
namespace {

namespace fs = std::filesystem;

/// The next file would fail in the same way.
bool is_the_devices_fault(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  return ours != nullptr && ours->kind() != ErrorKind::io &&
         ours->kind() != ErrorKind::invalid_argument && ours->kind() != ErrorKind::out_of_memory;
}

std::string naming(const std::string& file, const std::string& message) {
  const std::string name = in_quotes(file);
  return message.find(name) == std::string::npos ? name + ": " + message : message;
}

}  // namespace

Batch::Batch(Session& session, std::string input)
    : session_(session),
      input_(std::move(input)),
      is_folder_(is_folder(input_)),
      files_(is_folder_ ? pictures_in(session, input_) : std::vector{input_}),
      names_(is_folder_ ? files_ : std::vector<std::string>()) {
  for (const std::string& file : files_) session.inputs().add(file);
}

Output& Batch::output(const std::string& path, const OutputKind& kind) {
  return outputs_.emplace_back(session_, names_, path, kind);
}

int Batch::run(const Operation& operation) {
  Report report(session_, input_, is_folder_ || session_.reading().pages);
  std::size_t failed = 0;
  for (std::size_t index = 0; index < files_.size(); ++index) {
    std::size_t page = 0;
    try {
      run_file(index, operation, report, page);
    } catch (const std::exception& error) {
      for (Output& output : outputs_) output.abandon();
      const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
      const std::string cause = is_memory ? "out of memory" : error.what();
      report.add_failure(files_[index], page, cause);
      if (!is_folder_ || is_the_devices_fault(error)) {
        report.end();
        throw;
      }
      print_error(naming(files_[index], cause));
      ++failed;
    }
  }
  report.end();
  if (failed == 0) return exit_success;
  print_error(std::to_string(failed) + " of " + std::to_string(files_.size()) + " files failed");
  return exit_failure;
}

void Batch::run_file(std::size_t index, const Operation& operation, Report& report,
                     std::size_t& page) {
  const std::string& path = files_[index];
  const auto show = [&](std::size_t number, std::size_t count, double share_of_file) {
    session_.show_batch(
        std::to_string(number + 1) + " of " + std::to_string(count) + ": " +
            fs::u8path(path).filename().u8string(),
        (static_cast<double>(index) + share_of_file) / static_cast<double>(files_.size()));
  };
  if (is_folder_) show(index, files_.size(), 0);
  const auto file = session_.open(path, Role::input);
  const PageRange range = session_.reading().pages.value_or(PageRange{0, 0, true});
  const std::size_t last = std::max(range.first, range.last.value_or(file->page_count() - 1));
  file->require_page(last);
  const std::size_t count = last - range.first + 1;
  const bool is_stack = file->is_stack() && !range.is_one_page;
  for (Output& output : outputs_)
    output.begin(path, is_stack ? std::optional{count} : std::nullopt);

  for (page = range.first; page <= last; ++page) {
    const std::size_t done = page - range.first;
    if (count > 1) {
      show(is_folder_ ? index : done, is_folder_ ? files_.size() : count,
           static_cast<double>(done) / static_cast<double>(count));
    }
    Picture picture = session_.read(*file, page, Role::input);
    const Result result = operation(picture);
    for (Output& output : outputs_) {
      if (page == last) output.close();
    }
    Files files{path, page, {}};
    for (Output& output : outputs_) {
      if (page == last) output.commit();
      files.outputs.push_back(output.path());
    }
    report.add(files, result, /*is_committed=*/page == last);
  }
}

Companion::Companion(Session& session, const Batch& batch, std::string path, Role role)
    : session_(session), path_(std::move(path)), role_(role) {
  if (!is_given()) return;
  for (const std::string& file : batch.files()) session.inputs().add(path_beside(file));
}

std::string Companion::path_beside(const std::string& input) const {
  return is_folder(path_) ? (fs::u8path(path_) / fs::u8path(input).filename()).u8string() : path_;
}

const Picture& Companion::beside(const Picture& picture) {
  const std::string path = path_beside(picture.path);
  if (path != opened_) {
    file_ = session_.open(path, role_);
    opened_ = path;
    current_ = {};
  }
  const std::size_t page = file_->page_count() > 1 ? picture.page : 0;
  if (current_.empty() || current_.page != page) current_ = session_.read(*file_, page, role_);
  require_same_size(picture, current_);
  return current_;
}

}  // namespace clpix::tools

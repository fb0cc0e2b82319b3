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
      pages_(session.reading().file.pages ? session.reading().pages.value_or(PageRange{})
                                          : session.reading().pages),
      input_(std::move(input)),
      is_folder_(is_folder(input_)),
      files_(is_folder_ ? pictures_in(session, input_) : std::vector{input_}),
      names_(is_folder_ ? files_ : std::vector<std::string>()) {
  for (const std::string& file : files_) session.inputs().add(file);
}

Output& Batch::output(const std::string& path, const OutputKind& kind) {
  return outputs_.emplace_back(session_, names_, path, kind);
}

int Batch::run(const Operation& operation, const Preview& preview) {
  preview_ = preview;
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
  const auto [first, last] = pages_of(*file);
  const std::size_t count = last - first + 1;
  const bool is_stack = file->is_stack() && pages_ && !pages_->is_one_page;
  if (is_stack || session_.reading().pages) report.list_pages();
  for (Output& output : outputs_)
    output.begin(path, is_stack ? std::optional{count} : std::nullopt);

  for (page = first; page <= last; ++page) {
    const std::size_t done = page - first;
    if (count > 1) {
      show(is_folder_ ? index : done, is_folder_ ? files_.size() : count,
           static_cast<double>(done) / static_cast<double>(count));
    }
    Picture picture = next_picture(index, *file, page);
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

std::pair<std::size_t, std::size_t> Batch::pages_of(PictureReader& file) const {
  const PageRange range = pages_.value_or(PageRange{0, 0, true});
  const std::size_t last = std::max(range.first, range.last.value_or(file.page_count() - 1));
  file.require_page(last);
  return {range.first, last};
}

Picture Batch::next_picture(std::size_t index, PictureReader& file, std::size_t page) {
  // Any others belong to a file that has failed.
  while (!ahead_.empty() && (ahead_.front().path != files_[index] || ahead_.front().page != page))
    ahead_.pop_front();
  if (ahead_.empty()) {
    ahead_.push_back(session_.read(file, page, Role::input));
    if (preview_) read_ahead(index, file, page);
  }
  Picture picture = std::move(ahead_.front());
  ahead_.pop_front();
  return picture;
}

// Whatever fails here fails again in its own turn, and is reported then.
void Batch::read_ahead(std::size_t index, PictureReader& file, std::size_t page) {
  constexpr std::size_t most_bytes = 16 << 20, most_pictures = 1024;
  std::size_t bytes = 0;
  const auto has_room = [&] {
    bytes += ahead_.back().byte_count();
    return bytes + ahead_.back().byte_count() <= most_bytes && ahead_.size() < most_pictures;
  };
  try {
    std::unique_ptr<PictureReader> later;
    for (std::size_t last = pages_of(file).second; has_room();) {
      if (page++ == last) {
        if (++index == files_.size()) break;
        later = session_.open(files_[index], Role::input);
        std::tie(page, last) = pages_of(*later);
      }
      ahead_.push_back(session_.read(later ? *later : file, page, Role::input));
    }
  } catch (const std::exception&) {
  }
  std::vector<const Picture*> pictures;
  for (const Picture& picture : ahead_) pictures.push_back(&picture);
  try {
    if (pictures.size() > 1) preview_(pictures);
  } catch (const std::exception&) {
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

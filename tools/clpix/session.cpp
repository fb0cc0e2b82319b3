#include "session.hpp"

#include <utility>

#include "channels.hpp"
#include "common/command_line.hpp"

namespace clpix::tools {
namespace {

bool is_mask(Role role) {
  return role == Role::input_mask || role == Role::pattern_mask;
}

ReadOptions options_for(Role role, ReadOptions options) {
  options.gray_is_any_band = role != Role::input;
  if (role == Role::pattern || role == Role::pattern_mask) {
    options.pages = false;
    options.region.reset();
  }
  if (is_mask(role)) {
    options.band.reset();
    options.nodata.reset();
  }
  return options;
}

}  // namespace

std::unique_ptr<PictureReader> Session::open(const std::string& path, Role role) {
  if (path == "-" && std::exchange(has_read_stdin_, true))
    throw UsageError("only one file can come from the standard input");
  inputs_.add(path);
  step("reading " + path);
  ReadOptions options = options_for(role, reading_.file);
  options.note = [this](const std::string& text) { note(text); };
  options.progress = [this](double done) {
    if (display_ && !shows_batch_) display_->update(done);
  };
  return std::make_unique<PictureReader>(path, options);
}

Picture Session::read(PictureReader& file, std::size_t page, Role role) {
  Picture picture = file.read(page);
  if (reading_.gray && !is_mask(role)) turn_gray(*this, picture);
  return picture;
}

const Queue& Session::queue() {
  if (queue_) return *queue_;
  try {
    const Runtime runtime(common_.device, common_.runtime_options());
    if (common_.verbose) print_note("running on " + runtime.device().name);
    return queue_.emplace(runtime);
  } catch (const Error& error) {
    const std::string message = error.what();
    if (error.kind() != ErrorKind::no_device || message.find("clpix devices") != std::string::npos)
      throw;
    throw Error(error.kind(), message + ". Run 'clpix devices' to see what was found, and why.");
  }
}

void Session::note(const std::string& text) {
  if (notes_.insert(text).second) print_note(text);
}

std::function<void(double)> Session::step(const std::string& label) {
  if (shows_batch_) return {};
  ProgressDisplay& display = display_.emplace(label);
  return [&display](double done) { display.update(done); };
}

void Session::show_batch(const std::string& label, double done) {
  if (!std::exchange(shows_batch_, true)) display_.emplace(label);
  display_->set_label(label);
  display_->update(done);
}

void Session::end_steps() {
  if (!shows_batch_) display_.reset();
}

void set_operation(CLI::App& command, std::function<int(Session&)> run, bool takes_all_pages) {
  const auto reading = std::make_shared<Reading>();
  reading->file.pages = takes_all_pages;
  const auto force = std::make_shared<bool>(false);
  command.add_flag("--force", *force, "Let an output replace an input, and OUT an existing file");
  add_reading_options(command, *reading);
  set_action(command, [reading, force, run = std::move(run)](const CommonOptions& common) {
    Session session(common, *reading, *force);
    return run(session);
  });
}

}  // namespace clpix::tools

#include "session.hpp"

#include <memory>

namespace clpix::tools {

Picture Session::read(const std::string& path) {
  ReadOptions options;
  options.max_pixels = max_pixels_;
  options.progress = step("reading " + path);
  return read_picture(path, options);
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
    throw Error(error.kind(), message + "\nRun 'clpix devices' to see what was found, and why.");
  }
}

void Session::write(PictureFile& file, const Raster& pixels) {
  step("writing " + file.path());
  file.write(pixels);
}

std::function<void(double)> Session::step(const std::string& label) {
  ProgressDisplay& display = display_.emplace(label);
  return [&display](double done) { display.update(done); };
}

void set_operation(const Command& command, std::function<void(Session&)> run) {
  const auto max_pixels = std::make_shared<std::uint64_t>(default_max_pixels);
  command.custom(
      "--max-pixels", "N",
      [max_pixels](const std::string& text) { *max_pixels = parse_integer(text, 1); },
      "Refuse pictures of more pixels (default: " + std::to_string(default_max_pixels) + ")");
  command.action([max_pixels, run = std::move(run)](const CommonOptions& common) {
    Session session(common, *max_pixels);
    run(session);
    return exit_success;
  });
}

}  // namespace clpix::tools

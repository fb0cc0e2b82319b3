// What the five operations share: reading, the device, progress and writing.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/command_line.hpp"
#include "common/console.hpp"
#include "imageio/read.hpp"
#include "imageio/write.hpp"

namespace clpix::tools {

/// One run of one operation.
class Session {
 public:
  Session(const CommonOptions& common, std::uint64_t max_pixels)
      : common_(common), max_pixels_(max_pixels) {}

  bool wants_json() const { return common_.json; }

  Picture read(const std::string& path);
  /// Opens the device on first use, so that bad files are refused before any driver loads.
  const Queue& queue();
  /// Writes without committing.
  void write(PictureFile& file, const Raster& pixels);

  /// Shows progress under this label until the next step. The function takes the share done.
  std::function<void(double)> step(const std::string& label);
  /// Clears the progress line, before a result is printed.
  void end_steps() { display_.reset(); }

 private:
  const CommonOptions& common_;
  std::uint64_t max_pixels_;
  std::optional<Queue> queue_;
  std::optional<ProgressDisplay> display_;
};

/// Makes `run` the command's action and adds the options of a Session.
void set_operation(const Command& command, std::function<void(Session&)> run);

}  // namespace clpix::tools

// What the operations share: reading, the device, notes and progress.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "common/console.hpp"
#include "input_files.hpp"
#include "reading.hpp"

namespace clpix::tools {

/// What a file is read for, which decides the reading options that apply to it.
enum class Role {
  input,         ///< All of them.
  second_input,  ///< All, but a gray file serves for any band.
  input_mask,    ///< --pages and --region.
  pattern,       ///< --band, --gray and --nodata.
  pattern_mask,  ///< None.
};

/// One run of one operation.
class Session {
 public:
  Session(const CommonOptions& common, const Reading& reading, bool is_forced)
      : common_(common), reading_(reading), is_forced_(is_forced) {}

  bool wants_json() const { return common_.json; }
  const Reading& reading() const { return reading_; }
  /// With --force, outputs may replace any file.
  bool is_forced() const { return is_forced_; }

  std::unique_ptr<PictureReader> open(const std::string& path, Role role);
  Picture read(PictureReader& file, std::size_t page, Role role);
  Picture read(const std::string& path, Role role) { return read(*open(path, role), 0, role); }
  /// The files that have been read, or will be.
  InputFiles& inputs() { return inputs_; }

  /// Opens the device on first use, so that bad files are refused before any driver loads.
  const Queue& queue();

  /// Prints a note, unless it has been printed for an earlier page.
  void note(const std::string& text);

  /// Shows progress under this label until the next step. The function takes the share done.
  std::function<void(double)> step(const std::string& label);
  /// Shows the progress of many pictures. From then on, steps are not shown.
  void show_batch(const std::string& label, double done);
  /// Clears the progress line, before a result is printed.
  void end_steps();

 private:
  const CommonOptions& common_;
  const Reading& reading_;
  bool is_forced_;
  std::optional<Queue> queue_;
  std::optional<ProgressDisplay> display_;
  bool shows_batch_ = false;
  bool has_read_stdin_ = false;
  InputFiles inputs_;
  std::set<std::string> notes_;
};

/// Makes `run`, which returns the exit status, the command's action. Adds --force and the reading
/// options. With `takes_all_pages`, a stack needs no --pages.
void set_operation(CLI::App& command, std::function<int(Session&)> run,
                   bool takes_all_pages = false);

}  // namespace clpix::tools

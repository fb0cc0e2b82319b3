// Runs an operation over the pictures of its input: one, the pages of a stack, or a folder's.
//
//   Batch batch(session, input);
//   Output& output = batch.output(path);
//   return batch.run([&](Picture& picture) { ...; output.write(...); return Result{}; });
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "output.hpp"
#include "report.hpp"

namespace clpix::tools {

class Batch {
 public:
  using Operation = std::function<Result(Picture&)>;

  Batch(Session& session, std::string input);

  const std::vector<std::string>& files() const { return files_; }

  /// The operation must write every output once for each picture.
  Output& output(const std::string& path, const OutputKind& kind = {});

  /// One picture is in memory at a time. A file's outputs appear once all its pages are done. In a
  /// folder, a file that fails does not stop the others. Returns the exit status.
  int run(const Operation& operation);

 private:
  void run_file(std::size_t index, const Operation& operation, Report& report, std::size_t& page);

  Session& session_;
  std::string input_;
  bool is_folder_;
  std::vector<std::string> files_;
  OutputNames names_;
  std::deque<Output> outputs_;
};

/// A file that lies over the input, such as a mask. One picture serves all of the input's. A stack
/// gives the page of the same number, and a folder the file of the same name.
class Companion {
 public:
  Companion(Session& session, const Batch& batch, std::string path, Role role);

  bool is_given() const { return !path_.empty(); }
  /// Throws unless it has the size of `picture`. It is kept until another is needed.
  const Picture& beside(const Picture& picture);

 private:
  std::string path_beside(const std::string& input) const;

  Session& session_;
  std::string path_;
  Role role_;
  std::string opened_;
  std::unique_ptr<PictureReader> file_;
  Picture current_;
};

}  // namespace clpix::tools

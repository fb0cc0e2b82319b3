// The standard output of an operation: each picture's result, as text or as JSON, when it is ready.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "session.hpp"

namespace clpix::tools {

class JsonStream;

/// Prints what an operation has found in one picture. Empty if it has only written files.
struct Result {
  std::function<void(JsonStream&)> json;  ///< Adds members to the picture's object.
  std::function<void(const char* line_start)> text;
};

/// The files of one result, as the user named them.
struct Files {
  std::string input;
  std::size_t page = 0;
  std::vector<std::string> outputs;
};

class Report {
 public:
  /// With `is_list`, each line of text starts with its picture, and the JSON lists the results.
  Report(Session& session, std::string input, bool is_list);
  ~Report();

  /// From now on the results are a list, and name their pages.
  void list_pages() { is_list_ = has_pages_ = true; }
  /// The outputs of a stack are not committed until its last page.
  void add(const Files& files, const Result& result, bool is_committed);
  void add_failure(const std::string& input, std::size_t page, const std::string& cause);
  /// If there has been no result, nothing is printed.
  void end();

 private:
  struct Failure {
    std::string input;
    std::size_t page;
    std::string cause;
  };

  void add_json(const Files& files, const Result& result);
  void add_common_members(const std::string& input, const std::vector<std::string>& outputs);

  Session& session_;
  std::string input_;
  bool is_list_;
  bool has_pages_ = false;
  std::unique_ptr<JsonStream> json_;
  std::vector<std::string> committed_;
  std::vector<Failure> failures_;
};

}  // namespace clpix::tools

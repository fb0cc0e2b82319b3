// The files that a run reads, known under any of their names.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace clpix::tools {

class InputFiles {
 public:
  /// "-" is the standard input, which may be a file too.
  void add(const std::string& path);
  /// True also for a link to one, and for another spelling where the file system ignores case.
  bool holds(const std::string& path) const;

 private:
  /// All the names of a file agree in these, so few files need comparing.
  using SizeAndTime = std::pair<std::uintmax_t, std::filesystem::file_time_type>;
  static SizeAndTime size_and_time(const std::filesystem::path& file);

  std::map<SizeAndTime, std::set<std::filesystem::path>> files_;
};

}  // namespace clpix::tools

// The command line.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/tool.hpp"
#include "imageio/read.hpp"

namespace clpix::bench {

struct Options {
  std::vector<std::string> cases;
  bool list = false;
  bool check = false;
  bool save = false;
  bool worth = false;
  bool startup = false;
  bool sweep = false;
  bool tune = false;
  bool profile = false;

  std::string image;
  std::string pattern;
  std::uint64_t max_pixels = tools::default_max_pixels;
  std::optional<Size> size;
  std::optional<Size> pattern_size;
  double scale = 1;
  std::optional<std::uint64_t> max_memory;

  double seconds = 0.25;
  /// The values to try for each tuning setting.
  std::map<std::string, std::vector<int>> settings;
  std::string first_result;
};

void define_options(CLI::App& tool, Options& options);

}  // namespace clpix::bench

// The options that say how an operation reads its pictures.
#pragma once

#include <optional>

#include "common/tool.hpp"
#include "imageio/read.hpp"

namespace clpix::tools {

struct PageRange {
  std::size_t first = 0;
  std::optional<std::size_t> last;  ///< Unset: the file's last.
  bool is_one_page = false;         ///< It was given as a number, so its result is no stack.
};

struct Reading {
  ReadOptions file;  ///< For the input. Other files get the options that make sense for them.
  std::optional<PageRange> pages;
  bool gray = false;
};

void add_reading_options(CLI::App& command, Reading& reading);

}  // namespace clpix::tools

#include "reading.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/command_line.hpp"
#include "common/printable.hpp"

namespace clpix::tools {
namespace {

constexpr int largest_int = std::numeric_limits<int>::max();

PageRange parse_pages(const std::string& text) {
  if (plain_spelling(text) == "all") return {};
  const std::size_t dash = text.find('-');
  if (text.empty() || dash == 0 || text.find_first_not_of("0123456789- ") != std::string::npos)
    throw UsageError(in_quotes(text) + " is not all, a page such as 0, or a range such as 10-19");
  PageRange range;
  range.first = parse_integer(text.substr(0, dash), 0);
  range.is_one_page = dash == std::string::npos;
  if (range.is_one_page) {
    range.last = range.first;
  } else if (dash + 1 < text.size()) {
    range.last = parse_integer(text.substr(dash + 1), 0);
    if (*range.last < range.first) throw UsageError(in_quotes(text) + " is not a rising range");
  }
  return range;
}

Rect parse_region(const std::string& text) {
  const std::vector<double> values = parse_numbers(text);
  const auto fits = [](double v) { return v >= 0 && v <= largest_int && v == std::floor(v); };
  if (values.size() != 4 || !std::all_of(values.begin(), values.end(), fits) || values[2] == 0 ||
      values[3] == 0) {
    throw UsageError(in_quotes(text) +
                     " is not a corner and a size in pixels, such as 10,20,640,480");
  }
  const auto at = [&](std::size_t i) { return static_cast<int>(values[i]); };
  return {at(0), at(1), at(2), at(3)};
}

}  // namespace

void add_reading_options(CLI::App& command, Reading& reading) {
  using Text = const std::string&;
  ReadOptions& file = reading.file;
  const auto set_pages = [&](Text text) {
    reading.pages = parse_pages(text);
    file.pages = true;
  };
  const auto set_nodata = [&](Text text) {
    file.tagged_nodata = plain_spelling(text) != "none";
    if (file.tagged_nodata) file.nodata = parse_number(text);
  };
  CLI::Option* const options[] = {
      add_value(command, "--pages", "all|N|A-B", set_pages, "The pages of a stack, counted from 0"),
      add_value(
          command, "--band", "N",
          [&](Text text) { file.band = parse_integer(text, 0, largest_int); },
          "Use only this channel, counted from 0"),
      add_value(command, "--region", "X,Y,W,H", into(file.region, parse_region),
                "Use only this part; positions still refer to the whole"),
      command.add_flag("--gray,--grey", reading.gray, "Turn colour to gray first"),
      add_value(command, "--nodata", "V|none", set_nodata,
                "The value of pixels that do not count (default: a TIFF's tag)"),
      add_value(
          command, "--max-pixels", "N",
          [&](Text text) { file.max_pixels = parse_integer(text, 1); },
          "Refuse pictures of more pixels (default: " + std::to_string(default_max_pixels) + ")")};
  for (CLI::Option* option : options) option->group("Reading");
}

}  // namespace clpix::tools

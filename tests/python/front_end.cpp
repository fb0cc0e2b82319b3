// The C++ front end for test_front_ends.py: it calls the library with the options that are given,
// and leaves the others as their structs have them. It prints a line of numbers for each result.
//
//   cpp_front_end OPERATION IMAGE [OTHER] [NAME=VALUE...]
#include <cstdio>
#include <iostream>
#include <map>
#include <sstream>

#include "clpix/clpix.hpp"
#include "imageio/read.hpp"

namespace {

using namespace clpix;
using Rows = std::vector<std::vector<double>>;
using Given = std::map<std::string, std::string>;

template <class Option>
void set(const Given& given, const char* name, Option& option) {
  if (given.count(name) != 0) option = static_cast<Option>(std::stod(given.at(name)));
}

void set(const Given& given, const char* name, std::optional<Rect>& option) {
  if (given.count(name) == 0) return;
  Rect& rect = option.emplace();
  char comma = 0;
  std::istringstream(given.at(name)) >> rect.x >> comma >> rect.y >> comma >> rect.width >> comma >>
      rect.height;
}

Rows answer(const std::string& operation, const std::vector<View>& views, const Given& given) {
  const Queue queue{Runtime{}};
  Rows rows;
  if (operation == "minmax") {
    const MinMax found = minmax(queue, views.at(0));
    rows.push_back({found.min, found.max, 1.0 * found.min_at.x, 1.0 * found.min_at.y,
                    1.0 * found.max_at.x, 1.0 * found.max_at.y});
  } else if (operation == "lbp") {
    rows.push_back(lbp_histogram(queue, views.at(0), LbpPattern(8, 1)));
  } else if (operation == "match") {
    FindOptions search;
    MatchOptions options;
    set(given, "top", search.top);
    set(given, "threshold", search.threshold);
    set(given, "region", search.region);
    set(given, "max_difference", search.max_difference);
    set(given, "overlap", search.overlap);
    set(given, "nodata", options.nodata);
    set(given, "min_cover", options.min_cover);
    for (const Match& hit :
         find_template(queue, views.at(0), views.at(1), Method::ccoeff_normed, search, options))
      rows.push_back({1.0 * hit.x, 1.0 * hit.y, hit.score});
  } else if (operation == "locate") {
    LocateOptions search;
    set(given, "top", search.top);
    set(given, "threshold", search.threshold);
    set(given, "region", search.region);
    set(given, "max_difference", search.max_difference);
    LocatorOptions options;
    const auto is = [&](const char* name, const char* value) {
      return given.count(name) != 0 && given.at(name) == value;
    };
    if (is("method", "shape")) options.method = LocateMethod::shape;
    if (is("polarity", "either")) options.polarity = Polarity::either;
    if (is("polarity", "any")) options.polarity = Polarity::any;
    options.affine = is("affine", "True");
    for (const Pose& pose :
         Locator(queue, views.at(1), options).locate(queue, views.at(0), search)) {
      rows.push_back({pose.x, pose.y, pose.angle, pose.score});
      rows.back().insert(rows.back().end(), pose.matrix.begin(), pose.matrix.end());
    }
  } else {
    ShiftOptions options;
    set(given, "window", options.window);
    for (const Shift& shift : shifts(queue, views.at(0), views.at(1), options))
      rows.push_back({shift.x, shift.y, shift.dx, shift.dy, shift.score});
  }
  return rows;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<tools::Picture> pictures;
  std::vector<View> views;
  Given given;
  for (const std::string& word : std::vector<std::string>(argv + 2, argv + argc)) {
    if (const std::size_t sign = word.find('='); sign != std::string::npos)
      given[word.substr(0, sign)] = word.substr(sign + 1);
    else
      views.emplace_back(pictures.emplace_back(tools::PictureReader(word).read(0)).view());
  }
  for (const std::vector<double>& row : answer(argv[1], views, given)) {
    for (const double value : row) std::printf("%.17g ", value);
    std::puts("");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

#include "clbench/options.hpp"

#include <climits>
#include <sstream>

#include "common/command_line.hpp"

namespace clpix::bench {
using namespace tools;
namespace {

void parse_setting(const std::string& text, Options& options) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals + 1 == text.size()) {
    throw UsageError("'" + text + "' is not NAME=VALUE; --list shows the names");
  }
  std::vector<int>& values = options.settings[text.substr(0, equals)];
  std::istringstream list{text.substr(equals + 1)};
  for (std::string value; std::getline(list, value, ',');) {
    values.push_back(static_cast<int>(parse_integer(value, INT_MIN, INT_MAX)));
  }
}

Parser positive_up_to(int most, double& target) {
  return [most, &target](const std::string& text) {
    target = parse_number(text);
    if (target > 0 && target <= most) return;
    throw UsageError("'" + text + "' is not above 0 and at most " + std::to_string(most));
  };
}

void define_data_options(CLI::App& tool, Options& options) {
  const auto image = add_value(tool, "--image", "FILE", into(options.image), "Run on this picture");
  const auto pattern =
      add_value(tool, "--template", "FILE", into(options.pattern), "Match this template")
          ->needs(image);
  const auto size =
      add_value(tool, "--size", "WxH", into(options.size), "Run on noise of this size")
          ->excludes(image);
  add_value(tool, "--template-size", "WxH", into(options.pattern_size), "Match crops of this size")
      ->excludes(pattern);
  add_value(tool, "--scale", "F", positive_up_to(4, options.scale),
            "Multiply each case's sides by F")
      ->excludes(image)
      ->excludes(size);
  add_value(tool, "--max-memory", "BYTES", into(options.max_memory, parse_bytes),
            "Scale cases down as if the device had only this much, such as 1G");
  add_value(tool, "--max-pixels", "N", into(options.max_pixels),
            "Refuse picture files larger than this");
}

}  // namespace

void define_options(CLI::App& tool, Options& options) {
  set_examples(
      tool,
      {"clbench", "clbench --check", "clbench --case match-64 gray --image photo.jpg",
       "clbench --case all --worth --startup --sweep --json > report.json", "clbench --tune"});

  add_list(tool, "--case", "NAME", into(options.cases),
           "Cases or groups, or all (default: core, host, baselines, and --worth)")
      ->delimiter(',');
  tool.add_flag("--list", options.list, "List the cases and the tuning settings");
  const auto worth =
      tool.add_flag("--worth", options.worth, "Compare the device with the host's own cores");
  const auto startup =
      tool.add_flag("--startup", options.startup, "Time the first result in new processes");
  const auto sweep = tool.add_flag("--sweep", options.sweep,
                                   "Look for slow sides, widths, offsets, windows and margins");
  const auto tune = tool.add_flag("--tune", options.tune,
                                  "Search for the fastest launch settings, and save them");
  tool.add_flag("--profile", options.profile, "Show the device's time for each kernel");
  const auto set = add_list(
                       tool, "--set", "NAME=V[,V...]",
                       [&](const std::string& text) { parse_setting(text, options); },
                       "Override a tuning setting; cases run once for each value")
                       ->excludes(tune);
  const auto check = tool.add_flag("--check", options.check,
                                   "Only check small cases, in each path that the device can take")
                         ->excludes(worth, startup, sweep, tune);
  tool.add_flag("--save", options.save, "Keep the values of --set, if they pass the check")
      ->needs(check, set);
  add_value(tool, "--time", "SECONDS", positive_up_to(600, options.seconds),
            "How long to sample each case (default: 0.25)");
  define_data_options(tool, options);
  add_value(tool, "--first-result", "FOLDER", into(options.first_result),
            "Be one of the new processes that --startup runs");
}

}  // namespace clpix::bench

#include "clbench/options.hpp"

#include <climits>
#include <sstream>

namespace clpix::bench {
namespace {

using tools::UsageError;

void parse_setting(const std::string& text, Options& options) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals + 1 == text.size()) {
    throw UsageError("'" + text + "' is not NAME=VALUE; --list shows the names");
  }
  std::vector<int>& values = options.settings[text.substr(0, equals)];
  std::istringstream list{text.substr(equals + 1)};
  for (std::string value; std::getline(list, value, ',');) {
    values.push_back(static_cast<int>(tools::parse_integer(value, INT_MIN, INT_MAX)));
  }
}

tools::Command::Parser positive_up_to(int most, double& target) {
  return [most, &target](const std::string& text) {
    target = tools::parse_number(text);
    if (target > 0 && target <= most) return;
    throw UsageError("'" + text + "' is not above 0 and at most " + std::to_string(most));
  };
}

void define_data_options(tools::Command tool, Options& options) {
  const auto image = tool.option("--image", "FILE", options.image, "Run on this picture");
  const auto pattern =
      tool.option("--template", "FILE", options.pattern, "Match this template").needs(image);
  const auto size =
      tool.option("--size", "WxH", options.size, "Run on noise of this size").excludes(image);
  tool.option("--template-size", "WxH", options.pattern_size, "Match crops of this size")
      .excludes(pattern);
  tool.custom("--scale", "F", positive_up_to(4, options.scale), "Multiply each case's sides by F")
      .excludes(image)
      .excludes(size);
  tool.custom(
      "--max-memory", "BYTES",
      [&](const std::string& text) { options.max_memory = tools::parse_bytes(text); },
      "Scale cases down as if the device had only this much, such as 1G");
  tool.option("--max-pixels", "N", options.max_pixels, "Refuse picture files larger than this");
}

}  // namespace

void define_options(tools::Command tool, Options& options) {
  tool.example("clbench");
  tool.example("clbench --case match-64 gray --image photo.jpg");
  tool.example("clbench --case all --worth --startup --sweep --json > report.json");
  tool.example("clbench --tune");

  tool.option("--case", "NAME", options.cases,
              "Cases or groups, or all (default: core, host, baselines, and --worth)")
      .comma_separated();
  tool.flag("--list", options.list, "List the cases and the tuning settings");
  tool.flag("--worth", options.worth, "Compare the device with the host's own cores");
  tool.flag("--startup", options.startup, "Time the first result in new processes");
  tool.flag("--sweep", options.sweep, "Look for slow sides, widths, offsets, windows and margins");
  const auto tune =
      tool.flag("--tune", options.tune, "Search for the fastest launch settings, and save them");
  tool.flag("--profile", options.profile, "Show the device's time for each kernel");
  tool.custom_list(
          "--set", "NAME=V[,V...]", [&](const std::string& text) { parse_setting(text, options); },
          "Override a tuning setting; cases run once for each value")
      .excludes(tune);
  tool.custom("--time", "SECONDS", positive_up_to(600, options.seconds),
              "How long to sample each case (default: 0.25)");
  define_data_options(tool, options);
  tool.option("--first-result", "FOLDER", options.first_result,
              "Be one of the new processes that --startup runs");
}

}  // namespace clpix::bench

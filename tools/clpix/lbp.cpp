#include "clpix/lbp.hpp"

#include <cmath>
#include <limits>
#include <memory>

#include "batch.hpp"
#include "channels.hpp"
#include "commands.hpp"
#include "results.hpp"

namespace clpix::tools {
namespace {

constexpr int default_points = 8;
constexpr int most_points = 32;
/// Beside a file of codes, a histogram of more bins is made only on request.
constexpr std::uint64_t most_unasked_bins = 65536;

struct LbpArguments {
  std::string input;
  std::string output;
  std::optional<int> points;
  std::optional<double> radius;
  std::optional<LbpMapping> mapping;
  HistogramOptions histogram;
  bool has_grid = false;

  LbpPattern pattern() const {
    if (!points && !radius && !mapping) return {};
    return {points.value_or(default_points), radius.value_or(1),
            mapping.value_or(LbpMapping::plain)};
  }
  bool shapes_the_histogram() const {
    return histogram.bins != 0 || histogram.range || histogram.normalize || has_grid;
  }
};

double parse_radius(const std::string& text) {
  const double radius = parse_number(text);
  try {
    return LbpPattern{default_points, radius}.radius();
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

LbpMapping parse_mapping(const std::string& text) {
  return parse_choice<LbpMapping>(text, {{"plain", LbpMapping::plain},
                                         {"default", LbpMapping::plain},
                                         {"ror", LbpMapping::ror},
                                         {"uniform", LbpMapping::uniform},
                                         {"nri_uniform", LbpMapping::nri_uniform},
                                         {"var", LbpMapping::var}});
}

Range parse_range(const std::string& text) {
  const std::vector<double> ends = parse_numbers(text);
  if (ends.size() == 2 && ends[0] < ends[1] && std::isfinite(ends[1] - ends[0]))
    return {ends[0], ends[1]};
  throw UsageError("'" + text + "' is not a rising range such as 0,256");
}

void check_variance_call(const LbpArguments& arguments) {
  if (arguments.output.empty())
    throw UsageError(
        "--mapping var has no histogram; name an OUT in .tif or .npy for the variances");
  if (arguments.shapes_the_histogram()) {
    throw UsageError(
        "--mapping var has no histogram, so it takes no --bins, --range, --grid or --normalize");
  }
}

bool wants_histogram(const LbpArguments& arguments, Session& session) {
  if (arguments.mapping == LbpMapping::var) return false;
  if (arguments.output.empty() || arguments.shapes_the_histogram()) return true;
  if (!session.wants_json()) return false;
  if (arguments.pattern().code_count() <= most_unasked_bins) return true;
  session.note("with so many codes the histogram is left out unless --bins is given");
  return false;
}

/// Writes the codes, and returns their histogram if it is `wanted`.
std::vector<double> write_codes(const LbpArguments& arguments, Session& session, Picture& picture,
                                Output& output, bool wanted) {
  const LbpPattern pattern = arguments.pattern();
  output.require(picture.size(), pattern.code_format());
  turn_gray(session, picture);

  session.step("computing patterns");
  const Raster codes(picture.size(), pattern.code_format());
  lbp(session.queue(), picture.counted(), codes.view(), pattern);
  output.write(codes);
  if (!wanted) return {};
  return histogram(session.queue(), {codes.view(), picture.valid.view()}, pattern,
                   arguments.histogram);
}

int run(const LbpArguments& arguments, Session& session) {
  if (arguments.mapping == LbpMapping::var) check_variance_call(arguments);
  const HistogramOptions& options = arguments.histogram;
  Batch batch(session, arguments.input);
  OutputKind kind;
  kind.is_exact = kind.is_positional = true;
  Output* output = arguments.output.empty() ? nullptr : &batch.output(arguments.output, kind);
  return batch.run([&](Picture& picture) {
    std::vector<double> counts;
    if (output == nullptr) {
      session.step("computing patterns");
      counts = lbp_histogram(session.queue(), picture.counted(), arguments.pattern(), options);
    } else {
      counts =
          write_codes(arguments, session, picture, *output, wants_histogram(arguments, session));
    }
    if (counts.empty()) return Result{};
    const std::size_t cells = static_cast<std::size_t>(options.grid.width) * options.grid.height;
    return histogram_result(std::move(counts), cells, options.normalize);
  });
}

}  // namespace

void define_lbp(CLI::App& tool) {
  using Text = const std::string&;
  const auto arguments = std::make_shared<LbpArguments>();
  CLI::App& command = add_command(
      tool, "lbp", "Compute local binary patterns and their histogram",
      {"clpix lbp fabric.png --bins 10", "clpix lbp fabric.png codes.png",
       "clpix lbp face.png --points 8 --radius 1 --mapping uniform --grid 7x7 --normalize"});
  add_value(command, "IN", "", into(arguments->input),
            "The picture or folder; colour is turned to gray")
      ->required();
  add_value(command, "OUT", "", into(arguments->output),
            "A picture of the codes; without it the histogram is printed");
  add_value(
      command, "--points", "P",
      [arguments](Text text) { arguments->points = parse_integer(text, 1, most_points); },
      "A circle of 1 to 32 points (default: 8) instead of the 3x3 square");
  add_value(command, "--radius", "R", into(arguments->radius, parse_radius),
            "The circle's radius (default: 1)");
  add_value(
      command, "--mapping", "M", into(arguments->mapping, parse_mapping),
      "The circle's codes: plain (default), ror, uniform or nri_uniform; or var for variances");
  add_value(
      command, "--bins", "N",
      [arguments](Text text) {
        arguments->histogram.bins = parse_integer(text, 1, std::numeric_limits<int>::max());
      },
      "Bins in each cell (default: one for each code)");
  add_value(command, "--range", "LO,HI", into(arguments->histogram.range, parse_range),
            "Count only the codes from LO up to, but not including, HI");
  add_value(
      command, "--grid", "CxR",
      [arguments](Text text) {
        arguments->histogram.grid = parse_size(text);
        arguments->has_grid = true;
      },
      "A histogram for each of C columns and R rows of cells");
  command.add_flag("--normalize,--normalise", arguments->histogram.normalize,
                   "Divide each cell by its sum");
  set_operation(command, [arguments](Session& session) { return run(*arguments, session); });
}

}  // namespace clpix::tools

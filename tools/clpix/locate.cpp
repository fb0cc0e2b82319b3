#include "clpix/locate.hpp"

#include <map>
#include <memory>

#include "channels.hpp"
#include "commands.hpp"
#include "drawing.hpp"
#include "masks.hpp"
#include "part_finder.hpp"
#include "results.hpp"

namespace clpix::tools {
namespace {

struct LocateArguments {
  std::string image;
  std::vector<std::string> templates;
  std::string mask;
  std::string image_mask;
  std::string drawing;
  LocatorOptions options;
  LocateOptions search;
};

/// "LO,HI", or one number for both.
Interval parse_range(const std::string& text) {
  const std::vector<double> ends = parse_numbers(text);
  if (ends.empty() || ends.size() > 2) throw UsageError("'" + text + "' is not LO,HI");
  return {ends.front(), ends.back()};
}

int run(const LocateArguments& arguments, Session& session) {
  Batch batch(session, arguments.image);
  Output* drawing = arguments.drawing.empty() ? nullptr : &batch.output(arguments.drawing);
  Companion image_mask(session, batch, arguments.image_mask, Role::input_mask);
  const auto templates = read_templates(session, arguments.templates, arguments.mask);
  std::map<Format, PartFinder> finders;

  return batch.run([&](Picture& image) {
    // Turned or shrunk, a template that is wider than the image may still fit.
    const int channels = agree_with(session, image, templates, true);
    Raster counted = counted_pixels(session, image, image_mask);
    Raster canvas;
    if (drawing != nullptr) {
      drawing->require(image.size(), Format::rgb8);
      canvas = displayable(image, image.valid);
    }
    reduce(session, image, channels);
    image.valid = std::move(counted);
    const PartFinder& finder =
        finders.try_emplace(image.format(), session, templates, image, arguments.options)
            .first->second;
    std::vector<Pose> poses = finder.find(image, arguments.search);
    if (drawing != nullptr) {
      draw_poses(canvas, poses);
      drawing->write(canvas);
    }
    if (poses.empty()) note_no_match(session, image);
    return locate_result(std::move(poses), templates, image.corner);
  });
}

}  // namespace

void define_locate(const Command& tool) {
  using Text = const std::string&;
  const auto arguments = std::make_shared<LocateArguments>();
  const Command command = tool.subcommand("locate", "Find parts at any angle and scale");
  command.example("clpix locate board.png chip.png --draw parts.png");
  command.example("clpix locate board.png chip.png via.png --angles -10,10 --scales 0.8,1.25");
  command.option("IMAGE", "", arguments->image, "The picture to search, or a folder of them")
      .required();
  command.option("TEMPLATE", "", arguments->templates, "What to look for; transparency is its mask")
      .required();
  command.custom(
      "--angles", "LO,HI",
      [arguments](Text text) { arguments->options.angles = parse_range(text); },
      "Degrees, counter-clockwise, such as 170,190 (default: every angle)");
  command.custom(
      "--scales", "LO,HI",
      [arguments](Text text) { arguments->options.scales = parse_range(text); },
      "A part's size over the template's (default: 1)");
  command.custom(
      "--threshold", "T",
      [arguments](Text text) { arguments->search.threshold = parse_share(text); },
      "Keep scores of at least T (default: 0.7)");
  command.option("--top", "N", arguments->search.top, "The best N (default: 0, for all)");
  command.custom(
      "--overlap", "F", [arguments](Text text) { arguments->search.overlap = parse_share(text); },
      "Drop a part that overlaps a better one by more (default: 0.25)");
  command.option("--mask", "FILE", arguments->mask, "Compare only where this picture is not zero");
  command.option("--image-mask", "FILE", arguments->image_mask,
                 "The same, for the pixels of IMAGE");
  add_min_cover_option(command, arguments->options.min_cover);
  command.option("--draw", "OUT", arguments->drawing,
                 "Write the picture with each part's outline, angle and score");
  command.option("--levels", "N", arguments->options.levels,
                 "Of the pyramid; 1 does not shrink the template (default: from the template)");
  command.option("--angle-step", "DEGREES", arguments->options.angle_step,
                 "Of the coarsest search (default: from the template)");
  add_scratch_budget_option(command, arguments->options.scratch_budget);
  set_operation(command, [arguments](Session& session) { return run(*arguments, session); });
}

}  // namespace clpix::tools

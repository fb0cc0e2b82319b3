#include "clpix/locate.hpp"

#include <map>
#include <memory>
#include <regex>

#include "channels.hpp"
#include "commands.hpp"
#include "drawing.hpp"
#include "masks.hpp"
#include "match_inputs.hpp"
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

LocateMethod parse_locate_method(const std::string& text) {
  return parse_choice<LocateMethod>(text,
                                    {{"gray", LocateMethod::gray}, {"shape", LocateMethod::shape}});
}

Polarity parse_polarity(const std::string& text) {
  return parse_choice<Polarity>(
      text, {{"same", Polarity::same}, {"either", Polarity::either}, {"any", Polarity::any}});
}

Locator locator_for(Session& session, const std::vector<TemplateFile>& templates,
                    const Picture& image, LocatorOptions options) {
  const TemplateViews given(session, templates, image);
  options.alpha = given.has_alpha();
  try {
    return {session.queue(), given.views(), options};
  } catch (const Error& error) {
    // The library knows templates by their numbers, and the user by their files.
    const std::string text = error.what();
    std::smatch name;
    if (!std::regex_search(text, name, std::regex("^the template\\b|^template (\\d+)"))) throw;
    const TemplateFile& file = templates.at(name[1].matched ? std::stoul(name[1]) : 0);
    throw Error(error.kind(), named(file.picture) + name.suffix().str());
  }
}

int run(const LocateArguments& arguments, Session& session) {
  Batch batch(session, arguments.image);
  Output* drawing = arguments.drawing.empty() ? nullptr : &batch.output(arguments.drawing);
  Companion image_mask(session, batch, arguments.image_mask, Role::input_mask);
  const auto templates = read_templates(session, arguments.templates, arguments.mask);
  std::map<Format, Locator> locators;
  const auto locator_of = [&](const Picture& image) -> const Locator& {
    if (locators.count(image.format()) == 0)
      locators.emplace(image.format(), locator_for(session, templates, image, arguments.options));
    return locators.at(image.format());
  };
  FoundAhead<std::vector<Pose>> ahead;
  const Batch::Preview preview = ahead.preview(
      [&](Picture& image) { reduce(session, image, agree_with(session, image, templates, true)); },
      [&](const Film& film, const Picture& first, const auto& take) {
        locator_of(first).locate_each(session.queue(), film, take, arguments.search);
      });

  const auto operation = [&](Picture& image) {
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
    std::vector<Pose> poses = ahead.of(image, [&] {
      const Locator& locator = locator_of(image);
      return locator.locate(session.queue(), image.counted(), arguments.search,
                            session.step("locating"));
    });
    if (drawing != nullptr) {
      draw_poses(canvas, poses);
      drawing->write(canvas);
    }
    if (poses.empty()) note_no_match(session, image);
    return locate_result(std::move(poses), templates, image.corner);
  };
  return batch.run(operation, image_mask.is_given() ? nullptr : preview);
}

}  // namespace

void define_locate(CLI::App& tool) {
  const auto arguments = std::make_shared<LocateArguments>();
  CLI::App& command =
      add_command(tool, "locate", "Find parts at any angle and scale",
                  {"clpix locate board.png chip.png --draw parts.png",
                   "clpix locate board.png chip.png via.png --angles -10,10 --scales 0.8,1.25",
                   "clpix locate belt.png gear.png --method shape --threshold 0.5"});
  add_value(command, "IMAGE", "", into(arguments->image),
            "The picture to search, or a folder of them")
      ->required();
  add_list(command, "TEMPLATE", "", into(arguments->templates),
           "What to look for; transparency is its mask")
      ->required();
  add_value(command, "--method", "M", into(arguments->options.method, parse_locate_method),
            "gray (default), or shape for parts that are half hidden, glaring or in shadow");
  add_value(command, "--polarity", "P", into(arguments->options.polarity, parse_polarity),
            "For shape: same contrast (default), either (a negative too) or any (for each edge)");
  command.add_flag("--affine", arguments->options.affine, "Let the final fit squeeze and shear");
  add_value(command, "--angles", "LO,HI", into(arguments->options.angles, parse_range),
            "Degrees, counter-clockwise, such as 170,190 (default: every angle)");
  add_value(command, "--scales", "LO,HI", into(arguments->options.scales, parse_range),
            "A part's size over the template's (default: 1)");
  add_value(command, "--threshold", "T", into(arguments->search.threshold, parse_share),
            "Keep scores of at least T (default: 0.7)");
  add_value(command, "--top", "N", into(arguments->search.top), "The best N (default: 0, for all)");
  add_value(command, "--overlap", "F", into(arguments->search.overlap, parse_share),
            "Drop a part that overlaps a better one by more (default: 0.25)");
  add_max_difference_option(command, arguments->search.max_difference);
  add_value(command, "--mask", "FILE", into(arguments->mask),
            "Compare only where this picture is not zero");
  add_value(command, "--image-mask", "FILE", into(arguments->image_mask),
            "The same, for the pixels of IMAGE");
  add_min_cover_option(command, arguments->options.min_cover);
  add_value(command, "--draw", "OUT", into(arguments->drawing),
            "Write the picture with each part's outline, angle and score");
  add_value(command, "--levels", "N", into(arguments->options.levels),
            "Of the pyramid; 1 does not shrink the template (default: from the template)");
  add_value(command, "--angle-step", "DEGREES", into(arguments->options.angle_step),
            "Of the coarsest search (default: from the template)");
  add_scratch_budget_option(command, arguments->options.scratch_budget);
  set_operation(command, [arguments](Session& session) { return run(*arguments, session); });
}

}  // namespace clpix::tools

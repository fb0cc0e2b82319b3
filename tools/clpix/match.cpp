#include <algorithm>
#include <cmath>
#include <map>
#include <memory>

#include "channels.hpp"
#include "commands.hpp"
#include "masks.hpp"
#include "match_outputs.hpp"
#include "results.hpp"

namespace clpix::tools {
namespace {

struct MatchArguments {
  std::string image;
  std::vector<std::string> templates;
  std::string mask;
  std::string image_mask;
  std::string map;
  std::string drawing;
  Method method = Method::ccoeff_normed;
  MatchOptions options;
  FindOptions find;
};

/// Also as OpenCV's users write it: "TM_SQDIFF", "cv2.TM_SQDIFF", "CV_TM_SQDIFF" or its number.
Method parse_method(const std::string& text) {
  const std::vector<std::pair<std::string, Method>> methods = {
      {"sqdiff", Method::sqdiff}, {"sqdiff_normed", Method::sqdiff_normed},
      {"ccorr", Method::ccorr},   {"ccorr_normed", Method::ccorr_normed},
      {"ccoeff", Method::ccoeff}, {"ccoeff_normed", Method::ccoeff_normed}};
  if (text.size() == 1 && text[0] >= '0' && text[0] <= '5') return methods[text[0] - '0'].second;
  const std::string plain = plain_spelling(text);
  for (const std::string_view prefix : {"tm", "cvtm", "cv2.tm", "cv.tm", "cv::tm"}) {
    if (plain.rfind(prefix, 0) != 0) continue;
    const std::size_t name = text.find_first_not_of("_- ", text.find_first_of("mM") + 1);
    if (name != std::string::npos) return parse_choice(text.substr(name), methods);
  }
  return parse_choice(text, methods);
}

Engine parse_engine(const std::string& text) {
  return parse_choice<Engine>(text, {{"auto", Engine::automatic},
                                     {"fft", Engine::fft},
                                     {"direct", Engine::direct},
                                     {"fused", Engine::fused},
                                     {"clfft", Engine::clfft}});
}

Extent parse_extent(const std::string& text) {
  return parse_choice<Extent>(
      text, {{"valid", Extent::valid}, {"same", Extent::same}, {"full", Extent::full}});
}

float parse_threshold(const std::string& text) {
  const double value = parse_number(text);
  if (std::isnan(value)) throw UsageError("'" + text + "' is not a number");
  return static_cast<float>(value);
}

/// A search would refuse flat templates, so the program goes on without them.
struct Matchers {
  Matcher all;
  std::optional<Matcher> searching;
  std::vector<std::size_t> members;  ///< Of that one.
};

Matchers prepare(const MatchArguments& arguments, Session& session,
                 const std::vector<TemplateFile>& templates, const Picture& image) {
  const TemplateViews given(session, templates, image);
  MatchOptions options = arguments.options;
  options.alpha = given.has_alpha();
  Matchers matchers{{session.queue(), given.views(), arguments.method, options}, {}, {}};
  const std::vector<std::size_t>& flat = matchers.all.flat_templates();
  std::vector<View> others;
  for (std::size_t i = 0; i < templates.size(); ++i) {
    if (std::binary_search(flat.begin(), flat.end(), i)) {
      session.note(named(templates[i].picture) +
                   " is flat, so this method scores 0 everywhere and finds nothing; "
                   "--method sqdiff finds a plain colour");
    } else {
      matchers.members.push_back(i);
      others.push_back(given.views()[i]);
    }
  }
  if (flat.empty()) {
    matchers.searching = matchers.all;
  } else if (!others.empty()) {
    matchers.searching.emplace(session.queue(), others, arguments.method, options);
  }
  return matchers;
}

int run(const MatchArguments& arguments, Session& session) {
  Batch batch(session, arguments.image);
  MatchOutputs outputs(session, batch, arguments.map, arguments.drawing, arguments.templates.size(),
                       arguments.options.extent);
  Companion image_mask(session, batch, arguments.image_mask, Role::input_mask);
  const bool may_overhang = arguments.options.min_cover < 1;
  if (arguments.map.empty() && arguments.options.extent != Extent::valid)
    session.note("--extent shapes only the --map; --min-cover lets hits overhang the picture");
  const auto templates = read_templates(session, arguments.templates, arguments.mask);
  const FindOptions& find = arguments.find;
  const int decimals = find.refine ? 3 : find.subpixel ? 2 : 0;
  std::map<Format, Matchers> by_format;

  const auto matchers_for = [&](const Picture& image) -> const Matchers& {
    if (by_format.count(image.format()) == 0)
      by_format.emplace(image.format(), prepare(arguments, session, templates, image));
    return by_format.at(image.format());
  };
  FoundAhead<std::vector<Match>> ahead;
  const Batch::Preview preview = ahead.preview(
      [&](Picture& image) {
        reduce(session, image, agree_with(session, image, templates, may_overhang));
      },
      [&](const Film& film, const Picture& first, const auto& take) {
        if (const auto& matcher = matchers_for(first).searching)
          matcher->find_each(session.queue(), film, take, find);
      });

  const auto operation = [&](Picture& image) {
    const int channels = agree_with(session, image, templates, may_overhang);
    Raster counted = counted_pixels(session, image, image_mask);
    outputs.prepare(image, templates);
    reduce(session, image, channels);
    image.valid = std::move(counted);
    const Matchers& matchers = matchers_for(image);
    std::vector<Match> matches = ahead.of(image, [&] {
      if (!matchers.searching) return std::vector<Match>{};
      return matchers.searching->find(session.queue(), image.counted(), find,
                                      session.step("matching"));
    });
    for (Match& match : matches) match.template_index = matchers.members[match.template_index];
    outputs.write_maps(image, matchers.all, arguments.method);
    outputs.write_drawing(templates, matches);
    if (matches.empty()) note_no_match(session, image);
    return match_result(std::move(matches), templates, {decimals, may_overhang, image.corner});
  };
  return batch.run(operation, image_mask.is_given() ? nullptr : preview);
}

}  // namespace

void define_match(CLI::App& tool) {
  const auto arguments = std::make_shared<MatchArguments>();
  CLI::App& command =
      add_command(tool, "match", "Find templates in a picture, with exact scores",
                  {"clpix match board.png chip.png",
                   "clpix match board.png chip.png via.png --threshold 0.8 --draw hits.png",
                   "clpix match slide.tif cell.tif --method sqdiff --top 5 --map scores.npy --json",
                   "clpix match left.png right.png --min-cover 0.1"});
  add_value(command, "IMAGE", "", into(arguments->image),
            "The picture to search, or a folder of them")
      ->required();
  add_list(command, "TEMPLATE", "", into(arguments->templates),
           "What to look for; transparency is its mask")
      ->required();
  add_value(command, "--method", "M", into(arguments->method, parse_method),
            "sqdiff, ccorr or ccoeff, or one with _normed (default: ccoeff_normed)");
  add_value(command, "--mask", "FILE", into(arguments->mask),
            "Compare only where this picture is not zero");
  add_value(command, "--image-mask", "FILE", into(arguments->image_mask),
            "The same, for the pixels of IMAGE");
  add_min_cover_option(command, arguments->options.min_cover);
  add_value(command, "--engine", "E", into(arguments->options.engine, parse_engine),
            "auto (default), fft, direct or fused, which are exact, or clfft");
  add_value(
      command, "--top", "N",
      [arguments](const std::string& text) {
        arguments->find.top = static_cast<std::size_t>(parse_integer(text, 0));
      },
      "The best N; 0 for all (default: 1, or all with --threshold)");
  add_value(command, "--threshold", "T", into(arguments->find.threshold, parse_threshold),
            "Keep scores of at least T; at most T for the sqdiff methods");
  add_value(command, "--overlap", "F", into(arguments->find.overlap, parse_share),
            "Drop a hit that overlaps a better one by more (default: 0.25)");
  add_max_difference_option(command, arguments->find.max_difference);
  command.add_flag("--per-template", arguments->find.per_template,
                   "Apply --top and --overlap to each template alone");
  command.add_flag("--subpixel", arguments->find.subpixel,
                   "Give positions in fractions of a pixel");
  command.add_flag("--refine", arguments->find.refine,
                   "The same, by iterating on the pixels: slower, and far more accurate");
  add_value(command, "--map", "OUT", into(arguments->map),
            "Write every score: numbers to .npy or .tif, else a heat map");
  add_value(command, "--extent", "E", into(arguments->options.extent, parse_extent),
            "The map's windows: valid (default), same or full");
  add_value(command, "--draw", "OUT", into(arguments->drawing),
            "Write the picture with the hits outlined and scored");
  add_scratch_budget_option(command, arguments->options.scratch_budget);
  set_operation(command, [arguments](Session& session) { return run(*arguments, session); });
}

}  // namespace clpix::tools

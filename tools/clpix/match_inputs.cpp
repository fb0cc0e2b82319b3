#include "match_inputs.hpp"

#include <algorithm>

#include "channels.hpp"
#include "common/command_line.hpp"
#include "common/printable.hpp"
#include "icons.hpp"
#include "masks.hpp"

namespace clpix::tools {
namespace {

/// Resizing and premultiplying leave the colour of an icon this uneven.
constexpr double icon_colour_tolerance = 4;

void require_fit(const Picture& pattern, const Picture& image) {
  if (pattern.width() <= image.width() && pattern.height() <= image.height()) return;
  const bool swapped = image.width() <= pattern.width() && image.height() <= pattern.height();
  throw Error(ErrorKind::invalid_argument,
              "the template " + named(pattern) + " (" + to_string(pattern.size()) +
                  ") is larger than the image " + named(image) + " (" + to_string(image.size()) +
                  ")" + (swapped ? "; name the image first" : "; --min-cover lets it overhang"));
}

void require_some_pixel(const Raster& mask, const std::string& otherwise) {
  if (selects_nothing(mask))
    throw Error(ErrorKind::invalid_argument, "the mask is empty: " + otherwise);
}

/// The picture with the fewest channels decides how many are compared.
int shared_channels(Session& session, const Picture& image,
                    const std::vector<TemplateFile>& templates) {
  const Picture* fewest = &image;
  const Picture* most = &image;
  for (const TemplateFile& file : templates) {
    if (file.picture.data_channels() < fewest->data_channels()) fewest = &file.picture;
    if (file.picture.data_channels() > most->data_channels()) most = &file.picture;
  }
  const int channels = fewest->data_channels();
  if (channels == most->data_channels()) return channels;
  session.note(channels == 1 ? named(*most) + " is in colour and " + named(*fewest) +
                                   " is gray, so they are matched in gray"
                             : "the fourth channel of " + named(*most) + " is ignored, as " +
                                   named(*fewest) + " has three");
  return channels;
}

}  // namespace

std::vector<TemplateFile> read_templates(Session& session, const std::vector<std::string>& paths,
                                         const std::string& mask) {
  std::vector<TemplateFile> templates;
  templates.reserve(paths.size());
  for (const std::string& path : paths)
    templates.push_back({session.read(path, Role::pattern), {}});
  Raster given;
  if (!mask.empty()) {
    const Picture file = session.read(mask, Role::pattern_mask);
    require_same_size(file, templates.front().picture);
    given = mask_from(session, file);
    require_some_pixel(given, in_quotes(mask) + " is zero everywhere");
  }
  for (TemplateFile& file : templates) {
    const Picture& pattern = file.picture;
    if (!given.empty() && pattern.size() != given.size()) {
      throw Error(ErrorKind::invalid_argument,
                  "--mask serves every template, but " + named(pattern) +
                      " has another size; give each its own mask as transparency");
    }
    file.is_masked_by_alpha = given.empty() && !pattern.opacity.empty();
    if (file.is_masked_by_alpha) {
      require_some_pixel(pattern.opacity, named(pattern) + " is transparent everywhere");
      session.note("the transparency of " + named(pattern) + " is used as its mask");
    }
    file.mask = both(file.is_masked_by_alpha ? opaque_pixels(pattern.opacity) : copy_of(given),
                     pattern.valid);
    require_some_pixel(file.mask,
                       "every pixel of " + named(pattern) + " that could count is nodata");
  }
  return templates;
}

int agree_with(Session& session, Picture& image, const std::vector<TemplateFile>& templates,
               bool may_overhang) {
  if (!image.opacity.empty()) session.note("the transparency of " + named(image) + " is ignored");
  for (const TemplateFile& file : templates) fit_palette(session, image, file.picture.element());
  for (const TemplateFile& file : templates) {
    if (!may_overhang) require_fit(file.picture, image);
    if (!file.picture.deep_palette || image.element() != Element::u8)
      require_same_depth(image, file.picture);
  }
  return shared_channels(session, image, templates);
}

void reduce(Session& session, Picture& picture, int channels) {
  if (channels == 1) turn_gray(session, picture);
  picture.keep_channels(channels);
}

Pattern pattern_of(Session& session, const TemplateFile& file, const Picture& image,
                   bool takes_off_mean) {
  Picture picture = copy_of(file.picture);
  fit_palette(session, picture, image.element());
  reduce(session, picture, image.channels());
  const double tolerance = picture.element() == Element::f32 ? 0 : icon_colour_tolerance;
  const auto colour = takes_off_mean && file.is_masked_by_alpha
                          ? one_colour(picture, file.mask, tolerance)
                          : std::nullopt;
  if (colour && !one_colour(picture.opacity, {}, icon_colour_tolerance)) {
    session.note(named(picture) +
                 " has one colour, so its shape is matched, with the background around it");
    Silhouette shape = silhouette_of(picture, *colour);
    return {std::move(shape.transparency), both(std::move(shape.mask), picture.valid), false,
            colour};
  }
  const bool is_flat = takes_off_mean && one_colour(picture, file.mask, 0);
  return {std::move(static_cast<Raster&>(picture)), copy_of(file.mask), is_flat, std::nullopt};
}

std::vector<MaskedHostImage> views_of(const std::vector<Pattern>& patterns,
                                      const std::vector<std::size_t>& chosen) {
  std::vector<MaskedHostImage> views;
  views.reserve(chosen.size());
  for (const std::size_t i : chosen)
    views.emplace_back(patterns[i].pixels.view(), patterns[i].mask.view());
  return views;
}

MaskedHostImage searched(const Picture& image, const Raster& distance) {
  return {distance.empty() ? image.view() : distance.view(), image.valid.view()};
}

void note_no_match(Session& session, const Picture& image) {
  if (session.wants_json()) return;
  const bool has_pages = session.reading().pages.has_value();
  session.note("no match was found in " +
               (has_pages ? "page " + std::to_string(image.page) + " of " : "") + named(image));
}

void add_scratch_budget_option(CLI::App& command, std::size_t& budget) {
  add_value(command, "--scratch-budget", "SIZE", into(budget, parse_bytes),
            "The most device memory to work in, such as 512M");
}

}  // namespace clpix::tools

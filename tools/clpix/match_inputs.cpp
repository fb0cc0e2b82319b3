#include "match_inputs.hpp"

#include <algorithm>
#include <cstring>

#include "channels.hpp"
#include "common/command_line.hpp"
#include "common/printable.hpp"
#include "masks.hpp"

namespace clpix::tools {
namespace {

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

/// The floats of a mask, with 0 where it does not select.
Raster weights_of(const Picture& file, const Raster& selected) {
  Raster weights = copy_of(static_cast<const Raster&>(file));
  for (std::size_t i = 0; i < weights.pixel_count(); ++i) {
    if (selected.data()[i] == 0)
      std::memset(weights.data() + i * weights.pixel_bytes(), 0, weights.pixel_bytes());
  }
  return weights;
}

/// With its opacity as a last channel. Nodata is clear.
Raster with_opacity(const Picture& picture) {
  const int channels = picture.channels();
  Raster pixels(picture.size(), picture.element(), channels + 1);
  const Raster opacity = both(copy_of(picture.opacity), picture.valid);
  with_type(picture.element(), [&](auto type) {
    using T = decltype(type);
    const double unit = sizeof(T) == 2 ? std::numeric_limits<T>::max() / 255.0 : 1;
    for (std::size_t i = 0; i < pixels.pixel_count(); ++i) {
      *std::copy_n(picture.data<T>() + i * channels, channels,
                   pixels.data<T>() + i * (channels + 1)) =
          static_cast<T>(opacity.data()[i] * unit);
    }
  });
  return pixels;
}

}  // namespace

std::vector<TemplateFile> read_templates(Session& session, const std::vector<std::string>& paths,
                                         const std::string& mask) {
  std::vector<TemplateFile> templates;
  templates.reserve(paths.size());
  for (const std::string& path : paths)
    templates.push_back({session.read(path, Role::pattern), {}});
  Picture mask_file;
  Raster given;
  if (!mask.empty()) {
    mask_file = session.read(mask, Role::pattern_mask);
    require_same_size(mask_file, templates.front().picture);
    given = mask_from(session, mask_file);
    require_some_pixel(given, in_quotes(mask) + " is zero everywhere");
  }
  for (TemplateFile& file : templates) {
    const Picture& pattern = file.picture;
    if (!given.empty() && pattern.size() != given.size()) {
      throw Error(ErrorKind::invalid_argument,
                  "--mask serves every template, but " + named(pattern) +
                      " has another size; give each its own mask as transparency");
    }
    file.mask = both(copy_of(given), pattern.valid);
    require_some_pixel(file.mask,
                       "every pixel of " + named(pattern) + " that could count is nodata");
    const std::uint8_t* const opacity = pattern.opacity.data();
    if (given.empty() && std::any_of(opacity, opacity + pattern.opacity.pixel_count(),
                                     [](std::uint8_t value) { return value != 0; })) {
      session.note("the transparency of " + named(pattern) + " is used as its mask");
      file.mask = {};
    }
    if (!given.empty() && is_float(mask_file.element()) && mask_file.channels() == 1)
      file.mask = weights_of(mask_file, file.mask);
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

TemplateViews::TemplateViews(Session& session, const std::vector<TemplateFile>& templates,
                             const Picture& image)
    : has_alpha_(image.channels() != 4) {
  for (const TemplateFile& file : templates) {
    Picture picture = copy_of(file.picture);
    fit_palette(session, picture, image.element());
    reduce(session, picture, image.channels());
    pixels_.push_back(picture.opacity.empty() ? std::move(picture.pixels())
                                              : with_opacity(picture));
    views_.emplace_back(pixels_.back().view(), file.mask.view());
  }
  session.step("preparing the templates");
}

void note_no_match(Session& session, const Picture& image) {
  if (session.wants_json()) return;
  const bool has_pages = session.reading().pages.has_value();
  session.note("no match was found in " +
               (has_pages ? "page " + std::to_string(image.page) + " of " : "") + named(image));
}

void add_max_difference_option(CLI::App& command, std::optional<double>& most) {
  const auto parse = [](const std::string& text) {
    const double value = parse_number(text);
    if (!(value >= 0)) throw UsageError("'" + text + "' is not 0 or more");
    return value;
  };
  add_value(command, "--max-difference", "D", into(most, parse),
            "Drop what differs more from its template (root mean square of the pixels)");
}

void add_scratch_budget_option(CLI::App& command, std::size_t& budget) {
  add_value(command, "--scratch-budget", "SIZE", into(budget, parse_bytes),
            "The most device memory to work in, such as 512M");
}

}  // namespace clpix::tools

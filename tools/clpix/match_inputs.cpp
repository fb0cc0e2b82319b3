#include "match_inputs.hpp"

#include <algorithm>

#include "channels.hpp"
#include "clpix/image.hpp"

namespace clpix::tools {
namespace {

int data_channels(const Picture& picture) {
  return picture.has_alpha && picture.channels() == 4 ? 3 : picture.channels();
}

void require_fit(const Picture& pattern, const Picture& image) {
  if (pattern.width() <= image.width() && pattern.height() <= image.height()) return;
  const bool swapped = image.width() <= pattern.width() && image.height() <= pattern.height();
  throw Error(ErrorKind::invalid_argument,
              "the template " + named(pattern) + " (" + to_string(pattern.size()) +
                  ") is larger than the image " + named(image) + " (" + to_string(image.size()) +
                  ")" + (swapped ? "; name the image first" : ""));
}

void require_some_pixel(const Raster& mask, const std::string& otherwise) {
  const auto set = [](std::uint8_t value) { return value != 0; };
  if (std::any_of(mask.data(), mask.data() + mask.pixel_count(), set)) return;
  throw Error(ErrorKind::invalid_argument, "the mask is empty: " + otherwise);
}

/// The picture with the fewest channels decides how many are compared.
int shared_channels(const MatchInputs& inputs) {
  const Picture* fewest = &inputs.image;
  const Picture* most = &inputs.image;
  for (const Picture& pattern : inputs.templates) {
    if (data_channels(pattern) < data_channels(*fewest)) fewest = &pattern;
    if (data_channels(pattern) > data_channels(*most)) most = &pattern;
  }
  const int channels = data_channels(*fewest);
  if (channels == data_channels(*most)) return channels;
  print_note(channels == 1 ? named(*most) + " is in colour and " + named(*fewest) +
                                 " is gray, so they are matched in gray"
                           : "the fourth channel of " + named(*most) + " is ignored, as " +
                                 named(*fewest) + " has three");
  return channels;
}

void reduce(Session& session, Raster& pixels, int channels) {
  if (channels == 1) turn_gray(session, pixels);
  pixels.keep_channels(channels);
}

Image uploaded(const Queue& queue, const Raster& pixels) {
  if (pixels.empty()) return {};
  Image image(queue.runtime(), pixels.size(), pixels.format());
  upload(queue, pixels.view(), image).wait();
  return image;
}

}  // namespace

MatchInputs read_match_inputs(Session& session, const std::string& image,
                              const std::vector<std::string>& templates, const std::string& mask) {
  MatchInputs inputs;
  for (const std::string& path : templates) inputs.templates.push_back(session.read(path));
  if (!mask.empty()) {
    inputs.mask = read_mask(session, mask, inputs.templates.front());
    require_some_pixel(inputs.mask, "'" + mask + "' is zero everywhere");
  }
  inputs.image = session.read(image);
  if (!inputs.image.visible.empty())
    print_note("the transparency of " + named(inputs.image) + " is ignored");

  for (const Picture& pattern : inputs.templates) {
    require_fit(pattern, inputs.image);
    require_same_depth(inputs.image, pattern);
    if (!mask.empty() && pattern.size() != inputs.mask.size()) {
      throw Error(ErrorKind::invalid_argument,
                  "--mask serves every template, but " + named(pattern) +
                      " has another size; give each its own mask as transparency");
    }
    if (mask.empty() && !pattern.visible.empty()) {
      require_some_pixel(pattern.visible, named(pattern) + " is transparent everywhere");
      print_note("the transparency of " + named(pattern) + " is used as its mask");
    }
  }
  inputs.channels = shared_channels(inputs);
  return inputs;
}

Matcher prepare_matcher(Session& session, MatchInputs& inputs, Method method,
                        const MatchOptions& options) {
  reduce(session, inputs.image, inputs.channels);
  for (Picture& pattern : inputs.templates) reduce(session, pattern, inputs.channels);

  session.step("preparing the templates");
  const Queue& queue = session.queue();
  std::vector<Image> owned;
  std::vector<Template> patterns;
  for (const Picture& pattern : inputs.templates) {
    const ImageView pixels = owned.emplace_back(uploaded(queue, pattern));
    const ImageView mask =
        owned.emplace_back(uploaded(queue, inputs.mask.empty() ? pattern.visible : inputs.mask));
    patterns.emplace_back(pixels, mask);
  }
  return {queue, patterns, method, options};
}

}  // namespace clpix::tools

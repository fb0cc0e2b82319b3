// The templates of `clpix match` and `clpix locate`, and their agreement with each image.
#pragma once

#include <string>
#include <vector>

#include "clpix/match.hpp"
#include "icons.hpp"
#include "session.hpp"

namespace clpix::tools {

struct TemplateFile {
  Picture picture;
  Raster mask;  ///< From --mask or else its transparency, without its nodata.
  bool is_masked_by_alpha = false;
};

/// Reads and checks the files, without a device. `mask` may be empty.
std::vector<TemplateFile> read_templates(Session& session, const std::vector<std::string>& paths,
                                         const std::string& mask);

/// Checks that the templates can be matched with the image, without a device, and returns how many
/// channels are compared. With `may_overhang` a template may be the larger.
int agree_with(Session& session, Picture& image, const std::vector<TemplateFile>& templates,
               bool may_overhang);

/// Leaves a picture with the channels that are compared.
void reduce(Session& session, Picture& picture, int channels);

/// A template as it is matched.
struct Pattern {
  Raster pixels, mask;
  bool is_flat = false;
  std::optional<PixelValue> silhouette_colour;  ///< It is matched with the distance from it.
};

/// For `image`, which has been reduced, and a method that does or does not take off the mean.
Pattern pattern_of(Session& session, const TemplateFile& file, const Picture& image,
                   bool takes_off_mean);

std::vector<MaskedHostImage> views_of(const std::vector<Pattern>& patterns,
                                      const std::vector<std::size_t>& chosen);

/// The image's valid pixels, or those of `distance` if that is not empty.
MaskedHostImage searched(const Picture& image, const Raster& distance);

/// Unless the output is JSON.
void note_no_match(Session& session, const Picture& image);

void add_scratch_budget_option(CLI::App& command, std::size_t& budget);

}  // namespace clpix::tools

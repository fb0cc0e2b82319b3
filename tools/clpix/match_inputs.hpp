// The templates of `clpix match` and `clpix locate`, and their agreement with each image.
#pragma once

#include <string>
#include <vector>

#include "clpix/match.hpp"
#include "session.hpp"

namespace clpix::tools {

struct TemplateFile {
  Picture picture;
  Raster mask;  ///< From --mask, without the picture's nodata. Floats may be weights.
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

/// The templates as the library takes them, for an image that has been reduced.
class TemplateViews {
 public:
  TemplateViews(Session& session, const std::vector<TemplateFile>& templates, const Picture& image);

  const std::vector<View>& views() const { return views_; }
  /// As in MatchOptions.
  bool has_alpha() const { return has_alpha_; }

 private:
  std::vector<Raster> pixels_;
  std::vector<View> views_;
  bool has_alpha_;
};

/// Unless the output is JSON.
void note_no_match(Session& session, const Picture& image);

void add_max_difference_option(CLI::App& command, std::optional<double>& most);
void add_scratch_budget_option(CLI::App& command, std::size_t& budget);

}  // namespace clpix::tools

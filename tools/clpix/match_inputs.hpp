// The templates of `clpix match`, and their agreement with each image.
#pragma once

#include <string>
#include <vector>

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

}  // namespace clpix::tools

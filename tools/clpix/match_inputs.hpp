// The pictures of `clpix match`, brought to one format.
#pragma once

#include <string>
#include <vector>

#include "clpix/match.hpp"
#include "session.hpp"

namespace clpix::tools {

struct MatchInputs {
  Picture image;
  std::vector<Picture> templates;
  Raster mask;       ///< For every template. If it is empty, each one's transparency serves.
  int channels = 1;  ///< How many are compared.
};

/// Reads and checks the files, without a device. `mask` may be empty.
MatchInputs read_match_inputs(Session& session, const std::string& image,
                              const std::vector<std::string>& templates, const std::string& mask);

/// Leaves the image and the templates with the channels that are compared, and uploads the latter.
Matcher prepare_matcher(Session& session, MatchInputs& inputs, Method method,
                        const MatchOptions& options);

}  // namespace clpix::tools

// The files that `clpix match` writes: --map and --draw.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "match_inputs.hpp"

namespace clpix::tools {

class MatchOutputs {
 public:
  /// Either path may be empty. With several templates, "map.npy" stands for "map-0.npy" and so on.
  MatchOutputs(const std::string& map, const std::string& drawing, std::size_t templates);

  /// Refuses a format that cannot hold its result, and keeps the image's colours for the drawing.
  void prepare(const MatchInputs& inputs);

  void write_maps(Session& session, const MatchInputs& inputs, const Matcher& matcher,
                  Method method);
  void write_drawing(Session& session, const MatchInputs& inputs,
                     const std::vector<Match>& matches);

  /// Makes the files appear, and returns their paths.
  std::vector<std::string> commit();

 private:
  std::deque<PictureFile> maps_;
  std::optional<PictureFile> drawing_;
  Raster canvas_;
};

}  // namespace clpix::tools

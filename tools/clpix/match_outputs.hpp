// The files that `clpix match` writes: --map and --draw.
#pragma once

#include <string>
#include <vector>

#include "batch.hpp"
#include "match_inputs.hpp"

namespace clpix::tools {

class MatchOutputs {
 public:
  /// Either path may be empty. With several templates, "map.npy" stands for "map-0.npy" and so on.
  MatchOutputs(Session& session, Batch& batch, const std::string& map, const std::string& drawing,
               std::size_t templates, Extent extent);

  /// Refuses a format that cannot hold its result, and keeps the image's colours for the drawing.
  void prepare(const Picture& image, const std::vector<TemplateFile>& templates);

  void write_maps(const Picture& image, const Matcher& matcher, Method method);
  void write_drawing(const std::vector<TemplateFile>& templates, const std::vector<Match>& matches);

 private:
  Session& session_;
  Extent extent_;
  std::vector<Output*> maps_;
  Output* drawing_ = nullptr;
  std::vector<Size> map_sizes_;
  Raster canvas_;
};

}  // namespace clpix::tools

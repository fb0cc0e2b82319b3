// The templates of `clpix match` on the device, prepared once for all images of one format.
#pragma once

#include <optional>
#include <vector>

#include "clpix/match.hpp"
#include "icons.hpp"
#include "match_inputs.hpp"

namespace clpix::tools {

class Searcher {
 public:
  /// For images with the format of `image`, which has been reduced to the compared channels.
  Searcher(Session& session, const std::vector<TemplateFile>& templates, const Picture& image,
           Method method, const MatchOptions& options);

  /// Only the image's `valid` pixels count.
  std::vector<Match> find(const Picture& image, const FindOptions& options) const;
  /// One for each template.
  std::vector<Raster> maps(const Picture& image) const;

 private:
  /// Templates that one Matcher serves.
  struct Group {
    bool is_flat = false;  ///< They score 0 everywhere, so they have maps but no hits.
    std::optional<PixelValue> silhouette_colour;  ///< They are matched with the distance from it.
    std::vector<std::size_t> members;
    std::optional<Matcher> matcher;
  };

  std::vector<Match> find_in(const Group& group, const Picture& image,
                             const FindOptions& options) const;
  std::vector<Match> without_overlaps(const std::vector<Match>& ranked, double overlap) const;

  Session& session_;
  Extent extent_;
  std::vector<Size> sizes_;
  std::vector<Group> groups_;
};

}  // namespace clpix::tools

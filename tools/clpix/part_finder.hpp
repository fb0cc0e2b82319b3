// The templates of `clpix locate` on the device, prepared once for all images of one format.
#pragma once

#include "clpix/locate.hpp"
#include "match_inputs.hpp"

namespace clpix::tools {

class PartFinder {
 public:
  /// For images with the format of `image`, which has been reduced to the compared channels.
  PartFinder(Session& session, const std::vector<TemplateFile>& templates, const Picture& image,
             const LocatorOptions& options);

  /// Only the image's `valid` pixels count.
  std::vector<Pose> find(const Picture& image, const LocateOptions& options) const;

 private:
  /// Templates that one Locator serves.
  struct Group {
    std::optional<PixelValue> silhouette_colour;
    std::vector<std::size_t> members;
    Locator locator;
  };

  Session& session_;
  std::vector<Group> groups_;
};

}  // namespace clpix::tools

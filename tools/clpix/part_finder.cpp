#include "part_finder.hpp"

#include <algorithm>
#include <map>

#include "channels.hpp"

namespace clpix::tools {

PartFinder::PartFinder(Session& session, const std::vector<TemplateFile>& templates,
                       const Picture& image, const LocatorOptions& options)
    : session_(session) {
  std::vector<Pattern> patterns;
  std::map<std::optional<PixelValue>, std::vector<std::size_t>> by_colour;
  for (const TemplateFile& file : templates) {
    const Pattern& pattern = patterns.emplace_back(pattern_of(session, file, image, true));
    if (pattern.is_flat) {
      throw Error(ErrorKind::invalid_argument,
                  "the template " + named(file.picture) + " is flat, so nothing can match it");
    }
    by_colour[pattern.silhouette_colour].push_back(patterns.size() - 1);
  }
  session.step("preparing the templates");
  for (const auto& [colour, members] : by_colour) {
    groups_.push_back({colour, members, {session.queue(), views_of(patterns, members), options}});
  }
}

std::vector<Pose> PartFinder::find(const Picture& image, const LocateOptions& options) const {
  // The poses of several groups compete only once they are together.
  const LocateOptions asked =
      groups_.size() == 1 ? options : LocateOptions{options.threshold, 0, 1};
  std::vector<Pose> poses;
  for (const Group& group : groups_) {
    const Raster distance =
        group.silhouette_colour ? distance_from(image, *group.silhouette_colour) : Raster();
    for (Pose& pose : group.locator.locate(session_.queue(), searched(image, distance), asked,
                                           session_.step("locating"))) {
      pose.template_index = group.members[pose.template_index];
      poses.push_back(std::move(pose));
    }
  }
  return groups_.size() == 1 ? poses : best_poses(std::move(poses), options);
}

}  // namespace clpix::tools

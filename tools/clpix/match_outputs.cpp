#include "match_outputs.hpp"

#include <filesystem>

#include "channels.hpp"
#include "drawing.hpp"

namespace clpix::tools {
namespace {

namespace fs = std::filesystem;

std::string numbered(const std::string& path, std::size_t number) {
  const std::string extension = fs::u8path(path).extension().u8string();
  return path.substr(0, path.size() - extension.size()) + "-" + std::to_string(number) + extension;
}

fs::path resolved(const std::string& path) {
  return fs::weakly_canonical(fs::absolute(fs::u8path(path)));
}

Format map_format(const PictureFile& file) {
  return file.holds(Element::f32) ? Format::gray32f : Format::rgb8;
}

}  // namespace

MatchOutputs::MatchOutputs(const std::string& map, const std::string& drawing,
                           std::size_t templates) {
  if (!drawing.empty()) drawing_.emplace(drawing);
  for (std::size_t i = 0; i < templates && !map.empty(); ++i) {
    const std::string path = templates == 1 ? map : numbered(map, i);
    maps_.emplace_back(path);
    if (drawing_ && resolved(path) == resolved(drawing))
      throw UsageError("--map and --draw name the same file");
  }
}

void MatchOutputs::prepare(const MatchInputs& inputs) {
  const Picture& image = inputs.image;
  for (std::size_t i = 0; i < maps_.size(); ++i) {
    maps_[i].require(map_size(image.size(), inputs.templates[i].size()), map_format(maps_[i]));
  }
  if (maps_.size() > 1) {
    print_note("each template gets a map: '" + maps_.front().path() + "' to '" +
               maps_.back().path() + "'");
  }
  if (!drawing_) return;
  drawing_->require(image.size(), Format::rgb8);
  canvas_ = displayable(image);
  if (image.element() != Element::u8) {
    print_note("the drawing shows " + named(image) +
               " in 8 bits, stretched from its darkest to its brightest value");
  }
}

void MatchOutputs::write_maps(Session& session, const MatchInputs& inputs, const Matcher& matcher,
                              Method method) {
  if (maps_.empty()) return;
  std::vector<Raster> scores;
  std::vector<HostView> views;
  for (const Picture& pattern : inputs.templates) {
    scores.emplace_back(map_size(inputs.image.size(), pattern.size()), Format::gray32f);
    views.push_back(scores.back().view());
  }
  matcher.match(session.queue(), inputs.image.view(), views, session.step("scoring"));
  for (std::size_t i = 0; i < maps_.size(); ++i) {
    if (map_format(maps_[i]) == Format::rgb8)
      scores[i] = heat_map(scores[i], lower_is_better(method));
    session.write(maps_[i], scores[i]);
  }
}

void MatchOutputs::write_drawing(Session& session, const MatchInputs& inputs,
                                 const std::vector<Match>& matches) {
  if (!drawing_) return;
  std::vector<Outline> outlines;
  for (const Match& match : matches) {
    const Size size = inputs.templates[match.template_index].size();
    outlines.push_back(
        {{match.x, match.y, size.width, size.height}, match.score, match.template_index});
  }
  draw_outlines(canvas_, outlines);
  session.write(*drawing_, canvas_);
}

std::vector<std::string> MatchOutputs::commit() {
  std::vector<std::string> paths;
  const auto commit_one = [&paths](PictureFile& file) {
    file.commit();
    paths.push_back(file.path());
  };
  for (PictureFile& file : maps_) commit_one(file);
  if (drawing_) commit_one(*drawing_);
  return paths;
}

}  // namespace clpix::tools

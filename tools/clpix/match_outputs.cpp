#include "match_outputs.hpp"

#include "channels.hpp"
#include "drawing.hpp"

namespace clpix::tools {
namespace {

Format map_format(const Output& file) {
  return file.holds(Element::f32) ? Format::gray32f : Format::rgb8;
}

}  // namespace

MatchOutputs::MatchOutputs(Session& session, Batch& batch, const std::string& map,
                           const std::string& drawing, std::size_t templates, Extent extent)
    : session_(session), extent_(extent) {
  for (std::size_t i = 0; i < templates && !map.empty(); ++i) {
    OutputKind kind;
    if (templates > 1) kind.suffix = "-" + std::to_string(i);
    maps_.push_back(&batch.output(map, kind));
  }
  if (maps_.size() > 1) {
    session.note("each template gets a map, whose name ends in -0 to -" +
                 std::to_string(templates - 1));
  }
  if (!drawing.empty()) drawing_ = &batch.output(drawing);
}

void MatchOutputs::prepare(const Picture& image, const std::vector<TemplateFile>& templates) {
  map_sizes_.clear();
  for (std::size_t i = 0; i < maps_.size(); ++i) {
    const Size size =
        map_sizes_.emplace_back(map_size(image.size(), templates[i].picture.size(), extent_));
    if (size.width < 1 || size.height < 1) {
      throw Error(ErrorKind::invalid_argument, named(templates[i].picture) + " is larger than " +
                                                   named(image) +
                                                   ", so its map needs --extent same or full");
    }
    maps_[i]->require(size, map_format(*maps_[i]));
  }
  if (drawing_ == nullptr) return;
  drawing_->require(image.size(), Format::rgb8);
  canvas_ = displayable(image, image.valid);
  if (image.element() != Element::u8) {
    session_.note("the drawing shows " + named(image) +
                  " in 8 bits, stretched from its darkest to its brightest value");
  }
}

void MatchOutputs::write_maps(const Picture& image, const Matcher& matcher, Method method) {
  if (maps_.empty()) return;
  std::vector<Raster> scores;
  std::vector<HostView> views;
  for (const Size size : map_sizes_)
    views.push_back(scores.emplace_back(size, Format::gray32f).view());
  matcher.match(session_.queue(), image.counted(), views, session_.step("scoring"));
  for (std::size_t i = 0; i < maps_.size(); ++i) {
    if (map_format(*maps_[i]) == Format::rgb8)
      scores[i] = heat_map(scores[i], lower_is_better(method));
    maps_[i]->write(scores[i]);
  }
}

void MatchOutputs::write_drawing(const std::vector<TemplateFile>& templates,
                                 const std::vector<Match>& matches) {
  if (drawing_ == nullptr) return;
  std::vector<Outline> outlines;
  for (const Match& match : matches) {
    const Size size = templates[match.template_index].picture.size();
    outlines.push_back(
        {{match.x, match.y, size.width, size.height}, match.score, match.template_index});
  }
  draw_outlines(canvas_, outlines);
  drawing_->write(canvas_);
}

}  // namespace clpix::tools

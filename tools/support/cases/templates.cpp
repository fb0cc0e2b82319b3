#include "cases/templates.hpp"

#include <algorithm>

#include "reference/match.hpp"
#include "reference/noise.hpp"

namespace clpix::cases {
namespace {

Pattern pattern_of(Fixture& fixture, const ConstHostView& source, const Crop& crop) {
  const ConstHostView pixels = source.region(crop.part);
  const Pixels mask = crop.masked ? reference::random_mask(pixels.size(), 3) : Pixels{};
  return {pixels,
          mask,
          {crop.part.x, crop.part.y},
          {fixture.device_copy(pixels), fixture.device_copy(mask)}};
}

}  // namespace

std::vector<Pattern> patterns_of(Fixture& fixture, const std::vector<Crop>& crops) {
  std::vector<Pattern> patterns;
  patterns.reserve(crops.size());
  for (const Crop& crop : crops) patterns.push_back(pattern_of(fixture, fixture.picture(), crop));
  return patterns;
}

std::vector<Pattern> patterns_of(Fixture& fixture) {
  const Case& job = fixture.job();
  const bool given = job.pattern_picture.data() != nullptr;
  reference::Random random{2};
  std::vector<Pattern> patterns(job.pattern_count);
  for (Pattern& pattern : patterns) {
    const Point at = given ? Point{} : random.point_in(map_size(job.size, job.pattern));
    pattern = pattern_of(fixture, given ? job.pattern_picture : fixture.picture(),
                         {{at.x, at.y, job.pattern.width, job.pattern.height}, job.is_masked});
  }
  return patterns;
}

Matcher matcher_of(const Fixture& fixture, const std::vector<Pattern>& patterns, Method method,
                   const MatchOptions& options, Memory from) {
  std::vector<Template> templates;
  templates.reserve(patterns.size());
  for (const Pattern& pattern : patterns)
    templates.push_back(from == Memory::device ? pattern.device
                                               : View{pattern.pixels, pattern.mask});
  return {fixture.queue(), templates, method, without_transparency(options), fixture.copied()};
}

std::vector<Operand> maps_of(Fixture& fixture, const std::vector<Pattern>& patterns) {
  std::vector<Operand> maps;
  maps.reserve(patterns.size());
  for (const Pattern& pattern : patterns) {
    maps.push_back(
        fixture.output(map_size(fixture.job().size, pattern.pixels.size()), Format::gray32f));
  }
  return maps;
}

std::vector<ImageView> device_views(const std::vector<Operand>& operands) {
  std::vector<ImageView> views;
  views.reserve(operands.size());
  for (const Operand& operand : operands) views.push_back(operand.device);
  return views;
}

std::string text_of(const std::vector<Match>& hits) {
  std::string text;
  for (const Match& hit : hits) {
    text += std::to_string(hit.template_index) + reference::describe(Point{hit.x, hit.y}) +
            reference::describe(hit.score) + ' ';
  }
  return text;
}

Verdict check_small_map(const Fixture& fixture, const Pattern& pattern, Method method,
                        const Pixels& map) {
  constexpr std::size_t most_products = 600'000;
  const std::size_t cost =
      reference::area(pattern.pixels.size()) * channels_of(pattern.pixels.format());
  const std::size_t count = std::max<std::size_t>(most_products / cost, 12);
  return reference::BruteForce{fixture.picture(), pattern.pixels, method, pattern.mask}.check(
      map, reference::sample_positions(map.size(), count));
}

}  // namespace clpix::cases

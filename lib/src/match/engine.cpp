#include "match/engine.hpp"

#include <climits>

namespace clpix::detail {

std::vector<Part> list_parts(const Source& image, const Pattern& pattern, const Sum& sum,
                             Size piece) {
  const bool by_pixels = sum.weight == Weight::pixels;
  std::vector<Part> parts;
  for (int y = 0; y < pattern.shape.size.height; y += piece.height) {
    for (int x = 0; x < pattern.shape.size.width; x += piece.width) {
      for (int channel = sum.channel; channel < sum.channel + sum.channels; ++channel) {
        parts.push_back({{x, y},
                         channel,
                         parts.empty(),
                         false,
                         image.part({x, y, INT_MAX, INT_MAX}),
                         pattern.source.part({x, y, piece.width, piece.height}),
                         by_pixels ? channel : 0,
                         by_pixels ? Term::value : Term::one});
      }
    }
  }
  parts.back().last = true;
  return parts;
}

}  // namespace clpix::detail

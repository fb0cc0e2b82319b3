#include "match/engines/engine.hpp"

namespace clpix::detail {

std::vector<PieceChannel> list_piece_channels(const SampleEncoding& samples, const Sum& sum,
                                              Size pattern, Size piece) {
  std::vector<PieceChannel> parts;
  for (int y = 0; y < pattern.height; y += piece.height) {
    for (int x = 0; x < pattern.width; x += piece.width) {
      for (int channel = sum.channel; channel < sum.channel + sum.channels; ++channel) {
        parts.push_back({{x, y, piece.width, piece.height},
                         image_channel(samples, sum, channel),
                         template_channel(sum, channel),
                         parts.empty(),
                         false});
      }
    }
  }
  parts.back().last = true;
  return parts;
}

}  // namespace clpix::detail

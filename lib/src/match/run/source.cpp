#include "match/run/source.hpp"

#include <algorithm>

#include "runtime/checks.hpp"

namespace clpix::detail {
namespace {

/// The pixels that each block's windows reach.
std::vector<Rect> parts_for(const Problem& problem, const Frame& frame, std::vector<Rect> blocks) {
  const Size image = problem.image;
  for (Rect& block : blocks) {
    const Size reach = frame.reach_of(block);
    const Point corner{frame.origin.x + block.x, frame.origin.y + block.y};
    const Point first{std::max(corner.x, 0), std::max(corner.y, 0)};
    block = problem.own_windows != Size{}
                ? Rect{0, 0, image.width, image.height}
                : Rect{first.x, first.y, std::min(corner.x + reach.width, image.width) - first.x,
                       std::min(corner.y + reach.height, image.height) - first.y};
  }
  return blocks;
}

}  // namespace

SceneReader::SceneReader(Chain& chain, const Scene& scene, std::vector<Rect> parts,
                         bool reads_ahead)
    : scene_(scene),
      parts_(std::move(parts)),
      from_host_(chain,
                 is_given(scene.host_pixels)
                     ? std::vector<Surface>{scene.host_pixels, scene.host_mask}
                     : std::vector<Surface>{},
                 is_given(scene.host_pixels) ? parts_ : std::vector<Rect>{}, reads_ahead) {}

TermImage SceneReader::read(std::size_t index) {
  if (!is_given(scene_.host_pixels)) return scene_.image.part(parts_[index]);
  const std::vector<ImageView> views = from_host_.read(index);
  TermImage image = scene_.image;
  image.pixels = views[0];
  image.mask = views[1];
  return image;
}

Source::Source(Chain& chain, const Problem& problem, const Scene& scene, const Pass& pass,
               const IoBuffers& io)
    : frame_(pass.frame),
      windows_(list_blocks(frame_.map, pass.engine_plan->blocking.block, problem.searches())),
      reader_(chain, scene, parts_for(problem, frame_, windows_), io.prefetches) {}

Block Source::block(std::size_t index) {
  const Rect windows = windows_[index], part = reader_.part(index);
  return {windows,
          reader_.read(index),
          {frame_.origin.x + windows.x - part.x, frame_.origin.y + windows.y - part.y},
          frame_.reach_of(windows)};
}

}  // namespace clpix::detail

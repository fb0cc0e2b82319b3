#include "match/run/source.hpp"

#include <algorithm>

#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix::detail {

Source::Source(Chain& chain, const Problem& problem, const Scene& scene, const Pass& pass,
               const IoBuffers& io)
    : chain_(chain),
      problem_(problem),
      scene_(scene),
      frame_(pass.frame),
      windows_(list_blocks(frame_.map, pass.engine_plan->blocking.block, problem.searches())),
      prefetches_(io.prefetches),
      pixels_{scene.host_pixels, io.input},
      mask_{scene.host_mask, io.mask} {
  if (!prefetches_) return;
  for (Stream* stream : {&pixels_, &mask_}) {
    if (stream->bytes != 0)
      stream->buffers = {chain.scratch(stream->bytes), chain.scratch(stream->bytes)};
  }
  chain.wait_for_queue();  // Another queue will write them.
}

Rect Source::part_for(std::size_t index) const {
  const Size image = problem_.image;
  if (problem_.own_windows != Size{}) return {0, 0, image.width, image.height};
  const Rect windows = windows_[index];
  const Size reach = frame_.reach_of(windows);
  const Point corner{frame_.origin.x + windows.x, frame_.origin.y + windows.y};
  const Point first{std::max(corner.x, 0), std::max(corner.y, 0)};
  return {first.x, first.y, std::min(corner.x + reach.width, image.width) - first.x,
          std::min(corner.y + reach.height, image.height) - first.y};
}

Block Source::block(std::size_t index) {
  const Rect windows = windows_[index], part = part_for(index);
  Block block{windows,
              problem_.streams ? scene_.image : scene_.image.part(part),
              {frame_.origin.x + windows.x - part.x, frame_.origin.y + windows.y - part.y},
              frame_.reach_of(windows)};
  if (problem_.streams) block.image.pixels = stream_in(pixels_, index);
  if (problem_.streams_mask) block.image.mask = stream_in(mask_, index);
  return block;
}

ImageView Source::stream_in(Stream& stream, std::size_t index) {
  const auto on_host = [&](std::size_t i) { return stream.host.region(part_for(i)); };
  if (!prefetches_) {
    cl_mem& buffer = stream.buffers[0];
    return show_to_device(chain_, on_host(index), [&] {
      return buffer != nullptr ? buffer : buffer = chain_.scratch(stream.bytes);
    });
  }
  const auto on_device = [&](std::size_t i) {
    return ImageView{stream.buffers.at(i % 2), on_host(i).size(), stream.host.format()};
  };
  const auto transfer = [&](std::size_t i) {
    return staged_upload(chain_.runtime(), on_host(i), on_device(i));
  };
  stream.arrival.valid() ? stream.arrival.get() : transfer(index)();
  if (index + 1 < count()) {
    // The task lets go of its pinned memory before it ends, so that the next one finds it free.
    stream.arrival = std::async(std::launch::async, [work = transfer(index + 1)]() mutable {
      std::exchange(work, nullptr)();
    });
  }
  return on_device(index);
}

}  // namespace clpix::detail

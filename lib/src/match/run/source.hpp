// Where blocks come from: an image on the device, or one on the host that is streamed through.
#pragma once

#include <array>
#include <future>

#include "match/engines/engine.hpp"
#include "match/plan/plan.hpp"

namespace clpix::detail {

/// The image of a match.
struct Scene {
  /// If the image is on the host, this has no views and only says how to read them.
  TermImage image;
  ConstHostView host_pixels = {};
  ConstHostView host_mask = {};
  /// For windows whose floats are all far below the image's largest.
  std::vector<FloatUnit> finer_units = {};
};

/// The blocks of one pass, which must be taken in order.
class Source {
 public:
  Source(Chain& chain, const Problem& problem, const Scene& scene, const Pass& pass,
         const IoBuffers& io);

  std::size_t count() const { return windows_.size(); }
  /// For a host image, the chain must have been waited for since the block before.
  Block block(std::size_t index);

 private:
  /// The way of the host's pixels, or of its mask, to the device.
  struct Stream {
    ConstHostView host;
    std::size_t bytes = 0;
    std::array<cl_mem, 2> buffers{};
    std::future<void> arrival = {};  ///< Of the next block, if its upload has begun.
  };

  /// The pixels that a block's windows reach.
  Rect part_for(std::size_t index) const;
  ImageView stream_in(Stream& stream, std::size_t index);

  Chain& chain_;
  const Problem& problem_;
  const Scene& scene_;
  const Frame& frame_;
  std::vector<Rect> windows_;
  bool prefetches_;
  Stream pixels_, mask_;
};

}  // namespace clpix::detail

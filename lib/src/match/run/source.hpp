// Where blocks come from: an image on the device, or one on the host that is streamed through.
#pragma once

#include "input/reader.hpp"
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
  /// For the image's unit and then each finer one, if that is known: every window that needs the
  /// unit meets one of these rectangles of pixels.
  std::vector<std::vector<Rect>> unit_places = {};
};

/// Parts of a scene as kernels read them, on the terms of a Reader.
class SceneReader {
 public:
  SceneReader(Chain& chain, const Scene& scene, std::vector<Rect> parts, bool reads_ahead = false);

  Rect part(std::size_t index) const { return parts_[index]; }
  TermImage read(std::size_t index);

 private:
  const Scene& scene_;
  std::vector<Rect> parts_;
  Reader from_host_;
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
  const Frame& frame_;
  std::vector<Rect> windows_;
  SceneReader reader_;
};

}  // namespace clpix::detail

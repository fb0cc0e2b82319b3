// Taking many small parts of a host image through the device, a band of neighbours at a time.
#pragma once

#include "match/run/source.hpp"

namespace clpix::detail {

struct WindowBand {
  Rect part;  ///< Holds those of all its members.
  std::vector<std::size_t> members;
};

/// `rect` and a margin around it, as far as they lie in the image. It is never empty.
Rect widened(Rect rect, int margin, Size image);

Rect bounds_of(Rect a, Rect b);

/// Groups the parts from the top down. A band has at least one, and otherwise keeps to both limits.
std::vector<WindowBand> list_bands(const std::vector<Rect>& parts, std::size_t most_pixels,
                                   std::size_t most_members);

/// A part of the scene for kernels to read until the chain's next wait.
TermImage part_on_device(Chain& chain, const Scene& scene, Rect part);

}  // namespace clpix::detail

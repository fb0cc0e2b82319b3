// The host's side of cl/input/float_planes.cl.
#pragma once

#include <optional>

#include "runtime/chain.hpp"
#include "shared/float_planes.h"

namespace clpix::detail {

/// Some planes in a buffer.
struct PlaneStack {
  /// The margin is at least what the sampler needs.
  PlaneStack(Size size, std::size_t count, int margin = 0);

  /// Kernels index the floats with an int.
  bool fits_kernels() const { return floats < INT32_MAX / 2; }
  std::size_t bytes() const { return floats * sizeof(float); }

  FloatPlanes layout{};
  std::size_t count;
  std::size_t floats;
  cl_mem buffer = nullptr;
};

/// Fills the planes from the corner of `pixels`. With `frame_rows`, each is the gray of a frame;
/// without, a channel.
void import_planes(Chain& chain, const ImageView& pixels, const ImageView& mask,
                   std::optional<double> nodata, int frame_rows, const PlaneStack& planes);

}  // namespace clpix::detail

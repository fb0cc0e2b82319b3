// The smallest and largest pixel of a one-channel image.
#pragma once

#include "clpix/runtime.hpp"
#include "clpix/view.hpp"

namespace clpix {

struct MinMax {
  bool found = false;  ///< False if the mask and NaNs left no pixel. The rest is then 0.
  double min = 0;
  double max = 0;
  Point min_at;
  Point max_at;
};

/// MinMax as it lies in a device buffer. A float holds every u8, u16 and s16 exactly.
struct DeviceMinMax {
  cl_int found;
  cl_float min, max;
  cl_int min_x, min_y, max_x, max_y;
  cl_int reserved;
};

/// Ties go to the first pixel in row order, NaN is skipped, and -0 ties with 0. Blocks.
CLPIX_API MinMax minmax(const Queue& queue, const View& image, const WaitList& wait = {});

/// The same with the mask apart. As a template, it leaves an argument `{}` to the one above.
template <class = void>
MinMax minmax(const Queue& queue, const Surface& image, const Surface& mask,
              const WaitList& wait = {}) {
  return minmax(queue, View{image, mask}, wait);
}

/// For an image on the device: writes a DeviceMinMax at byte `offset` (a multiple of 4) of
/// `result`. Does not block.
CLPIX_API Event minmax_into(const Queue& queue, const Surface& image, const Surface& mask,
                            cl_mem result, std::size_t offset = 0, const WaitList& wait = {});

}  // namespace clpix

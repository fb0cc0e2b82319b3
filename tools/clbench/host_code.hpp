// What a careful programmer would write without a device: loops that the compiler vectorises,
// spread over threads. It is the yardstick for whether a device is worth using.
#pragma once

#include <functional>

#include "clpix/minmax.hpp"

namespace clpix::bench {

int host_cores();

/// Calls `work` for each row, with a band of rows on each thread.
void for_each_row(int rows, int threads, const std::function<void(int y)>& work);

/// From bgr8.
void host_gray(const ConstHostView& source, const HostView& gray, int threads);
/// These two take gray16.
void host_add(const HostView& image, int scalar, int threads);
MinMax host_minmax(const ConstHostView& image, int threads);
/// The square pattern, on gray8.
void host_lbp(const ConstHostView& image, const HostView& codes, int threads);
/// ccoeff_normed by direct sums, on gray8, for templates of up to 32768 pixels.
void host_match(const ConstHostView& image, const ConstHostView& pattern, const HostView& map,
                int threads);

}  // namespace clpix::bench

// LocateOptions::max_difference. As for `find`, the host measures it on the caller's own pixels.
#pragma once

#include "clpix/locate.hpp"

namespace clpix::detail {

/// The root-mean-square difference between a template's selected pixels and the image where the
/// matrix takes them. Both are on the host. NaN if no pixel counts.
double posed_difference(const View& pattern, const View& image, const Matrix& matrix,
                        std::optional<double> nodata);

}  // namespace clpix::detail

// Grayscale, add and minmax, one sample at a time.
#pragma once

#include <string>

#include "clpix/add.hpp"
#include "clpix/minmax.hpp"
#include "reference/pixels.hpp"

namespace clpix::reference {

Pixels grayscale(const ConstHostView& source);

Pixels add(const ConstHostView& a, const ConstHostView& b);
Pixels add(const ConstHostView& a, const Scalar& b);

MinMax minmax(const ConstHostView& image, const ConstHostView& mask = {});

/// Every field, so that equal results have equal texts. -0 reads as 0.
std::string describe(const MinMax& result);

}  // namespace clpix::reference

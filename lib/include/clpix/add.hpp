// Saturating addition.
#pragma once

#include <array>

#include "clpix/runtime.hpp"
#include "clpix/view.hpp"

namespace clpix {

/// One value for all channels, or one for each in memory order.
class Scalar {
 public:
  Scalar(double all) : values_{all, all, all, all}, count_(1) {}
  Scalar(double a, double b, double c) : values_{a, b, c, 0}, count_(3) {}
  Scalar(double a, double b, double c, double d) : values_{a, b, c, d}, count_(4) {}

  int count() const { return count_; }
  double operator[](int channel) const { return values_.at(static_cast<std::size_t>(channel)); }

 private:
  std::array<double, 4> values_;
  int count_;
};

/// All have one size and format, and lie on one side; on the host the call blocks. Integer sums
/// saturate. `sum` may be the very same view as an input, but must not overlap one otherwise.
///
/// With a wide input, the sum is f32. If integers have a sum that it cannot hold, the call refuses
/// and writes nothing; it overlooks that where a mask says that a pixel does not count.
CLPIX_API Event add(const Queue& queue, const View& a, const View& b, const Target& sum,
                    const WaitList& wait = {});

/// On u8, u16 and s16 the scalar is first rounded half to even, and NaN is an error. On f32 it is
/// first rounded to that.
CLPIX_API Event add(const Queue& queue, const View& a, const Scalar& b, const Target& sum,
                    const WaitList& wait = {});

}  // namespace clpix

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

/// All views have one size and format; integer sums saturate. `sum` may be the very same view as
/// an input, but must not overlap one otherwise. Does not block.
CLPIX_API Event add(const Queue& queue, const ImageView& a, const ImageView& b,
                    const ImageView& sum, const WaitList& wait = {});

/// On integers the scalar is first rounded half to even, and NaN is an error.
/// On floats it is first rounded to f32.
CLPIX_API Event add(const Queue& queue, const ImageView& a, const Scalar& b, const ImageView& sum,
                    const WaitList& wait = {});

/// The same from host to host, with transfers and work overlapped. These block.
CLPIX_API void add(const Queue& queue, const ConstHostView& a, const ConstHostView& b,
                   const HostView& sum, const WaitList& wait = {});
CLPIX_API void add(const Queue& queue, const ConstHostView& a, const Scalar& b, const HostView& sum,
                   const WaitList& wait = {});

}  // namespace clpix

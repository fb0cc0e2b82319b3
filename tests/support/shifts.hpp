// What the tests of displacement fields share.
#pragma once

#include <cstring>

#include "reference/shifts.hpp"
#include "support/matching.hpp"

namespace clpix::test {

using Shifts = std::vector<Shift>;

inline testing::AssertionResult same(const Shifts& actual, const Shifts& expected,
                                     double tolerance = 0) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " shifts";
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const std::string fault = reference::difference(actual[i], expected[i], tolerance);
    if (!fault.empty()) return testing::AssertionFailure() << "window " << i << ": " << fault;
  }
  return testing::AssertionSuccess();
}

/// From the device, into the device and from the host, which must all agree.
inline Shifts in_every_form(const reference::ImagePair& images, const ShiftOptions& options) {
  const Guarded a{images.first}, b{images.second}, a_mask{images.first_mask},
      b_mask{images.second_mask};
  Shifts found = shifts(queue(), MaskedImage{a, a_mask}, {b, b_mask}, options);
  EXPECT_TRUE(same(shifts(queue(), MaskedHostImage{images.first, images.first_mask},
                          {images.second, images.second_mask}, options),
                   found));
  const Guarded out{{static_cast<int>(found.size() * sizeof(Shift) / 4), 1}, Format::gray32u};
  shifts_into(queue(), {a, a_mask}, {b, b_mask}, out.buffer(), out.offset(), options).wait();
  Shifts left(found.size());
  std::memcpy(left.data(), out.read().data(), left.size() * sizeof(Shift));
  EXPECT_TRUE(same(left, found));
  return found;
}

}  // namespace clpix::test

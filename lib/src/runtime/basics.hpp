// Small helpers that need no device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "clpix/error.hpp"
#include "clpix/format.hpp"
#include "plumbing/query.hpp"

namespace clpix::detail {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

template <class T>
constexpr T divide_up(T value, T step) {
  return value / step + (value % step != 0 ? 1 : 0);
}

template <class T>
constexpr T round_up(T value, T step) {
  return divide_up(value, step) * step;
}

/// The least n with 2^n >= value.
constexpr int log2_up(std::uint64_t value) {
  int bits = 0;
  while (bits < 64 && (std::uint64_t{1} << bits) < value) ++bits;
  return bits;
}

constexpr std::size_t area(Size size) {
  return static_cast<std::size_t>(size.width) * static_cast<std::size_t>(size.height);
}

[[noreturn]] inline void reject(const std::string& message) {
  throw Error(ErrorKind::invalid_argument, message);
}

/// Counts the steps of long work on the host, and calls a function every few milliseconds' worth.
class Pacer {
 public:
  Pacer() = default;
  explicit Pacer(std::function<void()> checkpoint) : checkpoint_(std::move(checkpoint)) {}

  void step() {
    if (++steps_ % (1U << 16) == 0 && checkpoint_) checkpoint_();
  }
  /// A comparison that takes a step each time.
  template <class Less>
  auto paced(const Less& less) {
    return [this, less](const auto& a, const auto& b) {
      step();
      return less(a, b);
    };
  }

 private:
  std::function<void()> checkpoint_;
  unsigned steps_ = 0;
};

}  // namespace clpix::detail

// Seeded test data, the same with every compiler and standard library.
#pragma once

#include <cstdint>
#include <iterator>
#include <vector>

#include "reference/pixels.hpp"

namespace clpix::reference {

/// Steele, Lea and Flood's SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  /// Both ends are included.
  int between(int low, int high) {
    return low + static_cast<int>(next() % static_cast<std::uint64_t>(high - low + 1));
  }
  /// In [0, 1).
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  bool one_in(int count) { return between(1, count) == 1; }
  /// A position in an image of this size.
  Point point_in(Size size) { return {between(0, size.width - 1), between(0, size.height - 1)}; }

  template <class List>
  auto pick(const List& list) {
    return *std::next(std::begin(list), between(0, static_cast<int>(std::size(list)) - 1));
  }

 private:
  std::uint64_t state_;
};

/// Uniform samples, from limits.low to limits.high inclusive.
Pixels noise(Size size, Format format, std::uint64_t seed, Limits limits);
Pixels noise(Size size, Format format, std::uint64_t seed);

/// A gray8 mask with about half of its pixels, and at least one, set to various non-zero values.
Pixels random_mask(Size size, std::uint64_t seed);

/// A gray32f mask of weights from 0 to `largest`. About a fifth are 0, and at least one is
/// `largest`.
Pixels random_weights(Size size, std::uint64_t seed, double largest = 1);

/// A smooth picture with no repeats, over most of the type's range, seen from `origin`.
Pixels smooth_scene(Size size, Format format, double origin_x = 0, double origin_y = 0);

/// Every position if there are at most `count`; else the corners, then random ones.
std::vector<Point> sample_positions(Size size, std::size_t count, std::uint64_t seed = 1);

}  // namespace clpix::reference

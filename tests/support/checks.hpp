// Each check runs one operation between guard zones, compares it with the reference and sees that
// the inputs are unchanged.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "cases/description.hpp"
#include "support/guarded.hpp"

namespace clpix::test {

using cases::formats_in;
using reference::noise;
using reference::Random;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::size_t megabyte = std::size_t{1} << 20;

constexpr std::array<Element, 4> all_elements{Element::u8, Element::u16, Element::s16,
                                              Element::f32};
/// Single pixels, rows and columns, and widths on both sides of every likely vector length.
constexpr std::array<Size, 14> awkward_sizes{{{1, 1},
                                              {2, 2},
                                              {3, 3},
                                              {1, 67},
                                              {67, 1},
                                              {15, 4},
                                              {16, 5},
                                              {17, 6},
                                              {63, 7},
                                              {64, 8},
                                              {65, 9},
                                              {5, 300},
                                              {257, 35},
                                              {4099, 3}}};

std::vector<Format> gray_formats();
std::vector<Format> colour_formats();
/// Every element type with 1, 3 and 4 channels.
std::vector<Format> channel_formats();

/// Where the inputs and the output lie.
struct Placing {
  Placing(Placement all = Placement::odd) : first(all), second(all), output(all) {}
  Placing(Placement a, Placement b, Placement c) : first(a), second(b), output(c) {}

  Placement first, second, output;
};

/// Each placement for all views, then some mixtures.
std::vector<Placing> all_placings();

/// For SCOPED_TRACE.
std::string label(const ViewShape& shape, const Placing& placing = {});

testing::AssertionResult same(const ConstHostView& actual, const ConstHostView& expected);
/// Counts are equal and shares agree to float precision.
testing::AssertionResult same(const std::vector<double>& actual,
                              const std::vector<double>& expected);

/// The call throws an Error of this kind whose message holds, in any case, one of `causes`,
/// which is a list such as "empty|no pixels".
testing::AssertionResult fails(const std::function<void()>& call, const std::string& causes,
                               ErrorKind kind = ErrorKind::invalid_argument);

void check_gray(const Queue& on, const Pixels& source, const Placing& placing = {});
void check_add(const Queue& on, const Pixels& a, const Pixels& b, const Placing& placing = {});
void check_add(const Queue& on, const Pixels& a, const Scalar& b, const Placing& placing = {});
/// Checks minmax_into() as well.
void check_minmax(const Queue& on, const Pixels& image, const Pixels& mask = {},
                  const Placing& placing = {});
void check_lbp(const Queue& on, const Pixels& image, const LbpPattern& pattern = {},
               const Placing& placing = {});
/// Checks histogram() and histogram_into().
void check_histogram(const Queue& on, const Pixels& codes, const LbpPattern& pattern,
                     const HistogramOptions& options, const Placing& placing = {});

/// Checks lbp_histogram() from the device and from ordinary and pinned host memory.
void check_lbp_histogram(const Queue& on, const Pixels& picture, const LbpPattern& pattern,
                         const HistogramOptions& options);

Pixels flat(Size size, Format format, double value);
/// Each sample is the lowest or the highest of its type.
Pixels extremes(Size size, Format format, std::uint64_t seed);
/// Whole numbers, in f32 too.
Pixels whole_noise(Size size, Format format, std::uint64_t seed, reference::Limits limits);
/// A copy in pinned memory.
HostImage pinned(const ConstHostView& pixels);
/// Any codes that `pattern` allows.
Pixels random_codes(Size size, const LbpPattern& pattern, std::uint64_t seed);

}  // namespace clpix::test

#include "support/checks.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <sstream>

#include "reference/lbp.hpp"
#include "reference/pointwise.hpp"

namespace clpix::test {
namespace {

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

MinMax minmax_left_on_device(const Queue& on, const ImageView& image, const ImageView& mask) {
  const Guarded slot{{sizeof(DeviceMinMax) / sizeof(cl_uint), 1}, Format::gray32u};
  minmax_into(on, image, mask, slot.buffer(), slot.offset()).wait();
  DeviceMinMax got{};
  std::memcpy(&got, slot.read().data(), sizeof got);
  return {got.found != 0, got.min, got.max, {got.min_x, got.min_y}, {got.max_x, got.max_y}};
}

std::vector<double> values_of(const ConstHostView& view) {
  std::vector<double> values;
  for (int y = 0; y < view.height(); ++y) {
    for (int x = 0; x < view.width(); ++x) values.push_back(reference::sample(view, {x, y}));
  }
  return values;
}

Pixels change_samples(Pixels pixels, const std::function<double(double)>& change) {
  for (int y = 0; y < pixels.height(); ++y) {
    for (int x = 0; x < pixels.width(); ++x) {
      for (int c = 0; c < channels_of(pixels.format()); ++c) {
        reference::set_sample(pixels, {x, y}, c, change(reference::sample(pixels, {x, y}, c)));
      }
    }
  }
  return pixels;
}

}  // namespace

std::vector<Format> gray_formats() {
  return formats_in({Layout::gray});
}

std::vector<Format> colour_formats() {
  return formats_in({Layout::rgb, Layout::bgr, Layout::rgba, Layout::bgra});
}

std::vector<Format> channel_formats() {
  return formats_in({Layout::gray, Layout::bgr, Layout::rgba});
}

std::vector<Placing> all_placings() {
  std::vector<Placing> placings(all_placements.begin(), all_placements.end());
  placings.emplace_back(Placement::tight, Placement::tight, Placement::odd);
  placings.emplace_back(Placement::tight, Placement::at_end, Placement::aligned);
  placings.emplace_back(Placement::shifted, Placement::aligned, Placement::tight);
  return placings;
}

std::string label(const ViewShape& shape, const Placing& placing) {
  std::ostringstream text;
  text << to_string(shape.size()) << ' ' << to_string(shape.format()) << ", placed "
       << placing.first << '/' << placing.second << '/' << placing.output;
  return text.str();
}

testing::AssertionResult same(const ConstHostView& actual, const ConstHostView& expected) {
  const std::string fault = reference::difference(actual, expected);
  return testing::AssertionResult{fault.empty()} << fault;
}

testing::AssertionResult same(const std::vector<double>& actual,
                              const std::vector<double>& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double slack = expected[i] < 1 ? 4e-7 * expected[i] : 0;
    if (std::abs(actual[i] - expected[i]) <= slack) continue;
    return testing::AssertionFailure()
           << "value " << i << " is " << actual[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult fails(const std::function<void()>& call, const std::string& causes,
                               ErrorKind kind) {
  try {
    call();
  } catch (const Error& error) {
    if (error.kind() != kind) {
      return testing::AssertionFailure()
             << "wrong kind " << static_cast<int>(error.kind()) << ": " << error.what();
    }
    std::istringstream list{lower_case(causes)};
    for (std::string cause; std::getline(list, cause, '|');) {
      if (lower_case(error.what()).find(cause) != std::string::npos) {
        return testing::AssertionSuccess();
      }
    }
    return testing::AssertionFailure() << '"' << error.what() << "\" does not say " << causes;
  }
  return testing::AssertionFailure() << "no error about " << causes;
}

void check_gray(const Queue& on, const Pixels& source, const Placing& placing) {
  SCOPED_TRACE("grayscale of " + label(source, placing));
  const Guarded in{source, placing.first};
  const Guarded out{source.size(), make_format(element_of(source.format())), placing.output};
  grayscale(on, in, out).wait();
  ASSERT_TRUE(same(out.read(), reference::grayscale(source)));
  ASSERT_TRUE(same(in.read(), source));
}

void check_add(const Queue& on, const Pixels& a, const Pixels& b, const Placing& placing) {
  SCOPED_TRACE("sum of two " + label(a, placing));
  const Guarded left{a, placing.first};
  const Guarded right{b, placing.second};
  const Guarded out{a.size(), a.format(), placing.output};
  const Pixels expected = reference::add(a, b);
  add(on, left, right, out).wait();
  ASSERT_TRUE(same(out.read(), expected));
  ASSERT_TRUE(same(left.read(), a));
  ASSERT_TRUE(same(right.read(), b));
  add(on, left, right, left).wait();
  ASSERT_TRUE(same(left.read(), expected)) << "in place";
}

void check_add(const Queue& on, const Pixels& a, const Scalar& b, const Placing& placing) {
  SCOPED_TRACE(reference::describe(b[0]) + " added to " + label(a, placing));
  const Guarded in{a, placing.first};
  const Guarded out{a.size(), a.format(), placing.output};
  const Pixels expected = reference::add(a, b);
  add(on, in, b, out).wait();
  ASSERT_TRUE(same(out.read(), expected));
  ASSERT_TRUE(same(in.read(), a));
  add(on, in, b, in).wait();
  ASSERT_TRUE(same(in.read(), expected)) << "in place";
}

void check_minmax(const Queue& on, const Pixels& image, const Pixels& mask,
                  const Placing& placing) {
  const bool masked = mask.data() != nullptr;
  SCOPED_TRACE((masked ? "masked minmax of " : "minmax of ") + label(image, placing));
  const Guarded in{image, placing.first};
  const Guarded selection{mask, placing.second};
  const std::string expected = reference::describe(reference::minmax(image, mask));
  ASSERT_EQ(reference::describe(minmax(on, in, selection)), expected);
  ASSERT_EQ(reference::describe(minmax_left_on_device(on, in, selection)), expected);
  ASSERT_TRUE(same(in.read(), image));
  ASSERT_TRUE(!masked || same(selection.read(), mask));
}

void check_lbp(const Queue& on, const Pixels& image, const LbpPattern& pattern,
               const Placing& placing) {
  SCOPED_TRACE(testing::Message() << "LBP with P=" << pattern.points() << " R=" << pattern.radius()
                                  << " mapping " << static_cast<int>(pattern.mapping()) << " of "
                                  << label(image, placing));
  const Guarded in{image, placing.first};
  const Guarded out{image.size(), pattern.code_format(), placing.output};
  lbp(on, in, out, pattern).wait();
  ASSERT_TRUE(same(out.read(), reference::lbp(image, pattern)));
  ASSERT_TRUE(same(in.read(), image));
}

void check_histogram(const Queue& on, const Pixels& codes, const LbpPattern& pattern,
                     const HistogramOptions& options, const Placing& placing) {
  SCOPED_TRACE(testing::Message() << options.bins << " bins for " << pattern.code_count()
                                  << " codes" << (options.range ? " in a range" : "") << ", grid "
                                  << to_string(options.grid) << ", of " << label(codes, placing));
  const Guarded in{codes, placing.first};
  const std::vector<double> expected = reference::histogram(codes, pattern, options);
  ASSERT_TRUE(same(histogram(on, in, pattern, options), expected));

  const int cells = options.grid.width * options.grid.height;
  const Guarded out{{static_cast<int>(expected.size()) / cells, cells},
                    options.normalize ? Format::gray32f : Format::gray32u,
                    placing.output};
  histogram_into(on, in, pattern, out, options).wait();
  ASSERT_TRUE(same(values_of(out.read()), expected));
  ASSERT_TRUE(same(in.read(), codes));
}

void check_lbp_histogram(const Queue& on, const Pixels& picture, const LbpPattern& pattern,
                         const HistogramOptions& options) {
  SCOPED_TRACE("histogram with P=" + std::to_string(pattern.points()) + " of " + label(picture));
  const Pixels gray = channels_of(picture.format()) == 1 ? picture : reference::grayscale(picture);
  const auto expected = reference::histogram(reference::lbp(gray, pattern), pattern, options);
  ASSERT_TRUE(same(lbp_histogram(on, Guarded{picture}, pattern, options), expected));
  ASSERT_TRUE(same(lbp_histogram(on, GuardedHost{picture}, pattern, options), expected));
  ASSERT_TRUE(same(lbp_histogram(on, pinned(picture), pattern, options), expected));
}

Pixels flat(Size size, Format format, double value) {
  Pixels pixels{size, format};
  reference::fill(pixels, value);
  return pixels;
}

Pixels extremes(Size size, Format format, std::uint64_t seed) {
  const reference::Limits limits = reference::limits_of(format);
  const double middle = (limits.low + limits.high) / 2;
  return change_samples(noise(size, format, seed),
                        [&](double value) { return value < middle ? limits.low : limits.high; });
}

Pixels whole_noise(Size size, Format format, std::uint64_t seed, reference::Limits limits) {
  return change_samples(noise(size, format, seed, limits),
                        [](double value) { return std::round(value); });
}

HostImage pinned(const ConstHostView& pixels) {
  HostImage copy{runtime(), pixels.size(), pixels.format()};
  reference::paste(pixels, copy);
  return copy;
}

Pixels random_codes(Size size, const LbpPattern& pattern, std::uint64_t seed) {
  return noise(size, pattern.code_format(), seed,
               {0, static_cast<double>(pattern.code_count() - 1)});
}

}  // namespace clpix::test

#include "input/wide.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <random>
#include <set>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// Matching rounds floats to 2^-20 of their magnitude, which then leaves 2^14 steps of the spread.
constexpr double farthest_in_spreads = 64;

/// Values from this up to its inverse need no gain.
constexpr double least_ordinary = 0x1p-32;

/// Calls `work(channel, value)` for the channels of up to a few thousand pixels that count.
template <class Work>
void for_a_sample(const View& view, const Nodata& nodata, const Work& work) {
  constexpr std::size_t wanted = 2048;
  const std::size_t pixels = area(view.image.size()), width = view.image.width();
  const int channels = channels_of(view.image.format());
  std::minstd_rand random;  // NOLINT(cert-msc*): the same pixels must give the same result.
  // If few pixels count, it looks again more closely.
  for (std::size_t run = divide_up(pixels, wanted), found = 0; found < wanted / 16 && run != 0;
       run = run == 1 ? 0 : divide_up<std::size_t>(run, 16)) {
    for (std::size_t i = 0; i < pixels; i += run) {
      const std::size_t at = i + random() % std::min(run, pixels - i), x = at % width;
      const int y = static_cast<int>(at / width);
      if (is_given(view.mask) && row_at(view.mask, y)[x] == 0) continue;
      with_type(element_of(view.image.format()), [&](auto type) {
        const auto* const pixel = row_at<decltype(type)>(view.image, y) + x * channels;
        const auto is_measured = [](auto v) { return std::abs(static_cast<double>(v)) < 1e307; };
        if (nodata.is_at(pixel) || !std::all_of(pixel, pixel + channels, is_measured)) return;
        for (int c = 0; c < channels; ++c) work(c, static_cast<double>(pixel[c]));
        ++found;
      });
    }
  }
}

[[noreturn]] void refuse(const std::string& name, Format format, const std::string& fault) {
  reject(name + " is " + to_string(element_of(format)) + " with " + fault);
}

}  // namespace

bool Levels::is_far_from(const Colour& offset) const {
  return !std::equal(median.begin(), median.end(), offset.begin(), [&](double a, double b) {
    return std::abs(a - b) <= farthest_in_spreads * spread;
  });
}

Levels levels_of(const View& view, std::optional<double> nodata) {
  std::array<std::vector<double>, 4> samples;
  const Nodata absent(nodata, view.image.format());
  for_a_sample(view, absent,
               [&](int channel, double value) { samples.at(channel).push_back(value); });
  Levels levels;
  for (std::size_t c = 0; c < samples.size() && !samples[c].empty(); ++c) {
    std::vector<double>& values = samples[c];
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    const double median = levels.median[c] = *middle;
    // Twice the typical distance of those that differ, since a flat ground may hold most pixels.
    values.erase(std::remove(values.begin(), values.end(), median), values.end());
    if (values.empty()) continue;
    for (double& value : values) value = std::abs(value - median);
    // Arithmetic leaves such a ground uneven in its last bits.
    const auto real = std::partition(values.begin(), values.end(), [&](double apart) {
      return apart > 16 * DBL_EPSILON * std::abs(median);
    });
    if (real == values.begin() && element_of(view.image.format()) == Element::f64) continue;
    if (real != values.begin()) values.erase(real, values.end());
    const auto typical = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), typical, values.end());
    levels.spread = std::max(levels.spread, 2 * *typical);
  }
  if (levels.spread >= least_ordinary) return levels;
  all_selected(view, [&](const auto* pixel, int, int) {
    for (int c = 0; c < channels_of(view.image.format()) && !absent.is_at(pixel); ++c) {
      const double apart = std::abs(static_cast<double>(pixel[c]) - levels.median[c]);
      if (std::isfinite(apart)) levels.distance = std::max(levels.distance, apart);
    }
    return true;
  });
  return levels;
}

std::size_t count_detail(const View& view, const Levels& levels) {
  const int channels = channels_of(view.image.format());
  std::size_t count = 0;
  std::optional<Colour> before;
  all_selected(view, [&](const auto* pixel, int, int) {
    Colour colour = {};
    std::copy_n(pixel, channels, colour.begin());
    const bool is_near = !levels.is_far_from(colour);
    count += is_near && before && colour != *before ? 1 : 0;
    before = is_near ? std::optional{colour} : std::nullopt;
    return true;
  });
  return count;
}

double gain_for(const Levels& levels, const Colour& offset) {
  double size = levels.spread;
  for (std::size_t c = 0; c < offset.size(); ++c)
    size = std::max(size, std::abs(levels.median[c] - offset[c]));
  if (size < least_ordinary) size = std::min(std::max(size, levels.distance), 1.0);
  // Ordinary values stay as they are, and may have outliers up to the largest float.
  return size == 0 || (size >= least_ordinary && size < 1 / least_ordinary)
             ? 1
             : std::ldexp(1.0, std::min(-std::ilogb(size), DBL_MAX_EXP - 1));
}

void expect_resolved(const View& view, const Levels& levels, const Rebasing& rebasing,
                     const std::string& name) {
  constexpr std::size_t least_steps = 256, most_odd_values = 8;
  double step = FLT_MIN / rebasing.gain;
  for (std::size_t c = 0; c < levels.median.size(); ++c)
    step = std::max(step, std::abs(levels.median[c] - rebasing.offset[c]) * FLT_EPSILON / 2);
  if (levels.spread == 0 || levels.spread >= least_steps * step) return;
  std::set<float> odd;
  const bool are_few = all_selected(view, [&](const auto* pixel, int, int) {
    for (int c = 0; c < channels_of(view.image.format()); ++c) {
      const double apart = static_cast<double>(pixel[c]) - levels.median[c];
      if (std::abs(apart) > least_steps * step)
        odd.insert(static_cast<float>(apart * rebasing.gain));
    }
    return odd.size() <= most_odd_values;
  });
  if (!are_few) return;
  refuse(name, view.image.format(),
         "values that float32 cannot tell apart; subtract their offset or scale them first");
}

HostView narrowed(const View& view, std::optional<double> nodata, const Rebasing& rebasing,
                  const std::string& name, HostMemory& memory) {
  const Format format = view.image.format();
  const HostView result =
      memory.allocate(view.image.size(), make_format(Element::f32, layout_of(format)));
  auto* const floats = static_cast<float*>(result.data());
  const std::size_t channels = channels_of(format), width = result.width();
  if (nodata || is_given(view.mask)) std::fill_n(floats, area(result.size()) * channels, NAN);
  const Nodata absent(nodata, format);
  all_selected(view, [&](const auto* pixel, int x, int y) {
    using T = std::decay_t<decltype(*pixel)>;
    using Exact = std::conditional_t<std::is_integral_v<T> && sizeof(T) == 8, long double, double>;
    if (nodata && absent.is_at(pixel)) return true;
    for (std::size_t c = 0; c < channels; ++c) {
      const Exact value = (static_cast<Exact>(pixel[c]) - rebasing.offset[c]) * rebasing.gain;
      const float rounded = floats[(y * width + x) * channels + c] = static_cast<float>(value);
      if (std::isinf(rounded) && std::isfinite(static_cast<Exact>(pixel[c]))) {
        refuse(name, format,
               "values too large for float32; if they mark missing data, mask them or name them "
               "as nodata");
      }
      if (std::is_integral_v<T> && rebasing.must_be_exact && rounded != value) {
        refuse(name, format, "values beyond 2^24, which float32 cannot hold exactly");
      }
    }
    return true;
  });
  return result;
}

HostView narrowed_as_it_is(const View& view, const std::string& name, HostMemory& memory) {
  if (element_of(view.image.format()) == Element::f64)
    expect_resolved(view, levels_of(view), {}, name);
  return narrowed(view, {}, {{}, 1, true}, name, memory);
}

}  // namespace clpix::detail

#include "reference/match.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

namespace clpix::reference {
namespace {

using Real = long double;
__extension__ using Wide = __int128;

constexpr Real tolerance = 1e-6L;

/// Sums over a window I and the template T, after any means have been taken off.
struct Sums {
  Real samples = 0;  ///< Each counts by the square of its weight.
  Real ii = 0;
  Real tt = 0;
  Real it = 0;
  Real distance = 0;       ///< Of (I - T)^2, with the means left in.
  Real largest = 0;        ///< Magnitude among the window's floats.
  bool is_scaled = false;  ///< By the unit of the weights, so no score is just an integer.
};

struct Window {
  ConstHostView image;
  ConstHostView pattern;
  ConstHostView mask;
  bool is_weighted = false;  ///< By the mask's bytes. Otherwise each weight is 1.

  /// Calls `use(I, T, weight)` for one channel of each selected pixel.
  template <class T, class Use>
  void for_each(int channel, const Use& use) const {
    const std::ptrdiff_t step = channels_of(image.format());
    const int width = pattern.width();
    for (int y = 0; y < pattern.height(); ++y) {
      const T* i = row<T>(image, y) + channel;
      const T* t = row<T>(pattern, y) + channel;
      const std::uint8_t* selected = mask.data() != nullptr ? row<std::uint8_t>(mask, y) : nullptr;
      for (int x = 0; x < width; ++x) {
        if (selected == nullptr || selected[x] != 0)
          use(i[x * step], t[x * step], is_weighted ? selected[x] : 1);
      }
    }
  }
};

bool is_centred(Method method) {
  return method == Method::ccoeff || method == Method::ccoeff_normed;
}

/// Exact until the end: centred sums are kept multiplied by the pixel count.
template <class T>
Sums integer_sums(const Window& window, bool centred) {
  const int channels = channels_of(window.image.format());
  Wide ii = 0, tt = 0, it = 0, distance = 0;
  std::int64_t pixels = 0;
  for (int c = 0; c < channels; ++c) {
    std::int64_t n = 0, sum_i = 0, sum_t = 0, sum_ii = 0, sum_tt = 0, sum_it = 0;
    window.for_each<T>(c, [&](std::int64_t i, std::int64_t t, int) {
      ++n;
      sum_i += i;
      sum_t += t;
      sum_ii += i * i;
      sum_tt += t * t;
      sum_it += i * t;
    });
    ii += centred ? Wide{n} * sum_ii - Wide{sum_i} * sum_i : sum_ii;
    tt += centred ? Wide{n} * sum_tt - Wide{sum_t} * sum_t : sum_tt;
    it += centred ? Wide{n} * sum_it - Wide{sum_i} * sum_t : sum_it;
    distance += Wide{sum_ii} + sum_tt - Wide{2} * sum_it;
    pixels = n;
  }
  const Real divisor = centred ? pixels : 1;
  return {static_cast<Real>(pixels) * channels, static_cast<Real>(ii) / divisor,
          static_cast<Real>(tt) / divisor, static_cast<Real>(it) / divisor,
          static_cast<Real>(distance)};
}

/// OpenCV's formulas: a mean is weighted by w, and then I and T are each multiplied by w. A weight
/// of 1 stands for `unit`.
template <class T>
Sums real_sums(const Window& window, bool centred, Real unit) {
  Sums sums;
  for (int c = 0; c < channels_of(window.image.format()); ++c) {
    Real n = 0, sum_i = 0, sum_t = 0;
    window.for_each<T>(c, [&](Real i, Real t, Real w) {
      n += w;
      sum_i += w * i;
      sum_t += w * t;
    });
    const Real mean_i = centred ? sum_i / n : 0;
    const Real mean_t = centred ? sum_t / n : 0;
    window.for_each<T>(c, [&](Real i, Real t, Real w) {
      sums.samples += w * w;
      sums.ii += w * w * (i - mean_i) * (i - mean_i);
      sums.tt += w * w * (t - mean_t) * (t - mean_t);
      sums.it += w * w * (i - mean_i) * (t - mean_t);
      sums.distance += w * w * (i - t) * (i - t);
      sums.largest = std::max(sums.largest, std::abs(i));
    });
  }
  for (Real* sum : {&sums.samples, &sums.ii, &sums.tt, &sums.it, &sums.distance})
    *sum *= unit * unit;
  sums.is_scaled = unit != 1;
  return sums;
}

/// 2^-24 of the largest magnitude, or 0 if all samples are whole numbers up to 65535.
Real play_of(const ConstHostView& view) {
  if (!is_float(view.format())) return 0;
  float largest = 0;
  bool whole = true;
  for (int y = 0; y < view.height(); ++y) {
    for (int i = 0; i < view.width() * channels_of(view.format()); ++i) {
      const float value = row<float>(view, y)[i];
      if (!std::isfinite(value)) continue;
      largest = std::max(largest, std::abs(value));
      whole = whole && value == std::floor(value);
    }
  }
  return whole && largest <= UINT16_MAX ? 0 : largest * 0x1p-24L;
}

Real largest_selected(const ConstHostView& view, const ConstHostView& mask) {
  Real largest = 0;
  for (int c = 0; c < channels_of(view.format()) && is_float(view.format()); ++c) {
    Window{view, view, mask}.for_each<float>(
        c, [&](Real t, Real, int) { largest = std::max(largest, std::abs(t)); });
  }
  return largest;
}

/// In 255ths of the largest.
Pixels rounded_weights(const ConstHostView& mask, double largest) {
  Pixels weights{mask.size(), Format::gray8};
  for (int y = 0; y < mask.height(); ++y) {
    for (int x = 0; x < mask.width(); ++x)
      set_sample(weights, {x, y}, 0, std::round(UINT8_MAX * sample(mask, {x, y}) / largest));
  }
  return weights;
}

Score exactly(Real value) {
  return {static_cast<double>(value), static_cast<float>(value), static_cast<float>(value)};
}

Score around(Real value, Real slack) {
  return {static_cast<double>(value), static_cast<float>(value - slack),
          static_cast<float>(value + slack)};
}

Score clamped(Score score, float low, float high) {
  return {std::clamp<double>(score.value, low, high), std::clamp(score.low, low, high),
          std::clamp(score.high, low, high)};
}

/// Seen as vectors, the window and the template may move by the lengths move_i and move_t.
Score score_of(const Sums& sums, Method method, Real move_i, Real move_t) {
  const Real norm_i = std::sqrt(sums.ii);
  const Real norm_t = std::sqrt(sums.tt);
  const Real norms = norm_i * norm_t;
  const Real move = move_i + move_t;
  const Real distance_slack = (2 * std::sqrt(sums.distance) + move) * move;
  const Real product_slack = norm_i * move_t + norm_t * move_i + move_i * move_t;
  const bool is_exact = move == 0 && !sums.is_scaled;
  const bool exact_copy = move == 0 && sums.distance == 0;
  // Devices may flush results below this to zero.
  const Real tiny = std::numeric_limits<float>::min();

  switch (method) {
    case Method::sqdiff:
      if (is_exact) return exactly(sums.distance);
      return clamped(around(sums.distance, distance_slack + tolerance * sums.distance + tiny), 0,
                     std::numeric_limits<float>::infinity());
    case Method::ccorr:
      if (is_exact) return exactly(sums.it);
      return around(sums.it, product_slack + tolerance * std::abs(sums.it) + tiny);
    case Method::ccoeff:
      // The last term is this reference's own rounding, as it takes the means off floats.
      return around(sums.it, product_slack + tolerance * std::abs(sums.it) + 1e-15L * norms +
                                 (is_exact ? 0 : tiny));
    case Method::sqdiff_normed: {
      if (exact_copy || norms == 0) return exactly(sums.distance == 0 ? 0 : 1);
      const Real least_norms = std::max(norms - product_slack, Real{0});
      const Real low = (sums.distance - distance_slack) / (norms + product_slack);
      const Real high = least_norms > 0 ? (sums.distance + distance_slack) / least_norms : 1;
      return clamped({static_cast<double>(sums.distance / norms),
                      static_cast<float>(low - tolerance), static_cast<float>(high + tolerance)},
                     0, 1);
    }
    default:
      if (norms == 0 || exact_copy) return exactly(norms == 0 ? 0 : 1);
      return clamped(around(sums.it / norms, 2 * (move_i / norm_i + move_t / norm_t) + tolerance),
                     -1, 1);
  }
}

}  // namespace

const char* name_of(Method method) {
  constexpr std::array names{"sqdiff",       "sqdiff_normed", "ccorr",
                             "ccorr_normed", "ccoeff",        "ccoeff_normed"};
  return names.at(static_cast<std::size_t>(method));
}

const char* name_of(Engine engine) {
  constexpr std::array names{"auto", "fft", "direct", "clfft", "fused"};
  return names.at(static_cast<std::size_t>(engine));
}

bool is_normalised(Method method) {
  return method != Method::sqdiff && method != Method::ccorr && method != Method::ccoeff;
}

bool Score::admits(float score) const {
  return std::isnan(value) ? std::isnan(score) : low <= score && score <= high;
}

bool counts(const ConstHostView& image, Point at, const Holes& holes) {
  if (holes.mask.data() != nullptr && sample(holes.mask, at) == 0) return false;
  bool has_data = !holes.nodata;
  for (int c = 0; c < channels_of(image.format()); ++c) {
    const double value = sample(image, at, c);
    if (!std::isfinite(value)) return false;
    has_data = has_data || value != (is_float(image.format()) ? static_cast<float>(*holes.nodata)
                                                              : *holes.nodata);
  }
  return has_data;
}

Point origin_of(Extent extent, Size pattern) {
  if (extent == Extent::same) return {-(pattern.width / 2), -(pattern.height / 2)};
  return extent == Extent::full ? Point{1 - pattern.width, 1 - pattern.height} : Point{};
}

BruteForce::BruteForce(const ConstHostView& image, const ConstHostView& pattern, Method method,
                       const ConstHostView& mask, const Holes& holes)
    : image_(image),
      pattern_(pattern),
      mask_(mask),
      holes_(holes),
      method_(method),
      image_play_(play_of(image)),
      pattern_play_(play_of(pattern)) {
  if (mask.data() != nullptr && is_float(mask.format())) {
    const Real largest = largest_selected(mask, {});
    mask_ = weights_ = rounded_weights(mask, static_cast<double>(largest));
    weight_unit_ = largest / UINT8_MAX;
  }
  pattern_largest_ = largest_selected(pattern, mask_);
  for (int y = 0; y < pattern.height(); ++y) {
    for (int x = 0; x < pattern.width(); ++x) {
      const std::size_t weight = weight_at({x, y});
      selected_ += weight * weight;
    }
  }
}

std::uint8_t BruteForce::weight_at(Point in_template) const {
  if (mask_.data() == nullptr) return 1;
  const std::uint8_t byte = row<std::uint8_t>(mask_, in_template.y)[in_template.x];
  return weight_unit_ != 0 || byte == 0 ? byte : 1;
}

BruteForce::Pairs BruteForce::pairs_at(Point corner) const {
  const Point first{std::max(corner.x, 0), std::max(corner.y, 0)};
  const Size size{std::min(corner.x + pattern_.width(), image_.width()) - first.x,
                  std::min(corner.y + pattern_.height(), image_.height()) - first.y};
  Pairs pairs{{first.x, first.y, size.width, size.height},
              {first.x - corner.x, first.y - corner.y, size.width, size.height},
              {size, Format::gray8}};
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const std::uint8_t weight = weight_at({pairs.in_template.x + x, pairs.in_template.y + y});
      if (weight == 0 || !counts(image_, {first.x + x, first.y + y}, holes_)) continue;
      row<std::uint8_t>(pairs.mask, y)[x] = weight;
      pairs.count += std::size_t{weight} * weight;
    }
  }
  return pairs;
}

double BruteForce::cover_at(Point corner) const {
  return static_cast<double>(pairs_at(corner).count) / static_cast<double>(selected_);
}

Score BruteForce::at(Point corner) const {
  const Score none = exactly(std::numeric_limits<Real>::quiet_NaN());
  const Size whole = map_size(image_.size(), pattern_.size());
  const bool is_plain = holes_.mask.data() == nullptr && !holes_.nodata && holes_.min_cover == 1 &&
                        corner.x >= 0 && corner.y >= 0 && corner.x < whole.width &&
                        corner.y < whole.height;
  const Pairs pairs = is_plain ? Pairs{} : pairs_at(corner);
  const double cover =
      is_plain ? 1 : static_cast<double>(pairs.count) / static_cast<double>(selected_);
  if (cover < holes_.min_cover) return none;
  Window window =
      is_plain
          ? Window{image_.region({corner.x, corner.y, pattern_.width(), pattern_.height()}),
                   pattern_, mask_}
          : Window{image_.region(pairs.in_image), pattern_.region(pairs.in_template), pairs.mask};
  window.is_weighted = weight_unit_ != 0;
  const Sums sums = with_sample_type(image_.format(), [&](auto type) {
    using T = decltype(type);
    if constexpr (std::is_integral_v<T>) {
      if (!window.is_weighted) return integer_sums<T>(window, is_centred(method_));
    }
    return real_sums<T>(window, is_centred(method_), window.is_weighted ? weight_unit_ : 1);
  });
  if (!std::isfinite(sums.distance)) return none;
  const Real root = std::sqrt(sums.samples);
  const Real play = std::min(image_play_, std::max(sums.largest, pattern_largest_) * 0x1p-20L);
  const Score score = score_of(sums, method_, play * root, pattern_play_ * root);
  if (cover == 1 || is_normalised(method_)) return score;
  const Real slack = tolerance * std::abs(score.value) / cover;
  return {score.value / cover, static_cast<float>(score.low / cover - slack),
          static_cast<float>(score.high / cover + slack)};
}

std::string BruteForce::check(float score, Point corner) const {
  const Score wanted = at(corner);
  if (wanted.admits(score)) return {};
  return "the score at " + describe(corner) + " is " + describe(score) + ", not " +
         describe(wanted.value) + " (allowed: " + describe(wanted.low) + " to " +
         describe(wanted.high) + ")";
}

std::string BruteForce::check(const ConstHostView& map, const std::vector<Point>& places,
                              Point origin) const {
  for (const Point at : places) {
    std::string fault = check(row<float>(map, at.y)[at.x], {origin.x + at.x, origin.y + at.y});
    if (!fault.empty()) return fault;
  }
  return {};
}

}  // namespace clpix::reference

#include "locate/posed_difference.hpp"

#include "input/host_pixels.hpp"

namespace clpix::detail {
namespace {

/// A pose is no more exact than this, in pixels. So an exact copy differs by 0.
constexpr double nearly_whole = 0.01;

double snapped(double position) {
  const double whole = std::round(position);
  return std::abs(position - whole) < nearly_whole ? whole : position;
}

/// Interpolates linearly among those of the four pixels around the place that count.
template <class T>
std::optional<Colour> colour_at(const View& image, int channels, const Nodata& nodata,
                                Position place) {
  const std::size_t stride = channels_of(image.image.format());
  Colour sum{};
  double total = 0;
  for (int i = 0; i < 4; ++i) {
    const double x = std::floor(place.x) + (i & 1), y = std::floor(place.y) + (i >> 1);
    if (!(x >= 0 && y >= 0 && x < image.image.width() && y < image.image.height())) continue;
    const auto column = static_cast<std::size_t>(x);
    const T* pixel = row_at<T>(image.image, static_cast<int>(y)) + column * stride;
    const std::uint8_t* const mask = row_at(image.mask, static_cast<int>(y));
    const auto is_finite = [](T value) { return std::isfinite(static_cast<double>(value)); };
    if ((mask != nullptr && mask[column] == 0) || nodata.is_at(pixel) ||
        !std::all_of(pixel, pixel + channels, is_finite))
      continue;
    const double weight = (1 - std::abs(place.x - x)) * (1 - std::abs(place.y - y));
    for (int c = 0; c < channels; ++c) sum.at(c) += weight * static_cast<double>(pixel[c]);
    total += weight;
  }
  if (total < 0.5) return {};
  for (double& value : sum) value /= total;
  return sum;
}

}  // namespace

double posed_difference(const View& pattern, const View& image, const Matrix& matrix,
                        std::optional<double> nodata) {
  const int channels = channels_of(pattern.image.format());
  const Element element = element_of(image.image.format());
  const Nodata missing(nodata, make_format(element, layout_of(pattern.image.format())));
  const auto sample = with_type(element, [](auto type) { return &colour_at<decltype(type)>; });
  double squares = 0, count = 0;
  all_selected(pattern, [&](const auto* expected, int x, int y) {
    const std::optional<Colour> seen = sample(image, channels, missing,
                                              {snapped(matrix[0] * x + matrix[1] * y + matrix[2]),
                                               snapped(matrix[3] * x + matrix[4] * y + matrix[5])});
    for (int c = 0; seen && c < channels; ++c) {
      const double difference = seen->at(c) - static_cast<double>(expected[c]);
      if (std::isfinite(static_cast<double>(expected[c])))
        squares += difference * difference, ++count;
    }
    return true;
  });
  return count > 0 ? std::sqrt(squares / count) : NAN;
}

}  // namespace clpix::detail

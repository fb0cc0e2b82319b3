#include "match/peaks/difference.hpp"

#include <algorithm>
#include <cmath>

#include "input/region.hpp"

namespace clpix::detail {
namespace {

/// Over the pairs of pixels that count. A pixel's weight is at most 1.
struct DifferenceSums {
  double squares = 0;
  double weights = 0;
};

/// Adds the pixels of one row of a window, which starts at `corner` in the template and at `at` in
/// the image. `expected` holds the template's samples.
template <class T>
void add_row(DifferenceSums& sums, const Appearance& pattern, Point corner,
             const std::vector<double>& expected, const View& image, Point at,
             const std::optional<Nodata>& nodata) {
  const std::size_t channels = channels_of(pattern.view.image.format()),
                    stride = channels_of(image.image.format());
  const std::uint8_t* const weights = row_at(pattern.view.mask, corner.y);
  const std::uint8_t* const counted = row_at(image.mask, at.y);
  const T* pixel = row_at<T>(image.image, at.y) + at.x * stride;
  for (std::size_t i = 0, count = expected.size() / channels; i < count; ++i, pixel += stride) {
    const int selected = weights != nullptr ? weights[corner.x + i] : 1;
    if (selected == 0 || (counted != nullptr && counted[at.x + i] == 0)) continue;
    if (nodata && nodata->is_at(pixel)) continue;
    if constexpr (std::is_floating_point_v<T>) {
      if (!std::all_of(pixel, pixel + channels, [](T value) { return std::isfinite(value); }))
        continue;
    }
    double squares = 0;
    for (std::size_t c = 0; c < channels; ++c) {
      const double difference = static_cast<double>(pixel[c]) - expected[i * channels + c];
      squares += difference * difference;
    }
    const double weight = pattern.is_weighted ? selected * selected * 0x1p-16 : 1;
    sums.squares += weight * squares;
    sums.weights += weight;
  }
}

}  // namespace

DifferenceLimit DifferenceLimit::within(Rect part) const {
  DifferenceLimit limit = *this;
  if (most_) limit.image_ = cut_to(image_, part);
  return limit;
}

bool DifferenceLimit::allows(const Match& hit, Pacer& pacer) const {
  if (!most_) return true;
  const Appearance& pattern = (*templates_)[hit.template_index];
  const Surface& pixels = pattern.view.image;
  // The window may overhang, and a device that is at fault may put it anywhere.
  const Size size = image_.image.size();
  if (hit.x <= -pixels.width() || hit.y <= -pixels.height() || hit.x >= size.width ||
      hit.y >= size.height) {
    return false;
  }
  const Point first{std::max(-hit.x, 0), std::max(-hit.y, 0)};  // In the template.
  const int right = std::min(pixels.width(), size.width - std::max(hit.x, 0) + first.x),
            bottom = std::min(pixels.height(), size.height - std::max(hit.y, 0) + first.y);
  const std::size_t channels = channels_of(pixels.format());
  std::optional<Nodata> nodata;
  if (nodata_)
    nodata.emplace(nodata_,
                   make_format(element_of(image_.image.format()), layout_of(pixels.format())));

  const double per_pixel = *most_ * *most_ * static_cast<double>(channels);
  const double hopeless = per_pixel * static_cast<double>(area(pixels.size()));
  std::vector<double> expected((right - first.x) * channels);
  DifferenceSums sums;
  for (int y = first.y; y < bottom && sums.squares <= hopeless; ++y) {
    pacer.step();
    with_type(element_of(pixels.format()), [&](auto type) {
      const auto* const row = row_at<decltype(type)>(pixels, y) + first.x * channels;
      std::transform(row, row + expected.size(), expected.begin(),
                     [](auto value) { return static_cast<double>(value); });
    });
    with_type(element_of(image_.image.format()), [&](auto type) {
      add_row<decltype(type)>(sums, pattern, {first.x, y}, expected, image_,
                              {hit.x + first.x, hit.y + y}, nodata);
    });
  }
  return sums.squares <= per_pixel * sums.weights;
}

}  // namespace clpix::detail

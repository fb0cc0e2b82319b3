#include "clbench/pictures.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "clbench/host_code.hpp"
#include "imageio/read.hpp"
#include "reference/noise.hpp"
#include "reference/pointwise.hpp"

namespace clpix::bench {
namespace {

/// Takes several samples from each random number, on all cores: the largest picture has 1.25 GB.
template <class T>
Pixels unsigned_noise(Size size, Format format) {
  constexpr T highest = std::numeric_limits<T>::max();
  Pixels picture{size, format};
  const std::size_t bytes = picture.row_bytes();
  for_each_row(size.height, host_cores(), [&](int y) {
    reference::Random random{reference::Random{static_cast<std::uint64_t>(y)}.next()};
    char* const row = reference::row<char>(picture, y);
    std::uint64_t bits = random.next();
    std::size_t done = 0;
    for (; done + sizeof bits <= bytes; done += sizeof bits, bits = random.next()) {
      std::memcpy(row + done, &bits, sizeof bits);
    }
    std::memcpy(row + done, &bits, bytes - done);
    T* const samples = reference::row<T>(picture, y);
    std::transform(samples, samples + bytes / sizeof(T), samples,
                   [](T value) { return std::clamp<T>(value, 1, highest - 1); });
  });
  reference::set_pixel(picture, {size.width / 3, size.height - 1 - size.height / 4}, 0);
  reference::set_pixel(picture, {size.width - 1, size.height - 1}, highest);
  return picture;
}

Pixels as_gray(const Pixels& picture) {
  return channels_of(picture.format()) == 1 ? picture : reference::grayscale(picture);
}

Pixels as_colour(const Pixels& picture) {
  if (channels_of(picture.format()) > 1) return picture;
  Pixels colour{picture.size(), make_format(element_of(picture.format()), Layout::rgb)};
  for_each_row(picture.height(), host_cores(), [&](int y) {
    for (int x = 0; x < picture.width(); ++x) {
      reference::set_pixel(colour, {x, y}, reference::sample(picture, {x, y}));
    }
  });
  return colour;
}

}  // namespace

Pixels noise_picture(Size size, Format format) {
  static Pixels last;
  if (last.size() == size && last.format() == format) return last;
  last = {};
  switch (element_of(format)) {
    case Element::u8: last = unsigned_noise<std::uint8_t>(size, format); break;
    case Element::u16: last = unsigned_noise<std::uint16_t>(size, format); break;
    default: last = reference::noise(size, format, 1);
  }
  return last;
}

Pixels load_picture(const std::string& path, std::uint64_t max_pixels) {
  tools::ReadOptions options;
  options.max_pixels = max_pixels;
  const tools::Picture picture = tools::read_picture(path, options);
  if (!is_wide(picture.element())) return reference::copy_of(picture.view());
  // The cases run on the device, which would get it as floats.
  Pixels floats{picture.size(), make_format(Element::f32, layout_of(picture.format()))};
  tools::with_type(picture.element(), [&](auto type) {
    for (int y = 0; y < picture.height(); ++y)
      std::copy_n(picture.row<decltype(type)>(y), picture.row_samples(),
                  reference::row<float>(floats, y));
  });
  return floats;
}

Case with_pictures(Case job, const Pixels& picture, const Pixels& pattern) {
  job = resized(job, picture.size());
  job.picture = channels_of(job.format) == 1 ? as_gray(picture) : as_colour(picture);
  job.format = job.picture.format();
  if (job.pattern.width != 0 && pattern.data() != nullptr) {
    job.pattern_picture = as_gray(pattern);
    job.pattern = pattern.size();
  }
  return job;
}

}  // namespace clpix::bench

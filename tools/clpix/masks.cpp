#include "masks.hpp"

#include <algorithm>

#include "channels.hpp"
#include "common/command_line.hpp"

namespace clpix::tools {
namespace {

/// Compression leaves faint noise in the black around every edge.
Raster brighter_half(const Picture& file) {
  Raster mask(file.size(), Format::gray8);
  for (std::size_t i = 0; i < mask.pixel_count(); ++i) {
    const std::uint8_t* pixel = file.data() + i * file.channels();
    mask.data()[i] = *std::max_element(pixel, pixel + file.data_channels());
  }
  std::uint8_t* const end = mask.data() + mask.pixel_count();
  const int half = *std::max_element(mask.data(), end) / 2;
  std::for_each(mask.data(), end, [half](std::uint8_t& value) { value = value > half ? 255 : 0; });
  return mask;
}

}  // namespace

Raster mask_from(Session& session, const Picture& file) {
  const bool is_noisy = file.lossy && file.element() == Element::u8;
  if (is_noisy) {
    session.note("the mask " + named(file) +
                 " has lossy compression, as in JPEG, so it selects only the pixels above half its "
                 "brightest; PNG is exact");
  }
  Raster mask = is_noisy ? brighter_half(file) : nonzero_mask(file, 0, file.data_channels());
  return both(both(std::move(mask), file.opacity), file.valid);
}

Raster counted_pixels(Session& session, const Picture& picture, Companion& mask_file) {
  Raster mask = mask_file.is_given() ? mask_from(session, mask_file.beside(picture)) : Raster();
  return both(std::move(mask), picture.valid);
}

void add_min_cover_option(CLI::App& command, double& min_cover) {
  const auto parse = [&min_cover](const std::string& text) {
    min_cover = parse_number(text);
    if (!(min_cover > 0 && min_cover <= 1))
      throw UsageError("'" + text + "' is not a share above 0 and at most 1");
  };
  add_value(command, "--min-cover", "F", parse,
            "The least share of a window that must lie on pixels that count (default: " +
                std::string(min_cover == 0 ? "the part, but not the blank around it)" : "1)"));
}

Raster both(Raster a, const Raster& b) {
  if (a.empty()) return copy_of(b);
  for (std::size_t i = 0; i < b.pixel_count(); ++i) {
    if (b.data()[i] == 0) a.data()[i] = 0;
  }
  return a;
}

bool selects_nothing(const Raster& mask) {
  const auto set = [](std::uint8_t value) { return value != 0; };
  return !mask.empty() && std::none_of(mask.data(), mask.data() + mask.pixel_count(), set);
}

void restore_nodata(Picture& picture) {
  if (!picture.nodata) return;
  with_type(picture.element(), [&, channels = picture.data_channels()](auto type) {
    using T = decltype(type);
    const std::optional<T> nodata = as_sample<T>(*picture.nodata);
    if (!nodata) return;
    T next = *nodata > 0 ? *nodata - 1 : *nodata + 1;
    if constexpr (std::is_floating_point_v<T>) next = std::nextafter(*nodata, *nodata > 0 ? 0 : 1);
    for (std::size_t i = 0; i < picture.pixel_count(); ++i) {
      T* pixel = picture.data<T>() + i * picture.channels();
      if (!picture.valid.empty() && picture.valid.data()[i] == 0) {
        std::fill_n(pixel, channels, *nodata);
      } else if (std::count(pixel, pixel + channels, *nodata) == channels) {
        std::fill_n(pixel, channels, next);
      }
    }
  });
}

}  // namespace clpix::tools

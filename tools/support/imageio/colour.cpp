#include "imageio/colour.hpp"

#include <algorithm>
#include <limits>

namespace clpix::tools {
namespace {

template <class Index, class Sample>
void look_up(const Source& source, const Raster& indices, const Palette& palette, Raster& result) {
  const int colours = result.channels() - (palette.has_alpha ? 1 : 0);
  auto* to = result.data<Sample>();
  std::for_each_n(indices.data<Index>(), indices.pixel_count(), [&](Index index) {
    if (index >= palette.colours.size()) source.damaged("a pixel is outside the palette");
    const auto& colour = palette.colours[index];
    for (int c = 0; c < colours; ++c) *to++ = static_cast<Sample>(colour[c]);
    if (palette.has_alpha) *to++ = static_cast<Sample>(colour[3]);
  });
}

template <class T>
void subtract_inks(Raster& pixels, bool inverted, std::uint32_t largest) {
  const std::uint32_t white = largest != 0 ? largest : std::numeric_limits<T>::max();
  const int channels = pixels.channels();
  const auto light = [=](T ink) -> std::uint32_t { return inverted ? ink : white - ink; };
  T* const end = pixels.data<T>() + pixels.sample_count();
  for (T* pixel = pixels.data<T>(); pixel != end; pixel += channels) {
    for (int c = 0; c < 3; ++c) {
      pixel[c] = static_cast<T>((light(pixel[c]) * light(pixel[3]) + white / 2) / white);
    }
    pixel[3] = pixel[channels - 1];
  }
}

}  // namespace

Raster apply_palette(const Source& source, const Raster& indices, const Palette& palette) {
  const bool gray = std::all_of(palette.colours.begin(), palette.colours.end(),
                                [](const auto& c) { return c[0] == c[1] && c[1] == c[2]; });
  Raster result(indices.size(), palette.element, (gray ? 1 : 3) + (palette.has_alpha ? 1 : 0));
  using std::uint16_t;
  using std::uint8_t;
  const bool deep = palette.element == Element::u16;
  if (indices.element() == Element::u8) {
    (deep ? look_up<uint8_t, uint16_t> : look_up<uint8_t, uint8_t>)(source, indices, palette,
                                                                    result);
  } else {
    (deep ? look_up<uint16_t, uint16_t> : look_up<uint16_t, uint8_t>)(source, indices, palette,
                                                                      result);
  }
  return result;
}

void set_alpha(Raster& pixels, const Raster& alpha, std::uint32_t opaque) {
  const std::size_t step = pixels.channels();
  for (std::size_t i = 0; i < alpha.pixel_count(); ++i) {
    const std::uint32_t value =
        alpha.element() == Element::u8 ? alpha.data()[i] : alpha.data<std::uint16_t>()[i];
    if (pixels.element() == Element::u8) {
      pixels.data()[i * step + step - 1] = value * 255 / opaque;
    } else {
      pixels.data<std::uint16_t>()[i * step + step - 1] = value * 65535 / opaque;
    }
  }
}

void cmyk_to_rgb(Source& source, Raster& pixels, bool inverted, std::uint32_t largest) {
  if (pixels.element() == Element::u8) {
    subtract_inks<std::uint8_t>(pixels, inverted, largest);
  } else {
    subtract_inks<std::uint16_t>(pixels, inverted, largest);
  }
  pixels.keep_channels(pixels.channels() - 1);
  source.note("is in CMYK, which was converted to RGB without a colour profile");
}

void stretch_to_8_bits(Raster& pixels, unsigned largest) {
  std::array<std::uint8_t, 256> stretched{};
  for (unsigned v = 0; v <= largest; ++v) stretched[v] = (v * 255 + largest / 2) / largest;
  std::for_each_n(pixels.data(), pixels.sample_count(), [&](std::uint8_t& v) { v = stretched[v]; });
}

}  // namespace clpix::tools

// What a template's alpha says about the pixels that will be seen.
#pragma once

#include <optional>

#include "input/host_pixels.hpp"

namespace clpix::detail {

/// A template on the host, split in two.
struct Layers {
  HostView colour;
  HostView opacity;  ///< Gray8. Empty if all is opaque.
  double white = 0;  ///< The value of white and of full opacity.
};
Layers split_alpha(const Surface& pixels, HostMemory& memory);

/// Whether a mask selects the most opaque pixels and none that is clear, as `mask=alpha` does.
/// Weights must also be in proportion to the opacity.
bool restates(const Surface& mask, bool has_weights, const Surface& opacity);

/// The pixels that hide what lies behind them. The others show an unknown background.
HostView opaque_pixels(const Surface& opacity, HostMemory& memory);

/// The colour of the selected pixels, if none differs from another by more than `tolerance`.
std::optional<Colour> one_colour(const View& view, double tolerance);

/// An icon of one colour C, drawn with opacity a over a background B, gives B + a (C - B). The
/// distance of that from C is (1 - a) |B - C|. So the icon's transparency correlates fully with the
/// image's distance from C, on a light, dark or coloured background alike. The cube root of both
/// keeps that so, and evens out a background that is busy.
struct Silhouette {
  Colour colour;
  /// That cube root, as gray of the `element`, with a mask of the shape and the background beside
  /// it.
  View pattern;
};
/// Nothing unless the `opaque` pixels have one colour.
std::optional<Silhouette> silhouette_of(const Layers& icon, const Surface& opaque, Element element,
                                        HostMemory& memory);

}  // namespace clpix::detail

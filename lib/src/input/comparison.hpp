// What must be done to an image before it is compared with some templates.
#pragma once

#include "clpix/match.hpp"
#include "input/wide.hpp"
#include "runtime/recipe.hpp"

namespace clpix::detail {

extern const Recipe derive_recipe;

constexpr bool takes_off_mean(Method method) {
  return method == Method::ccoeff || method == Method::ccoeff_normed;
}
/// For sqdiff it must be the same offset in both.
constexpr bool ignores_offset(Method method) {
  return takes_off_mean(method) || method == Method::sqdiff;
}
constexpr bool ignores_gain(Method method) {
  return method == Method::ccorr_normed || method == Method::ccoeff_normed;
}

/// The format in which an image or a template is compared. `alpha` is as in MatchOptions.
Format compared_format(Format given, bool alpha);

/// Of an image's distance from a silhouette's colour.
constexpr Element distance_element(Element of_image) {
  return of_image == Element::f32 ? Element::f32 : Element::u8;
}

struct Comparison {
  Format format;  ///< What compared_format() gives for the image.
  Method method;
  bool alpha;
  /// The templates are silhouettes, which are compared with the image's distance from this colour.
  std::optional<Colour> silhouette = {};
  /// For floats: what has been taken off the templates, and the levels of the first as it was
  /// given.
  Colour offset = {};
  Levels levels = {};
  std::size_t least_detail = 0;  ///< At those levels, which shows that the image may hold a copy.

  /// Throws unless the image has the templates' format.
  void check(const Checked& image) const;
};

struct ComparedImage {
  View view;
  std::optional<double> nodata;
  std::size_t scratch_bytes = 0;  ///< That hold it.
};

/// The caller's image, unless it is wide, has alpha or meets silhouettes. One from the host may go
/// to the device, if that takes at most `room` bytes of the chain's scratch memory.
ComparedImage compared_image(Chain& chain, const Comparison& comparison, const View& image,
                             std::optional<double> nodata, std::size_t room, HostMemory& memory);

}  // namespace clpix::detail

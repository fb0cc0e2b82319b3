// Template matching by brute force, with the error that the library's promises allow.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "clpix/match.hpp"
#include "reference/pixels.hpp"

namespace clpix::reference {

constexpr std::array<Method, 6> all_methods{Method::sqdiff, Method::sqdiff_normed,
                                            Method::ccorr,  Method::ccorr_normed,
                                            Method::ccoeff, Method::ccoeff_normed};

const char* name_of(Method method);
const char* name_of(Engine engine);
bool is_normalised(Method method);

/// The true score of a window, and the scores that keep the promises. Where one result is
/// promised, low equals high. All three are NaN for a window with too little cover.
struct Score {
  double value = 0;
  float low = 0;
  float high = 0;

  bool admits(float score) const;
};

/// Which of the image's pixels count, and how many must.
struct Holes {
  ConstHostView mask = {};
  std::optional<double> nodata = {};
  double min_cover = 1;
};

bool counts(const ConstHostView& image, Point at, const Holes& holes);

/// The corner of a map's first window.
Point origin_of(Extent extent, Size pattern);

/// Holds the views, not copies of their pixels. A gray32f `mask` holds weights, which it rounds to
/// 1/255 of the largest.
class BruteForce {
 public:
  BruteForce(const ConstHostView& image, const ConstHostView& pattern, Method method,
             const ConstHostView& mask = {}, const Holes& holes = {});

  /// The window may overhang the image.
  Score at(Point corner) const;
  double cover_at(Point corner) const;

  /// Empty if `score` is right for the window at `corner`; else what is wrong.
  std::string check(float score, Point corner) const;
  /// At these places of a map, whose first window has its corner at `origin`.
  std::string check(const ConstHostView& map, const std::vector<Point>& places,
                    Point origin = {}) const;

 private:
  /// The part of a window that lies in the image, and a mask of its pairs that count.
  struct Pairs {
    Rect in_image, in_template;
    Pixels mask;
    std::size_t count = 0;  ///< Each by the square of its weight.
  };
  Pairs pairs_at(Point corner) const;
  std::uint8_t weight_at(Point in_template) const;

  ConstHostView image_;
  ConstHostView pattern_;
  ConstHostView mask_;
  Pixels weights_;               ///< What `mask_` shows, if it holds weights.
  long double weight_unit_ = 0;  ///< What a weight of 1 stands for. 0: the mask only selects.
  Holes holes_;
  std::size_t selected_ = 0;
  Method method_;
  /// How far the library may move each pixel.
  long double image_play_;
  long double pattern_play_;
  long double pattern_largest_ = 0;
};

}  // namespace clpix::reference

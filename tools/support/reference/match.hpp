// Template matching by brute force, with the error that the library's promises allow.
#pragma once

#include <array>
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
/// promised, low equals high. All three are NaN for a window that uses a NaN or infinite pixel.
struct Score {
  double value = 0;
  float low = 0;
  float high = 0;

  bool admits(float score) const;
};

/// Holds the views, not copies of their pixels.
class BruteForce {
 public:
  BruteForce(const ConstHostView& image, const ConstHostView& pattern, Method method,
             const ConstHostView& mask = {});

  Score at(Point corner) const;

  /// Empty if `score` is right for the window at `corner`; else what is wrong.
  std::string check(float score, Point corner) const;
  std::string check(const ConstHostView& map, const std::vector<Point>& corners) const;

 private:
  ConstHostView image_;
  ConstHostView pattern_;
  ConstHostView mask_;
  Method method_;
  /// How far the library may move each pixel.
  long double image_play_;
  long double pattern_play_;
};

}  // namespace clpix::reference

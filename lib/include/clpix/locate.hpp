// Finding parts at any angle and scale.
//
// Formats, alpha and the pixels that count are as in match.hpp. Positions are
// those of pixels' centres.
#pragma once

#include <array>

#include "clpix/match.hpp"
#include "clpix/warp.hpp"

namespace clpix {
namespace detail {
struct LocatorState;
class Shape;
}  // namespace detail

/// Both ends are in it.
struct Interval {
  double low = 0;
  double high = 0;
};

/// What is compared.
enum class LocateMethod {
  gray,   ///< Brightness, by ccoeff_normed.
  shape,  ///< Local structure, so a part may be half hidden, glaring or in shadow.
};

/// How a part's contrast may differ from its template's, for LocateMethod::shape.
enum class Polarity {
  same,
  either,  ///< The whole part may be a negative.
  any,     ///< Each edge may be.
};

struct LocatorOptions {
  /// In degrees. It may pass 180, as from 170 to 190, and spans at most 360.
  Interval angles = {-180, 180};
  Interval scales = {1, 1};  ///< Within 1/8 to 8.
  /// The share of a template's pixels that must meet pixels that count. 0: the part must be seen,
  /// but not the blank around it.
  double min_cover = 0;
  std::optional<double> nodata = {};
  /// The levels of a template's pyramid, at most: 1 searches at its own resolution. 0: as each
  /// template's content allows.
  int levels = 0;
  /// The degrees between the angles that the coarsest level tries. 0: as the content allows.
  double angle_step = 0;
  std::size_t scratch_budget = 0;  ///< As in MatchOptions.
  bool alpha = true;               ///< Likewise.
  LocateMethod method = LocateMethod::gray;
  Polarity polarity = Polarity::same;
  bool affine = false;  ///< The final fit may also squeeze and shear.
  /// If not empty, a range for each template, in place of `angles`.
  std::vector<Interval> template_angles = {};
};

struct LocateOptions {
  double threshold = 0.7;  ///< The least score, from 0 to 1.
  std::size_t top = 0;     ///< The most poses to return; 0 for no limit.
  /// A pose is dropped if its selected pixels overlap a better one's by more than this
  /// (intersection over union).
  double overlap = 0.25;
  /// The part of the image to search. Poses keep the whole image's coordinates.
  std::optional<Rect> region = {};
  /// Drops a pose, before `top` applies, if the root-mean-square difference between the template's
  /// pixels and the image's is larger.
  std::optional<double> max_difference = {};
  /// Narrows the angles for this call. Only those that the locator was made for are searched.
  std::optional<Interval> angles = {};
  /// If not empty, these have a value for each template, in place of `angles` and `threshold`.
  std::vector<Interval> template_angles = {};
  std::vector<double> template_thresholds = {};
};

struct Position {
  double x = 0;
  double y = 0;
};

struct Pose {
  std::size_t template_index = 0;
  double x = 0;  ///< Where the template's centre, ((width - 1) / 2, (height - 1) / 2), lands.
  double y = 0;
  double angle = 0;  ///< Degrees, counter-clockwise as seen, above -180 and up to 180.
  double scale = 1;  ///< The part's size over the template's.
  float score = 0;   ///< ccoeff_normed where pixels count; by shape, the share that is seen.
  float cover = 1;
  /// The outer corners of the template's top-left, top-right, bottom-right and bottom-left pixels.
  std::array<Position, 4> corners = {};
  /// The convex hull of the template's selected pixels, posed, and clockwise as seen.
  std::vector<Position> outline = {};
  /// Those pixels, which best_poses() lays between the corners. Null if they fill the outline.
  std::shared_ptr<const detail::Shape> shape = {};
  /// From the template's pixels to the image's. With it, warp() cuts the part out upright.
  Matrix matrix = {};
};

/// Ranks the poses of several calls together, and applies `top` and `overlap` to them as a call
/// does.
CLPIX_API std::vector<Pose> best_poses(std::vector<Pose> poses, const LocateOptions& options);

/// Templates prepared once for many images. Copies share their state. Every member may be called
/// from several threads, on any queue of the same runtime, and blocks.
class CLPIX_API Locator {
 public:
  Locator(const Queue& queue, const View& pattern, const LocatorOptions& options = {},
          const WaitList& wait = {});
  Locator(const Queue& queue, const std::vector<View>& patterns, const LocatorOptions& options = {},
          const WaitList& wait = {});

  /// The parts in the image, best first. An image of any size goes through in tiles.
  std::vector<Pose> locate(const Queue& queue, const View& image, const LocateOptions& options = {},
                           const Progress& progress = {}, const WaitList& wait = {}) const;
  /// The same with no progress. As a template, it leaves an argument `{}` to the one above.
  template <class = void>
  std::vector<Pose> locate(const Queue& queue, const View& image, const LocateOptions& options,
                           const WaitList& wait) const {
    return locate(queue, image, options, {}, wait);
  }

  /// The parts in each frame. Uploads overlap the work.
  void locate_each(const Queue& queue, const Film& film, const EachFrame<std::vector<Pose>>& take,
                   const LocateOptions& options = {}, const WaitList& wait = {}) const;

 private:
  std::shared_ptr<const detail::LocatorState> state_;
};

}  // namespace clpix

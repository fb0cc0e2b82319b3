// Template matching: OpenCV's six methods, from exact integer sums.
//
// The image and its templates have one format, but for alpha; f32 and the wide types mix freely.
// Each may lie on the host or on the device. A map is gray32f, of size map_size(), lies on the
// image's side, and must not overlap an input.
//
// A pixel of the image counts if it lies inside, its mask selects it, and it is finite and not the
// nodata value. A window's cover is the share of the template's selected pixels that meet such a
// one. Below MatchOptions::min_cover the window scores NaN; otherwise it is scored over those
// pairs.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "clpix/film.hpp"
#include "clpix/runtime.hpp"
#include "clpix/view.hpp"

namespace clpix {
namespace detail {
struct MatcherState;
}

enum class Method { sqdiff, sqdiff_normed, ccorr, ccorr_normed, ccoeff, ccoeff_normed };

enum class Engine {
  automatic,  ///< The fastest of the exact engines, which all give the same bits.
  fft,        ///< Exact: the FFT over prime fields.
  direct,     ///< Exact: plain sums, for small templates.
  clfft,      ///< Approximate: clFFT's floating-point FFT.
  fused,      ///< Exact: one kernel, for 8-bit pixels with no holes. Other matches go direct.
};

constexpr bool lower_is_better(Method method) {
  return method == Method::sqdiff || method == Method::sqdiff_normed;
}

/// The windows that a map holds.
enum class Extent {
  valid,  ///< Those inside the image.
  same,   ///< One for each pixel, on which the template's pixel (width / 2, height / 2) lies.
  full,   ///< All that touch the image.
};

constexpr Size map_size(Size image, Size pattern) {
  return {image.width - pattern.width + 1, image.height - pattern.height + 1};
}

constexpr Size map_size(Size image, Size pattern, Extent extent) {
  if (extent != Extent::full) return extent == Extent::same ? image : map_size(image, pattern);
  return {image.width + pattern.width - 1, image.height + pattern.height - 1};
}

struct MatchOptions {
  Engine engine = Engine::automatic;
  /// The most device memory, in bytes, that a call may use beside its inputs and outputs.
  /// 0: a quarter of the device's, and at most 2 GB. It changes speed, never exact results.
  std::size_t scratch_budget = 0;
  /// Above 0. Below 1, find() also takes windows that overhang the image, so corners may be
  /// negative and the template may be the larger.
  double min_cover = 1;
  /// A pixel of the image that has this value in every channel does not count.
  std::optional<double> nodata = {};
  Extent extent = Extent::valid;  ///< Of maps.
  /// A template's alpha is its transparency, and the image's is ignored. False: a fourth channel is
  /// compared like the others.
  bool alpha = true;
};

/// A number that knows whether it was given.
class Top {
 public:
  Top() = default;
  Top(std::size_t count) : count_(count), is_given_(true) {}

  operator std::size_t() const { return count_; }
  bool is_given() const { return is_given_; }

 private:
  std::size_t count_ = 1;
  bool is_given_ = false;
};

struct FindOptions {
  /// The most hits to return; 0 for no limit. If it is not given: 1, or no limit with a threshold.
  Top top;
  /// Keeps scores at least this good: >= it, or <= it for the sqdiff methods.
  std::optional<float> threshold;
  /// Below 1, a hit must beat its eight neighbours, and is dropped if it overlaps a better hit by
  /// more than this (intersection over union). At 1, every position can be a hit.
  double overlap = 0.25;
  /// Fills Match::subpixel_x and subpixel_y from a quadratic fit to the scores around the hit.
  bool subpixel = false;
  /// Applies `top` and `overlap` to each template alone, instead of letting them compete.
  bool per_template = false;
  /// Fills them by iterating on the pixels instead, which is slower and far more accurate.
  bool refine = false;
  /// Searches as if the image were cut to this, or to as much of it as lies inside. Hits keep the
  /// whole image's coordinates.
  std::optional<Rect> region = {};
  /// Drops a hit, before `top` and `overlap` apply, if the root-mean-square difference between the
  /// template's pixels and the image's is larger.
  std::optional<double> max_difference = {};
};

struct Match {
  std::size_t template_index = 0;
  int x = 0;  ///< The window's top-left corner.
  int y = 0;
  float score = 0;
  double subpixel_x = 0;  ///< Equal to x and y unless FindOptions asks for better.
  double subpixel_y = 0;
  float cover = 1;
};

/// A hit as Matcher::find_into() leaves it on the device.
struct DeviceMatch {
  cl_int template_index;  ///< -1, and the rest 0, where there is no further hit.
  cl_int x, y;
  cl_float score, subpixel_x, subpixel_y, cover;
  cl_int reserved;
};

/// Told the share of the work that is done, rising to 1. It may throw to cancel the call.
using Progress = std::function<void(double done)>;

/// Templates prepared once for many images; they share each image's transforms.
/// Copies share their state. Every member may be called from several threads, on any queue of the
/// same runtime.
class CLPIX_API Matcher {
 public:
  /// Copies the templates, and blocks until the caller's are no longer needed.
  Matcher(const Queue& queue, const View& pattern, Method method, const MatchOptions& options = {},
          const WaitList& wait = {});
  Matcher(const Queue& queue, const std::vector<View>& patterns, Method method,
          const MatchOptions& options = {}, const WaitList& wait = {});

  /// The templates that this method scores 0 everywhere. A search refuses them.
  const std::vector<std::size_t>& flat_templates() const;

  /// Writes the score of every window, with a map for each template. An image on the host may have
  /// any size, and the call blocks. On the device it blocks only to prepare the templates for an
  /// image size that is new, or that other sizes have displaced.
  Event match(const Queue& queue, const View& image, const Targets& maps,
              const Progress& progress = {}, const WaitList& wait = {}) const;

  /// The best windows, best first; ties go by template, then in row order. NaN is never a hit.
  /// No map leaves the device. Blocks.
  std::vector<Match> find(const Queue& queue, const View& image, const FindOptions& options = {},
                          const Progress& progress = {}, const WaitList& wait = {}) const;

  /// The hits of each frame. Small frames share launches, and uploads overlap the work.
  void find_each(const Queue& queue, const Film& film, const EachFrame<std::vector<Match>>& take,
                 const FindOptions& options = {}, const WaitList& wait = {}) const;

  /// For an image on the device: writes the same hits as `top` DeviceMatch records, from `offset`,
  /// a multiple of 4, and does not block. With `per_template` each template has `top` records, in
  /// the caller's order. `top` is from 1 to 1024, and every map must fit in the scratch budget at
  /// once. With `max_difference` it does block.
  Event find_into(const Queue& queue, const View& image, cl_mem hits, std::size_t offset = 0,
                  const FindOptions& options = {}, const WaitList& wait = {}) const;

  /// The same with no progress. As templates, they leave an argument `{}` to those above.
  template <class = void>
  Event match(const Queue& queue, const View& image, const Targets& maps,
              const WaitList& wait) const {
    return match(queue, image, maps, {}, wait);
  }
  template <class = void>
  std::vector<Match> find(const Queue& queue, const View& image, const FindOptions& options,
                          const WaitList& wait) const {
    return find(queue, image, options, {}, wait);
  }

 private:
  std::shared_ptr<const detail::MatcherState> state_;
};

/// One match with nothing kept. With everything on the device, it blocks only to check a template
/// that is f32 or has a mask or alpha, or a new clFFT plan.
CLPIX_API Event match_template(const Queue& queue, const View& image, const View& pattern,
                               const Target& map, Method method, const MatchOptions& options = {},
                               const WaitList& wait = {});

/// One search with nothing kept. Blocks.
CLPIX_API std::vector<Match> find_template(const Queue& queue, const View& image,
                                           const View& pattern, Method method,
                                           const FindOptions& search = {},
                                           const MatchOptions& options = {},
                                           const WaitList& wait = {});

}  // namespace clpix

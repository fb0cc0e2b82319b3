// Fitting warps to batches of windows: the host's side of cl/shifts/fit.cl.
#pragma once

#include <algorithm>
#include <array>

#include "locate/pyramid.hpp"
#include "match/run/source.hpp"
#include "shifts/windows.hpp"

namespace clpix::detail {

/// By WindowShape.
extern const std::array<Recipe, 3> fit_recipes;

/// The shape with which a field is found. Only its last fits are rigid.
inline WindowShape deforming(WindowShape shape) {
  return std::max(shape, WindowShape::affine);
}

/// The checked arguments of a call of `shifts`.
struct FieldInput {
  const View& first;
  const View& second;
  const ShiftOptions& options;
  const Windows& windows;
  std::size_t budget;
};

/// A window, and the motion from which to fit it.
struct FitRequest {
  std::uint32_t window;
  Motion start;
  /// The window keeps the start's gradient, unless it fits closely with another. So it cannot smear
  /// a crack into a shear, or stretch along an edge.
  bool is_stiff = false;
  Position side = {};  ///< Unless it is 0, only the half that lies this way is fitted.
};

class Fitter {
 public:
  Fitter(Chain& chain, const FieldInput& input);

  /// A Fit for each request, which does not depend on the others or on the budget. Blocks.
  std::vector<Fit> fit(const std::vector<FitRequest>& requests, WindowShape shape);
  /// The same with windows that deform.
  std::vector<Fit> fit(const std::vector<FitRequest>& requests) {
    return fit(requests, deforming(input_.options.shape));
  }
  /// A window may leave the image as it moves, and half of what the search needed will do.
  float least_cover() const { return static_cast<float>(input_.options.min_cover / 2); }
  /// Gives back the scratch memory that it keeps between batches.
  void release();
  /// The scratch budget that it leaves to another call. It releases its own memory if that is
  /// needed.
  std::size_t share_budget();

 private:
  /// The parts of both images that are on the device as floats.
  using Parts = std::array<Rect, 2>;

  std::size_t bytes_of(const Parts& parts) const;
  Parts reach_of(const FitStart& start) const;
  void load(const Parts& parts);
  std::vector<Fit> launch(std::vector<FitStart> starts, WindowShape shape);
  /// Unless it `loads_parts` for each batch, the whole images must be on the device.
  std::vector<Fit> fit_in_batches(const std::vector<FitRequest>& requests, WindowShape shape,
                                  bool loads_parts);

  Chain& chain_;
  const FieldInput& input_;
  std::array<Scene, 2> scenes_;
  std::size_t held_;  // The chain's scratch blocks that are not the fitter's.
  std::size_t room_;  // For the parts, in bytes.
  Parts parts_{};
  std::array<Level, 2> levels_{};
};

}  // namespace clpix::detail

// Many frames in one call.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "clpix/view.hpp"

namespace clpix {

/// Frames of one size: those of one view, or of several one after the other. A call on a film gives
/// each frame the very result that it would get alone. It blocks, and its memory does not grow with
/// the film. A frame that is wrong is an error that gives its number, after the earlier results.
struct Film {
  Film(const View& frames) : views{frames} {}
  template <class One>
  Film(const std::vector<One>& all) : views(all.begin(), all.end()) {}

  std::vector<View> views;
  /// For a film that comes in pieces: the number of this piece's first frame, and the size that the
  /// earlier ones had.
  std::size_t first_number = 0;
  std::optional<Size> size;
};

/// Is given each frame's number and result, in order, on the calling thread. It may throw to end
/// the call.
template <class Result>
using EachFrame = std::function<void(std::size_t frame, Result result)>;

}  // namespace clpix

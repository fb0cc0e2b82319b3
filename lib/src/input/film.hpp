// Brings a film's frames to the device in stacks, each uploaded during the work on the one before.
#pragma once

#include <functional>

#include "clpix/film.hpp"
#include "clpix/runtime.hpp"

namespace clpix::detail {

/// Frames one below the other, and their masks likewise. More than one lie in buffers; a single
/// frame may be the caller's own, on either side.
struct Stack {
  View view;
  std::size_t first_number = 0;
  int count = 1;

  Size frame_size() const { return {view.image.width(), view.image.height() / count}; }
  /// The frames from `first` on.
  View frames(int first, int how_many = 1) const;
};

struct FilmWork {
  /// Throws unless the operation takes such a frame.
  std::function<void(const View& frame)> check;
  /// The most frames of this size that a stack should hold.
  std::function<std::size_t(Size frame)> most_frames;
  /// Blocks. The stack is ready, and lasts until this returns.
  std::function<void(const Stack&)> work;
  /// Stacks hold only this part of each frame.
  std::optional<Rect> region = {};
};

/// Its stacks take at most an eighth of `budget`.
void read_film(const Queue& queue, const Film& film, std::size_t budget, const FilmWork& operation,
               const WaitList& wait, const char* call = __builtin_FUNCTION());

/// Calls `work`, and adds the frame's number to its refusal.
void on_frame(std::size_t number, const std::function<void()>& work);

}  // namespace clpix::detail

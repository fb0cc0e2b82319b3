// Argument checks. Each failure is an invalid_argument error that names the view and the cause.
#pragma once

#include <cstdint>

#include "clpix/runtime.hpp"
#include "clpix/view.hpp"

namespace clpix::detail {

/// A buffer's read-only and write-only flags bind kernels, not transfers.
enum class Use { read, write, transfer };

/// A view that has passed its checks, and where its bytes lie.
struct Checked : ViewShape {
  const char* name = nullptr;
  const void* memory = nullptr;  ///< The outermost buffer; null on the host.
  std::uint64_t start = 0;
};

bool is_known(Format format);

inline bool is_contiguous(const ViewShape& view) {
  return view.height() == 1 || view.pitch() == view.row_bytes();
}

/// From the first byte to the last.
inline std::size_t span_bytes(const ViewShape& view) {
  return static_cast<std::size_t>(view.height() - 1) * view.pitch() + view.row_bytes();
}

/// False for the default-made view that stands for "no mask".
inline bool is_given(const ImageView& view) {
  return view.buffer() != nullptr || view.size() != Size{};
}
inline bool is_given(const ConstHostView& view) {
  return view.data() != nullptr || view.size() != Size{};
}

/// The same pixels, in the buffer that a sub-buffer is part of.
ImageView in_parent(const ImageView& view);

void check_shape(const ViewShape& view, const char* name);
Checked check_view(const Queue& queue, const ImageView& view, const char* name, Use use);
Checked check_view(const Queue& queue, const ConstHostView& view, const char* name, Use use);

/// u8, u16, s16 or f32.
void expect_pixels(const Checked& view);
void expect_one_channel(const Checked& view);
void expect_shape(const Checked& view, Size size, Format format);
void expect_apart(const Checked& input, const Checked& output);
/// Allows the very same view, for work in place.
void expect_same_or_apart(const Checked& input, const Checked& output);

}  // namespace clpix::detail

// Argument checks. Each failure is an invalid_argument error that names the view and the cause.
#pragma once

#include <cstdint>
#include <vector>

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

inline bool is_given(const Surface& surface) {
  return surface.storage() != Storage::none;
}
inline bool is_on_host(const Surface& surface) {
  return surface.storage() == Storage::host;
}
inline bool is_wide(const ViewShape& view) {
  return is_wide(element_of(view.format()));
}
inline bool has_alpha(Format format) {
  return channels_of(format) % 2 == 0;
}
inline Format without_alpha(Format format) {
  const Layout layout = layout_of(format);
  return make_format(element_of(format), layout == Layout::rgba   ? Layout::rgb
                                         : layout == Layout::bgra ? Layout::bgr
                                         : has_alpha(format)      ? Layout::gray
                                                                  : layout);
}
/// The element type that a device gets of it.
inline Element device_element(const ViewShape& view) {
  return is_wide(view) ? Element::f32 : element_of(view.format());
}

/// The same pixels, in the buffer that a sub-buffer is part of.
ImageView in_parent(const ImageView& view);

void check_shape(const ViewShape& view, const char* name);
Checked check_view(const Queue& queue, const Surface& view, const char* name, Use use);
/// Of a view of one frame: its pixels, which must suit expect_pixels(), and its mask if it has one.
std::vector<Checked> check_input(const Queue& queue, const View& view, const char* name,
                                 const char* mask_name = "mask");
/// A target, which must lie on the side of `input`.
Checked check_output(const Queue& queue, const Target& target, const char* name,
                     const Checked& input);

/// Wide types are for the host, and gray with alpha for templates.
void expect_pixels(const Checked& view, bool may_be_gray_alpha = false);
void expect_same_side(const Checked& view, const Checked& other);
/// For the calls that do not block.
void expect_on_device(const Checked& view);
void expect_one_channel(const Checked& view);
void expect_shape(const Checked& view, Size size, Format format);
void expect_apart(const Checked& input, const Checked& output);
/// Allows the very same view, for work in place.
void expect_same_or_apart(const Checked& input, const Checked& output);

}  // namespace clpix::detail

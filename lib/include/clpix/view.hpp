// Borrowed images. Operations take a View, to which all the other types here convert. Pitches and
// offsets are in bytes and are multiples of the element size. A pitch of 0 means that rows follow
// each other without a gap.
#pragma once

#include <initializer_list>
#include <type_traits>
#include <vector>

#include "clpix/error.hpp"
#include "clpix/format.hpp"

namespace clpix {
namespace detail {
/// A cl_mem is a pointer too, but never to pixels.
template <class Pointer, class Target>
using IfHostPointer =
    std::enable_if_t<std::is_convertible_v<Pointer, Target> && !std::is_same_v<Pointer, cl_mem>>;
}  // namespace detail

/// The size, format and pitch that all views have.
class ViewShape {
 public:
  ViewShape() = default;
  ViewShape(Size size, Format format, std::size_t pitch)
      : size_(size), format_(format), pitch_(pitch != 0 ? pitch : row_bytes()) {}

  Size size() const { return size_; }
  int width() const { return size_.width; }
  int height() const { return size_.height; }
  Format format() const { return format_; }
  std::size_t pitch() const { return pitch_; }
  std::size_t row_bytes() const {
    return static_cast<std::size_t>(size_.width) * pixel_bytes(format_);
  }

 protected:
  /// The bytes from the first pixel to the corner of `rect`. Throws unless it lies in the view.
  CLPIX_API std::size_t offset_of(Rect rect) const;

 private:
  Size size_;
  Format format_ = Format::gray8;
  std::size_t pitch_ = 0;
};

/// Pixels in a cl_mem buffer. The view holds no reference to it.
class ImageView : public ViewShape {
 public:
  /// No image, as for an absent mask.
  ImageView() = default;
  ImageView(cl_mem buffer, Size size, Format format, std::size_t pitch = 0, std::size_t offset = 0)
      : ViewShape(size, format, pitch), buffer_(buffer), offset_(offset) {}

  cl_mem buffer() const { return buffer_; }
  std::size_t offset() const { return offset_; }
  ImageView region(Rect rect) const {
    return {buffer_, {rect.width, rect.height}, format(), pitch(), offset_ + offset_of(rect)};
  }

 private:
  cl_mem buffer_ = nullptr;
  std::size_t offset_ = 0;
};

/// Pixels in host memory, to be read.
class ConstHostView : public ViewShape {
 public:
  ConstHostView() = default;
  template <class Pointer, class = detail::IfHostPointer<Pointer, const void*>>
  ConstHostView(Pointer data, Size size, Format format, std::size_t pitch = 0)
      : ViewShape(size, format, pitch), data_(data) {}

  const void* data() const { return data_; }
  ConstHostView region(Rect rect) const {
    const char* corner = static_cast<const char*>(data_) + offset_of(rect);
    return {corner, {rect.width, rect.height}, format(), pitch()};
  }

 private:
  const void* data_ = nullptr;
};

/// Pixels in host memory, to be read or written.
class HostView : public ConstHostView {
 public:
  HostView() = default;
  template <class Pointer, class = detail::IfHostPointer<Pointer, void*>>
  HostView(Pointer data, Size size, Format format, std::size_t pitch = 0)
      : ConstHostView(data, size, format, pitch) {}

  void* data() const { return const_cast<void*>(ConstHostView::data()); }
  HostView region(Rect rect) const {
    char* corner = static_cast<char*>(data()) + offset_of(rect);
    return {corner, {rect.width, rect.height}, format(), pitch()};
  }
};

namespace detail {
/// The view of a buffer or of a pointer. Each type below can be spelled with its arguments.
template <class Memory, class... Bytes>
auto view_of(Memory memory, Size size, Format format, Bytes... bytes) {
  using OnHost = std::conditional_t<std::is_convertible_v<Memory, void*>, HostView, ConstHostView>;
  using Result = std::conditional_t<std::is_same_v<Memory, cl_mem>, ImageView, OnHost>;
  return Result(memory, size, format, static_cast<std::size_t>(bytes)...);
}
}  // namespace detail

enum class Storage { none, host, buffer, image_object };

class Target;

/// A 2-D OpenCL image object, to be read or written. It holds no reference to it. The object has
/// one channel, or is RGBA or BGRA. Normalised integers count as the integers that they store.
/// Halves count as f32 and signed bytes as s16; on writing they are rounded and saturated.
CLPIX_API Target image_object(cl_mem image);

/// Pixels wherever they lie: any of the views above, or an image object.
class CLPIX_API Surface : public ViewShape {
 public:
  Surface() = default;
  Surface(const ImageView& view);
  Surface(const ConstHostView& view);
  template <class Memory, class... Bytes>
  Surface(Memory memory, Size size, Format format, Bytes... bytes)
      : Surface(detail::view_of(memory, size, format, bytes...)) {}

  Storage storage() const { return storage_; }
  /// Each is null or 0 for a storage that has no such thing. An image object counts as a buffer
  /// whose rows have no gaps.
  const void* data() const { return data_; }
  cl_mem buffer() const { return memory_; }
  std::size_t offset() const { return offset_; }

  Surface region(Rect rect) const;
  /// These throw if the pixels lie elsewhere.
  operator ImageView() const;
  operator ConstHostView() const;

 private:
  friend Target image_object(cl_mem image);

  Storage storage_ = Storage::none;
  const void* data_ = nullptr;
  cl_mem memory_ = nullptr;
  std::size_t offset_ = 0;
};

/// A surface that may be written. It lies on the same side as the input that it is made from.
class CLPIX_API Target : public Surface {
 public:
  Target() = default;
  Target(const ImageView& view) : Surface(view) {}
  Target(const HostView& view) : Surface(view) {}
  template <class Memory, class... Bytes>
  Target(Memory memory, Size size, Format format, Bytes... bytes)
      : Target(detail::view_of(memory, size, format, bytes...)) {}

  Target region(Rect rect) const;
  HostView on_host() const;
};

/// One target or several.
struct Targets : std::vector<Target> {
  Targets(const Target& one) : vector{one} {}
  Targets(const ImageView& one) : vector{one} {}
  Targets(const HostView& one) : vector{one} {}
  template <class Memory, class... Bytes>
  Targets(Memory memory, Size size, Format format, Bytes... bytes)
      : Targets(detail::view_of(memory, size, format, bytes...)) {}
  Targets(std::initializer_list<Target> all) : vector(all) {}
  template <class One>
  Targets(const std::vector<One>& all) : vector(all.begin(), all.end()) {}
};

/// What an operation reads: pixels, the mask of those that count, and how many frames there are.
struct View {
  View() = default;
  View(const ImageView& pixels) : image(pixels) {}
  View(const ConstHostView& pixels) : image(pixels) {}
  View(const Surface& pixels, const Surface& selection = {}) : image(pixels), mask(selection) {}
  template <class Memory, class... Bytes>
  View(Memory memory, Size size, Format format, Bytes... bytes)
      : View(detail::view_of(memory, size, format, bytes...)) {}

  /// Of the first frame.
  Surface image;
  /// Optional: gray8, of the image's size and on its side. Pixels count where it is not 0. A
  /// template's may also be gray32f, which holds weights if any value has a fraction.
  Surface mask;
  /// Frames of one size, which share the mask. Only LBP and its histograms take more than one.
  int frames = 1;
  /// The bytes from the start of one frame to the next. 0: the frame's pitch times its height.
  std::size_t frame_pitch = 0;
};

/// Names that say what a view is for.
using Template = View;
using MaskedImage = View;
using MaskedHostImage = View;

}  // namespace clpix

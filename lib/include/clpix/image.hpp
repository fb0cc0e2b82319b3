// Owned images, and transfers between the host and the device.
#pragma once

#include <memory>

#include "clpix/runtime.hpp"
#include "clpix/view.hpp"

namespace clpix {

/// A view that owns its buffer. Rows have no gaps and start undefined. Copies share the pixels.
class CLPIX_API Image : public ImageView {
 public:
  Image() = default;
  Image(const Runtime& runtime, Size size, Format format);

 private:
  std::shared_ptr<void> owner_;
};

/// A host view that owns pinned memory, which transfers at the bus's full speed.
/// Pinning is slow, so keep these between frames. Copies share the pixels.
class CLPIX_API HostImage : public HostView {
 public:
  HostImage() = default;
  HostImage(const Runtime& runtime, Size size, Format format);

 private:
  std::shared_ptr<void> owner_;
};

/// Both views have one size and format. Neither call blocks: leave the host memory alone until
/// the event completes. Large images in ordinary memory are staged through pinned memory.
///
/// upload() also takes a wide source to f32. It then blocks, and refuses what f32 would spoil.
CLPIX_API Event upload(const Queue& queue, const ConstHostView& source, const Target& destination,
                       const WaitList& wait = {});
CLPIX_API Event download(const Queue& queue, const Surface& source, const HostView& destination,
                         const WaitList& wait = {});

}  // namespace clpix

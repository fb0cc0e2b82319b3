#include "clpix/image.hpp"

#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/state.hpp"

namespace clpix {

using namespace detail;

namespace {

std::size_t bytes_for(Size size, Format format) {
  const ViewShape shape{size, format, 0};
  check_shape(shape, "image");
  return span_bytes(shape);
}

/// Pinned memory that the runtime knows of for as long as it lives.
class PinnedImage {
 public:
  PinnedImage(const Runtime& runtime, std::size_t bytes)
      : runtime_(runtime), block_(Access::state(runtime).pin(bytes)) {
    Access::state(runtime_).pinned_images.add(*block_);
  }
  PinnedImage(const PinnedImage&) = delete;
  PinnedImage& operator=(const PinnedImage&) = delete;
  ~PinnedImage() { Access::state(runtime_).pinned_images.remove(*block_); }

  void* data() const { return block_->data(); }

 private:
  Runtime runtime_;
  std::unique_ptr<PinnedBlock> block_;
};

}  // namespace

Image::Image(const Runtime& runtime, Size size, Format format) {
  const auto buffer = std::make_shared<cl::Buffer>(
      allocate(runtime.context(), runtime.device(), bytes_for(size, format)));
  static_cast<ImageView&>(*this) = {(*buffer)(), size, format};
  owner_ = buffer;
}

HostImage::HostImage(const Runtime& runtime, Size size, Format format) {
  const auto memory = std::make_shared<PinnedImage>(runtime, bytes_for(size, format));
  static_cast<HostView&>(*this) = {memory->data(), size, format};
  owner_ = memory;
}

}  // namespace clpix

#include "support/guarded.hpp"

#include <gtest/gtest.h>

namespace clpix::test {
namespace {

constexpr unsigned char guard_byte = 0xc5;
constexpr std::size_t alignment = 256;

std::size_t offset_for(Placement placement, Format format) {
  const std::size_t element = element_bytes(element_of(format));
  switch (placement) {
    case Placement::tight: return 0;
    case Placement::shifted: return element;
    case Placement::aligned: return alignment;
    default: return 67 * element;
  }
}

std::size_t pitch_for(Placement placement, const ViewShape& shape) {
  const std::size_t element = element_bytes(element_of(shape.format()));
  switch (placement) {
    case Placement::tight:
    case Placement::shifted: return shape.row_bytes();
    case Placement::aligned: return (shape.row_bytes() / alignment + 1) * alignment;
    default: return ((shape.row_bytes() / element + 4) | 1) * element;
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Placement placement) {
  constexpr std::array names{"tight", "shifted", "aligned", "odd", "at_end"};
  return out << names.at(static_cast<std::size_t>(placement));
}

GuardedHost::GuardedHost(Size size, Format format, Placement placement)
    : offset_(offset_for(placement, format)) {
  const ViewShape shape{size, format, pitch_for(placement, {size, format, 0})};
  const bool open_end = placement == Placement::tight || placement == Placement::at_end;
  const std::size_t tail = open_end ? 0 : shape.pitch() + alignment;
  const std::size_t span =
      size.height == 0 ? 0 : (size.height - 1) * shape.pitch() + shape.row_bytes();
  bytes_ = std::make_shared<std::vector<unsigned char>>(offset_ + span + tail, guard_byte);
  HostView::operator=({bytes_->data() + offset_, size, format, shape.pitch()});
}

GuardedHost::GuardedHost(const ConstHostView& pixels, Placement placement)
    : GuardedHost(pixels.size(), pixels.format(), placement) {
  if (pixels.data() != nullptr) reference::paste(pixels, *this);
}

Pixels GuardedHost::read() const {
  for (int y = 0; y <= height(); ++y) {
    const std::size_t first = y == 0 ? 0 : offset_ + (y - 1) * pitch() + row_bytes();
    const std::size_t end = y == height() ? bytes_->size() : offset_ + y * pitch();
    for (std::size_t i = first; i < end; ++i) {
      if ((*bytes_)[i] == guard_byte) continue;
      ADD_FAILURE() << "byte " << i - first << " of the gap before row " << y << " of a "
                    << to_string(size()) << ' ' << to_string(format()) << " view was written";
      return reference::copy_of(*this);
    }
  }
  return reference::copy_of(*this);
}

Guarded::Guarded(Size size, Format format, Placement placement) : mirror_(size, format, placement) {
  allocate();
}

Guarded::Guarded(const ConstHostView& pixels, Placement placement) : mirror_(pixels, placement) {
  if (pixels.data() != nullptr) allocate();
}

void Guarded::allocate() {
  cl_int status = CL_SUCCESS;
  cl_mem memory = clCreateBuffer(runtime().context(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                 mirror_.bytes_->size(), mirror_.bytes_->data(), &status);
  check(status, "clCreateBuffer");
  owner_.reset(memory, clReleaseMemObject);
  ImageView::operator=
      ({memory, mirror_.size(), mirror_.format(), mirror_.pitch(), mirror_.offset_});
}

Pixels Guarded::read() const {
  check(clEnqueueReadBuffer(queue().get(), buffer(), CL_TRUE, 0, mirror_.bytes_->size(),
                            mirror_.bytes_->data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  return mirror_.read();
}

void Guarded::write(const ConstHostView& pixels) const {
  reference::paste(pixels, mirror_);
  check(clEnqueueWriteBuffer(queue().get(), buffer(), CL_TRUE, 0, mirror_.bytes_->size(),
                             mirror_.bytes_->data(), 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
  queue().finish();  // A blocking write may return before other queues can see it.
}

}  // namespace clpix::test

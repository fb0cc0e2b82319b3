#include "clpix/image.hpp"

#include "core/basics.hpp"
#include "core/checks.hpp"
#include "core/transfer.hpp"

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

/// Mesa deadlocks when one thread waits on a queue whose user event another thread must set.
bool stages_in_background(RuntimeState& runtime, const ConstHostView& view) {
  return needs_staging(runtime, view) && !is_rusticl(runtime.device) &&
         runtime.has_room_in_background();
}

/// Runs a blocking transfer on a thread, in its place among the commands of the chain's queue.
Event in_background(Chain& chain, cl_mem buffer, std::function<void()> transfer) {
  RuntimeState& runtime = chain.runtime();
  cl::Buffer kept(cl::retained(buffer));
  const Event ready = chain.mark();
  cl_int status = CL_SUCCESS;
  const Event done = Event::adopt(clCreateUserEvent(runtime.context(), &status));
  check(status, "creating an event");
  runtime.run_in_background([kept, ready, done, transfer = std::move(transfer)]() mutable {
    cl_int outcome = CL_COMPLETE;
    try {
      ready.wait();
      transfer();
    } catch (const Error& error) {
      outcome = error.status() < 0 ? error.status() : CL_OUT_OF_RESOURCES;
    } catch (const std::exception&) {
      outcome = CL_OUT_OF_HOST_MEMORY;
    }
    transfer = nullptr;  // Its pinned memory is free before anyone hears of the end.
    kept = cl::Buffer();
    // Whoever waits for this event would wait for ever, so a failure earns a second try.
    if (clSetUserEventStatus(done.get(), outcome) != CL_SUCCESS) {
      clSetUserEventStatus(done.get(), outcome);
    }
  });
  try {
    chain.after(done);
    return chain.end();
  } catch (const Error&) {
    cl_event event = done.get();
    clWaitForEvents(1, &event);  // The caller may free the host memory next.
    throw;
  }
}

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

Event upload(const Queue& queue, const ConstHostView& source, const ImageView& destination,
             const WaitList& wait) {
  check_view(queue, source, "source", Use::transfer);
  expect_shape(check_view(queue, destination, "destination", Use::transfer), source.size(),
               source.format());
  Chain chain(queue, wait);
  RuntimeState& runtime = chain.runtime();
  if (stages_in_background(runtime, source)) {
    return in_background(chain, destination.buffer(), staged_upload(runtime, source, destination));
  }
  chain.write(source, destination);
  return chain.end();
}

Event download(const Queue& queue, const ImageView& source, const HostView& destination,
               const WaitList& wait) {
  check_view(queue, source, "source", Use::transfer);
  expect_shape(check_view(queue, destination, "destination", Use::transfer), source.size(),
               source.format());
  Chain chain(queue, wait);
  RuntimeState& runtime = chain.runtime();
  if (stages_in_background(runtime, destination)) {
    return in_background(chain, source.buffer(), staged_download(runtime, source, destination));
  }
  chain.read(source, destination);
  return chain.end();
}

}  // namespace clpix

// The public upload() and download(), which never block.
#include "clpix/image.hpp"
#include "runtime/checks.hpp"
#include "runtime/quirks.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace {

bool stages_in_background(RuntimeState& runtime, const ConstHostView& view) {
  return needs_staging(runtime, view) && !quirks::deadlocks_on_user_events(runtime.device) &&
         runtime.has_room_in_background();
}

/// Runs a blocking transfer on a thread, in its place among the commands of the chain's queue.
Event in_background(Chain& chain, cl_mem buffer, std::function<void()> transfer) {
  RuntimeState& runtime = chain.runtime();
  cl::Buffer kept(cl::retained(buffer));
  const Event ready = chain.enqueue_marker();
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

template <class Source, class Destination>
void check_ends(const Queue& queue, const Source& source, const Destination& destination) {
  check_view(queue, source, "source", Use::transfer);
  expect_shape(check_view(queue, destination, "destination", Use::transfer), source.size(),
               source.format());
}

}  // namespace

Event upload(const Queue& queue, const ConstHostView& source, const ImageView& destination,
             const WaitList& wait) {
  check_ends(queue, source, destination);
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
  check_ends(queue, source, destination);
  Chain chain(queue, wait);
  RuntimeState& runtime = chain.runtime();
  if (stages_in_background(runtime, destination)) {
    return in_background(chain, source.buffer(), staged_download(runtime, source, destination));
  }
  chain.read(source, destination);
  return chain.end();
}

}  // namespace clpix

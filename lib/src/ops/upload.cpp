// The public upload() and download().
#include "clpix/image.hpp"
#include "input/image_objects.hpp"
#include "input/wide.hpp"
#include "runtime/background.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"

namespace clpix {

using namespace detail;

namespace {

bool stages_in_background(RuntimeState& runtime, const ConstHostView& view) {
  constexpr std::size_t most_transfers = 4;  // Each holds pinned memory.
  return needs_staging(runtime, view) && can_work_in_background(runtime, most_transfers);
}

void check_ends(const Queue& queue, const Surface& source, const Surface& destination) {
  check_view(queue, source, "source", Use::transfer);
  expect_shape(check_view(queue, destination, "destination", Use::transfer), source.size(),
               source.format());
}

}  // namespace

Event upload(const Queue& queue, const ConstHostView& source, const Target& destination,
             const WaitList& wait) {
  if (is_wide(source) && element_of(destination.format()) == Element::f32) {
    check_view(queue, source, "source", Use::transfer);
    Chain(queue, wait).wait_for_queue();
    HostMemory memory;
    upload(queue, narrowed_as_it_is(source, "the source", memory), destination).wait();
    return {};
  }
  check_ends(queue, source, destination);
  if (is_on_host(destination)) reject("the destination of an upload must be on the device");
  if (has_image_object(destination)) {
    BufferCopies copies(queue, wait);
    return copies.end_transfer(upload(queue, source, copies.of(destination), copies.wait()));
  }
  Chain chain(queue, wait);
  RuntimeState& runtime = chain.runtime();
  if (stages_in_background(runtime, source)) {
    return in_background(chain, chain.enqueue_marker(), {destination.buffer()},
                         staged_upload(runtime, {source}, destination));
  }
  chain.write(source, destination);
  return chain.end();
}

Event download(const Queue& queue, const Surface& source, const HostView& destination,
               const WaitList& wait) {
  check_ends(queue, source, destination);
  if (is_on_host(source)) reject("the source of a download must be on the device");
  if (has_image_object(source)) {
    BufferCopies copies(queue, wait);
    return copies.end_transfer(download(queue, copies.of(source), destination, copies.wait()));
  }
  Chain chain(queue, wait);
  RuntimeState& runtime = chain.runtime();
  if (stages_in_background(runtime, destination)) {
    return in_background(chain, chain.enqueue_marker(), {source.buffer()},
                         staged_download(runtime, source, destination));
  }
  chain.read(source, destination);
  return chain.end();
}

}  // namespace clpix

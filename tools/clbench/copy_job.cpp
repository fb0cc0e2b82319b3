// A baseline: the driver's own copy.
#include "clbench/jobs.hpp"

namespace clpix::bench {

Job copy_job(Fixture& fixture) {
  const ImageView in = fixture.input().device;
  const Operand out = fixture.output(in.size(), in.format());
  const auto run = [in, out](const Queue& queue, const WaitList&) {
    cl_event done = nullptr;
    check(clEnqueueCopyBuffer(queue.get(), in.buffer(), out.device.buffer(), 0, 0,
                              in.pitch() * in.height(), 0, nullptr, &done),
          "copying a buffer");
    return Event::adopt(done);
  };
  const auto expected = [&fixture](Rect part) {
    return reference::copy_of(fixture.picture().region(part));
  };
  return {run, [=, &fixture] { return check_pixels(fixture, out, expected); }, 2 * bytes_of(in)};
}

}  // namespace clpix::bench

#include "runtime/background.hpp"

#include "runtime/quirks.hpp"

namespace clpix::detail {

bool can_work_in_background(RuntimeState& runtime, std::size_t most) {
  return !quirks::deadlocks_on_user_events(runtime.device) &&
         !quirks::needs_one_thread(runtime.device) && runtime.background_tasks() < most;
}

Event in_background(Chain& chain, const Event& ready, const std::vector<cl_mem>& buffers,
                    std::function<void()> task) {
  RuntimeState& runtime = chain.runtime();
  std::vector<cl::Buffer> kept;
  kept.reserve(buffers.size());
  for (cl_mem buffer : buffers) kept.emplace_back(cl::retained(buffer));
  cl_int status = CL_SUCCESS;
  const Event done = Event::adopt(clCreateUserEvent(runtime.context(), &status));
  check(status, "creating an event");
  runtime.run_in_background(
      [kept = std::move(kept), ready = Event(ready), done, task = std::move(task)]() mutable {
        cl_int outcome = CL_COMPLETE;
        try {
          ready.wait();
          task();
        } catch (const Error& error) {
          outcome = error.status() < 0 ? error.status() : CL_OUT_OF_RESOURCES;
        } catch (const std::exception&) {
          outcome = CL_OUT_OF_HOST_MEMORY;
        }
        task = nullptr;  // Its pinned memory is free before anyone hears of the end.
        kept.clear();
        // Whoever waits for this event would wait for ever, so a failure earns a second try.
        if (clSetUserEventStatus(done.get(), outcome) != CL_SUCCESS) {
          clSetUserEventStatus(done.get(), outcome);
        }
      });
  try {
    chain.after(done);
    return chain.end();
  } catch (const Error&) {
    quirks::wait_for(done.get());  // The caller may free the host memory next.
    throw;
  }
}

}  // namespace clpix::detail

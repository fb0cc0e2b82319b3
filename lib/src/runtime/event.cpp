#include "clpix/event.hpp"

#include "runtime/basics.hpp"
#include "runtime/quirks.hpp"

namespace clpix {

Event::Event(cl_event event) : event_(event) {
  if (event != nullptr) check(clRetainEvent(event), "retaining an event");
}

Event Event::adopt(cl_event event) noexcept {
  Event adopted;
  adopted.event_ = event;
  return adopted;
}

Event::~Event() {
  if (event_ != nullptr) clReleaseEvent(event_);
}

void Event::wait() const {
  if (event_ == nullptr) return;
  const char* const action = "waiting for the device";
  const cl_int waited = detail::quirks::wait_for(event_);
  // A failed command has its own status, which says more; some drivers report only that one.
  const auto outcome =
      detail::query<cl_int>(clGetEventInfo, event_, CL_EVENT_COMMAND_EXECUTION_STATUS, action);
  check(outcome < 0 ? outcome : waited, action);
}

}  // namespace clpix

// Work that must wait for the device, on a thread, so that the call which starts it need not.
#pragma once

#include "runtime/chain.hpp"

namespace clpix::detail {

/// False where the driver cannot bear it, or while `most` tasks are waiting.
bool can_work_in_background(RuntimeState& runtime, std::size_t most);

/// Runs `task` once `ready` has ended, and holds on to `buffers` until then. The chain's next
/// command waits for it, and so does the event that this returns.
Event in_background(Chain& chain, const Event& ready, const std::vector<cl_mem>& buffers,
                    std::function<void()> task);

}  // namespace clpix::detail

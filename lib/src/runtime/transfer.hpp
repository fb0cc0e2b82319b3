// Moving images between the host and the device at the speed of the bus.
//
// A driver copies ordinary memory at a fraction of that speed. So large images go in bands, on
// several threads at once, each through pinned memory of its own.
#pragma once

#include <functional>
#include <vector>

#include "runtime/chain.hpp"

namespace clpix::detail {

/// Whether the view should go through pinned memory on several threads.
bool needs_staging(const RuntimeState& runtime, const ConstHostView& view);

/// These take what they need, and return the transfer. That blocks, and uses a queue of its own:
/// the device image must be ready and otherwise unused. The frames go one below the other.
std::function<void()> staged_upload(RuntimeState& runtime, std::vector<ConstHostView> frames,
                                    const ImageView& to);
std::function<void()> staged_download(RuntimeState& runtime, const ImageView& from,
                                      const HostView& to);

/// For calls that block anyway: a transfer on the chain by whichever way is fastest. After
/// upload_on() the host memory is in use until the chain's next wait.
void upload_on(Chain& chain, const ConstHostView& from, const ImageView& to);
void download_on(Chain& chain, const ImageView& from, const HostView& to);

/// Between host images of one size and format.
void copy_rows(const ConstHostView& from, const HostView& to);

}  // namespace clpix::detail

#include "runtime/transfer.hpp"

#include <cstring>

#include "runtime/staging.hpp"

namespace clpix::detail {
namespace {

std::size_t packed_bytes(const ViewShape& view) {
  return area(view.size()) * pixel_bytes(view.format());
}

/// Whether the device reaches the view only slowly.
bool is_ordinary(const RuntimeState& runtime, const ConstHostView& view) {
  return runtime.settings.zero_copy == 0 && !runtime.pinned_images.contains(view.data());
}

/// Takes the pinned memory and the queue now, and returns the work. All threads share one queue,
/// because several may not write to one buffer.
template <class Move>
std::function<void()> staged(RuntimeState& runtime, const ConstHostView& host, const Move& move) {
  const Bands bands(runtime.settings, host, false);
  std::vector<Stopover> stages;
  while (stages.size() < bands.threads()) stages.emplace_back(runtime, host, bands.largest());
  return [&runtime, bands, stages, move, queue = runtime.borrow_queue()] {
    bands.run(runtime, [&](std::size_t thread, Rect band) {
      Chain chain(runtime, *queue);
      move(chain, stages[thread], band);
    });
  };
}

}  // namespace

void copy_rows(const ConstHostView& from, const HostView& to) {
  const bool whole = is_contiguous(from) && is_contiguous(to);
  for (std::size_t y = 0; y < static_cast<std::size_t>(whole ? 1 : from.height()); ++y) {
    std::memcpy(static_cast<char*>(to.data()) + y * to.pitch(),
                static_cast<const char*>(from.data()) + y * from.pitch(),
                whole ? span_bytes(from) : from.row_bytes());
  }
}

bool needs_staging(const RuntimeState& runtime, const ConstHostView& view) {
  return is_ordinary(runtime, view) && runtime.settings.is_worth_threads(packed_bytes(view));
}

std::function<void()> staged_upload(RuntimeState& runtime, const ConstHostView& from,
                                    const ImageView& to) {
  return staged(runtime, from, [=](Chain& chain, const Stopover& stage, Rect band) {
    stage.send(chain, from.region(band), to.region(band));
    chain.wait();
  });
}

std::function<void()> staged_download(RuntimeState& runtime, const ImageView& from,
                                      const HostView& to) {
  return staged(runtime, to, [=](Chain& chain, const Stopover& stage, Rect band) {
    stage.receive(chain, from.region(band), to.region(band));
  });
}

void upload_on(Chain& chain, const ConstHostView& from, const ImageView& to) {
  if (!is_ordinary(chain.runtime(), from)) return chain.write(from, to);
  chain.wait_for_queue();
  if (needs_staging(chain.runtime(), from)) return staged_upload(chain.runtime(), from, to)();
  const HostView pinned{chain.pinned(packed_bytes(from))->data(), from.size(), from.format()};
  copy_rows(from, pinned);
  chain.write(pinned, to);
}

void download_on(Chain& chain, const ImageView& from, const HostView& to) {
  if (!needs_staging(chain.runtime(), to)) return chain.read(from, to);
  chain.wait_for_queue();
  staged_download(chain.runtime(), from, to)();
}

}  // namespace clpix::detail

#include "runtime/transfer.hpp"

#include <cstring>

#include "runtime/bands.hpp"

namespace clpix::detail {
namespace {

std::size_t packed_bytes(const ViewShape& view) {
  return area(view.size()) * pixel_bytes(view.format());
}

/// Whether the device reaches the view only slowly.
bool is_ordinary(const RuntimeState& runtime, const ConstHostView& view) {
  return runtime.settings.zero_copy == 0 && !runtime.pinned_images.contains(view.data());
}

/// Copies a band of frames that stand one below the other.
void gather(const std::vector<ConstHostView>& frames, Rect band, const HostView& to) {
  const int height = frames[0].height();
  for (int done = 0, rows = 0; done < band.height; done += rows) {
    const int y = (band.y + done) % height;
    rows = std::min(height - y, band.height - done);
    copy_rows(frames[(band.y + done) / height].region({band.x, y, band.width, rows}),
              to.region({0, done, band.width, rows}));
  }
}

/// All the frames. One core copies at a fifth of the speed of the bus.
void gather_on_threads(RuntimeState& runtime, const std::vector<ConstHostView>& frames,
                       const HostView& to) {
  Bands(runtime.settings, to, BandsFor::copying).run(runtime, [&](std::size_t, Rect slice) {
    gather(frames, slice, to.region(slice));
  });
}

/// Takes the pinned memory and the queue now, and returns the work, which is `move(chain, band,
/// its pinned memory)` for each band. All threads share one queue, because several may not write to
/// one buffer. Each command costs as much as a megabyte, so a short transfer is one band.
template <class Move>
std::function<void()> staged(RuntimeState& runtime, const ViewShape& image, const Move& move) {
  const bool is_long = runtime.settings.is_worth_threads(packed_bytes(image));
  const Bands bands(runtime.settings, image, is_long ? BandsFor::ordinary : BandsFor::pinned);
  std::vector<std::shared_ptr<PinnedBlock>> blocks(bands.threads());
  for (auto& block : blocks)
    block = runtime.borrow_pinned(area(bands.largest()) * pixel_bytes(image.format()));
  return [&runtime, bands, blocks, move, format = image.format(), queue = runtime.borrow_queue()] {
    bands.run(runtime, [&](std::size_t thread, Rect band) {
      Chain chain(runtime, *queue);
      move(chain, band, HostView{blocks[thread]->data(), {band.width, band.height}, format});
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

std::function<void()> staged_upload(RuntimeState& runtime, std::vector<ConstHostView> frames,
                                    const ImageView& to) {
  if (frames.size() == 1 && runtime.pinned_images.contains(frames[0].data())) {
    return [&runtime, from = frames[0], to, queue = runtime.borrow_queue()] {
      Chain chain(runtime, *queue);
      chain.write(from, to);
      chain.wait();
    };
  }
  return staged(runtime, to,
                [frames = std::move(frames), to](Chain& chain, Rect band, const HostView& pinned) {
                  if (pinned.size() == to.size()) {
                    gather_on_threads(chain.runtime(), frames, pinned);
                  } else {
                    gather(frames, band, pinned);
                  }
                  chain.write(pinned, to.region(band));
                  chain.wait();
                });
}

std::function<void()> staged_download(RuntimeState& runtime, const ImageView& from,
                                      const HostView& to) {
  return staged(runtime, to, [=](Chain& chain, Rect band, const HostView& pinned) {
    chain.read(from.region(band), pinned);
    chain.wait();
    if (pinned.size() == to.size()) return gather_on_threads(chain.runtime(), {pinned}, to);
    copy_rows(pinned, to.region(band));
  });
}

void upload_on(Chain& chain, const ConstHostView& from, const ImageView& to) {
  if (!is_ordinary(chain.runtime(), from)) return chain.write(from, to);
  chain.wait_for_queue();
  if (needs_staging(chain.runtime(), from)) return staged_upload(chain.runtime(), {from}, to)();
  const HostView pinned{chain.pinned(packed_bytes(from))->data(), from.size(), from.format()};
  gather_on_threads(chain.runtime(), {from}, pinned);
  chain.write(pinned, to);
}

void download_on(Chain& chain, const ImageView& from, const HostView& to) {
  // A driver's own staging is quicker for half a band.
  if (!is_ordinary(chain.runtime(), to) || !chain.settings().is_worth_threads(4 * packed_bytes(to)))
    return chain.read(from, to);
  chain.wait_for_queue();
  staged_download(chain.runtime(), from, to)();
}

}  // namespace clpix::detail

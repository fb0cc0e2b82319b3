#include "runtime/transfer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <thread>

#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/quirks.hpp"

namespace clpix::detail {
namespace {

/// Pinned images need no copying, only enough threads to keep the bus busy both ways. Their bands
/// are larger, because each one ends with a wait.
constexpr int threads_for_pinned = 4;
constexpr int pinned_band_factor = 2;

/// An image cut into bands of whole rows, or of parts of a row where one row is too long.
class Bands {
 public:
  Bands(const Settings& settings, const ViewShape& image, bool pinned) : size_(image.size()) {
    const Size size = size_;
    const std::size_t pixels = static_cast<std::size_t>(settings.transfer_band_kib) * kib *
                               (pinned ? pinned_band_factor : 1) / pixel_bytes(image.format());
    band_.width = static_cast<int>(std::min<std::size_t>(size.width, pixels));
    band_.height = static_cast<int>(std::min<std::size_t>(size.height, pixels / band_.width));
    across_ = divide_up(size.width, band_.width);
    const std::size_t cores = std::max(std::thread::hardware_concurrency(), 2U);
    const int wanted = pinned ? threads_for_pinned : settings.transfer_threads;
    threads_ = std::min({count(), cores, static_cast<std::size_t>(wanted)});
  }

  Size largest() const { return band_; }
  std::size_t count() const { return across_ * divide_up(size_.height, band_.height); }
  std::size_t threads() const { return threads_; }

  /// Calls work(thread, band) for every band, and passes on the first exception.
  void run(const std::function<void(std::size_t, Rect)>& work) const {
    std::atomic<std::size_t> next{0};
    const auto drain = [&](std::size_t thread) {
      try {
        for (std::size_t i = next++; i < count(); i = next++) work(thread, band(i));
      } catch (...) {
        next = count();
        throw;
      }
    };
    std::vector<std::future<void>> helpers;
    for (std::size_t thread = 1; thread < threads_; ++thread) {
      helpers.push_back(std::async(std::launch::async, drain, thread));
    }
    drain(0);
    for (auto& helper : helpers) helper.get();
  }

 private:
  Rect band(std::size_t index) const {
    const int x = static_cast<int>(index % across_) * band_.width;
    const int y = static_cast<int>(index / across_) * band_.height;
    return {x, y, std::min(band_.width, size_.width - x), std::min(band_.height, size_.height - y)};
  }

  Size size_;
  Size band_;
  std::size_t across_ = 1;
  std::size_t threads_ = 1;
};

std::size_t packed_bytes(const ViewShape& view) {
  return area(view.size()) * pixel_bytes(view.format());
}

/// Whether the device reaches the view only slowly.
bool is_ordinary(const RuntimeState& runtime, const ConstHostView& view) {
  return runtime.settings.zero_copy == 0 && !runtime.pinned_images.contains(view.data());
}

/// One thread's way to and from a host image: through pinned memory, unless it lies there already.
class Stopover {
 public:
  Stopover(RuntimeState& runtime, const ConstHostView& image, Size band) {
    if (is_given(image) && !runtime.pinned_images.contains(image.data())) {
      pinned_ = runtime.borrow_pinned(area(band) * pixel_bytes(image.format()));
    }
  }

  void send(Chain& chain, const ConstHostView& from, const ImageView& to) const {
    if (pinned_) copy_rows(from, shaped_like(from));
    chain.write(pinned_ ? shaped_like(from) : from, to);
  }

  void receive(Chain& chain, const ImageView& from, const HostView& to) const {
    chain.read(from, pinned_ ? shaped_like(to) : to);
    chain.wait();
    if (pinned_) copy_rows(shaped_like(to), to);
  }

 private:
  HostView shaped_like(const ViewShape& view) const {
    return {pinned_->data(), view.size(), view.format()};
  }

  std::shared_ptr<PinnedBlock> pinned_;
};

/// Takes the pinned memory and the queue now, and returns the work. All threads share one queue,
/// because several may not write to one buffer.
template <class Move>
std::function<void()> staged(RuntimeState& runtime, const ConstHostView& host, const Move& move) {
  const Bands bands(runtime.settings, host, false);
  std::vector<Stopover> stages;
  while (stages.size() < bands.threads()) stages.emplace_back(runtime, host, bands.largest());
  return [&runtime, bands, stages, move, queue = runtime.borrow_queue()] {
    bands.run([&](std::size_t thread, Rect band) {
      Chain chain(runtime, *queue);
      move(chain, stages[thread], band);
    });
  };
}

bool spans_meet(const ConstHostView& a, const ConstHostView& b) {
  const auto start_a = reinterpret_cast<std::uintptr_t>(a.data());
  const auto start_b = reinterpret_cast<std::uintptr_t>(b.data());
  return start_a < start_b + span_bytes(b) && start_b < start_a + span_bytes(a);
}

bool is_same(const ConstHostView& a, const ConstHostView& b) {
  return a.data() == b.data() && a.pitch() == b.pitch() && a.format() == b.format();
}

/// OpenCL leaves it undefined what buffers over overlapping host memory do.
bool can_use_in_place(const RuntimeState& runtime, const std::vector<ConstHostView>& views) {
  if (runtime.settings.zero_copy == 0) return false;
  // A GPU's driver may work on a copy, and would then write the gaps between the rows back too.
  const ConstHostView& output = views.back();
  if (runtime.device.kind != DeviceKind::cpu && is_given(output) && !is_contiguous(output))
    return false;
  for (const ConstHostView& a : views) {
    if (!is_given(a)) continue;
    if (span_bytes(a) > runtime.device.max_allocation) return false;
    for (const ConstHostView& b : views) {
      if (is_given(b) && !is_same(a, b) && spans_meet(a, b)) return false;
    }
  }
  return true;
}

/// A buffer over each of `views`, or none at all if they must be copied. They are the inputs and
/// then the output, which may be empty.
std::vector<cl::Buffer> wrap(const RuntimeState& runtime, const std::vector<ConstHostView>& views) {
  if (!can_use_in_place(runtime, views)) return {};
  std::vector<cl::Buffer> buffers(views.size());
  for (std::size_t i = views.size(); i-- > 0;) {
    const ConstHostView& view = views[i];
    for (std::size_t later = i + 1; later < views.size(); ++later) {
      if (is_same(view, views[later])) buffers[i] = buffers[later];
    }
    if (!is_given(view) || buffers[i]() != nullptr) continue;
    const cl_mem_flags access = i + 1 == views.size() ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    buffers[i] =
        cl::Buffer(quirks::try_to_wrap(runtime.context(), access, view.data(), span_bytes(view)));
    if (buffers[i]() == nullptr) return {};
  }
  return buffers;
}

void work_in_place(Chain& chain, const std::vector<ConstHostView>& views,
                   const std::vector<cl::Buffer>& buffers, Band band,
                   const std::function<void(Chain&, const Band&)>& work) {
  for (std::size_t i = 0; i < views.size(); ++i) {
    band.inputs.emplace_back(buffers[i](), views[i].size(), views[i].format(), views[i].pitch());
  }
  band.output = band.inputs.back();
  band.inputs.pop_back();
  chain.note_host_use();
  work(chain, band);
  if (is_given(band.output)) {
    // Mapping is what makes the result visible in host memory. For the wait, see quirks.hpp.
    void* mapped = nullptr;
    chain.enqueue("mapping the result", [&](auto... events) {
      cl_int status = CL_SUCCESS;
      mapped = clEnqueueMapBuffer(chain.queue(), band.output.buffer(), CL_FALSE, CL_MAP_READ, 0,
                                  span_bytes(band.output), events..., &status);
      return status;
    });
    chain.wait();
    chain.enqueue("unmapping the result", [&](auto... events) {
      return clEnqueueUnmapMemObject(chain.queue(), band.output.buffer(), mapped, events...);
    });
  }
  chain.wait();
}

/// What one thread needs to take bands through the device.
struct Lane {
  Lane(RuntimeState& runtime, const std::vector<ConstHostView>& views, Size band,
       std::size_t workspace_bytes)
      : queue(runtime.borrow_queue()), chain(runtime, *queue) {
    for (const ConstHostView& view : views) {
      stages.emplace_back(runtime, view, band);
      buffers.push_back(is_given(view) ? chain.scratch_image(band, view.format()).buffer()
                                       : nullptr);
    }
    if (workspace_bytes != 0) workspace = chain.scratch(workspace_bytes);
  }

  std::shared_ptr<cl::CommandQueue> queue;
  std::vector<Stopover> stages;  // Outlives the chain, which waits for transfers.
  Chain chain;
  std::vector<cl_mem> buffers;
  cl_mem workspace = nullptr;
};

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
  const HostView pinned{chain.pinned(packed_bytes(from)), from.size(), from.format()};
  copy_rows(from, pinned);
  chain.write(pinned, to);
}

ImageView show_to_device(Chain& chain, const ConstHostView& from,
                         const std::function<cl_mem()>& buffer) {
  const RuntimeState& runtime = chain.runtime();
  if (can_use_in_place(runtime, {from, {}})) {
    chain.wait_for_queue();  // A driver may read the memory as it wraps it.
    if (std::vector<cl::Buffer> wrapped = wrap(runtime, {from, {}}); !wrapped.empty()) {
      return {chain.hold(std::move(wrapped[0])), from.size(), from.format(), from.pitch()};
    }
  }
  const ImageView uploaded{buffer(), from.size(), from.format()};
  upload_on(chain, from, uploaded);
  return uploaded;
}

void download_on(Chain& chain, const ImageView& from, const HostView& to) {
  if (!needs_staging(chain.runtime(), to)) return chain.read(from, to);
  chain.wait_for_queue();
  staged_download(chain.runtime(), from, to)();
}

void for_each_band(Chain& chain, const std::vector<ConstHostView>& inputs, const HostView& output,
                   std::size_t workspace_bytes,
                   const std::function<void(Chain&, const Band&)>& work) {
  RuntimeState& runtime = chain.runtime();
  std::vector<ConstHostView> views = inputs;
  views.push_back(output);
  chain.wait_for_queue();
  if (const std::vector<cl::Buffer> buffers = wrap(runtime, views); !buffers.empty()) {
    Band whole;
    if (workspace_bytes != 0) whole.workspace = chain.scratch(workspace_bytes);
    return work_in_place(chain, views, buffers, whole, work);
  }

  const bool pinned = std::all_of(views.begin(), views.end(), [&](const ConstHostView& view) {
    return !is_given(view) || runtime.pinned_images.contains(view.data());
  });
  const Bands bands(runtime.settings, views[0], pinned);
  std::deque<Lane> lanes;
  while (lanes.size() < bands.threads()) {
    lanes.emplace_back(runtime, views, bands.largest(), workspace_bytes);
  }
  bands.run([&](std::size_t thread, Rect rect) {
    Lane& lane = lanes[thread];
    const auto on_device = [&](std::size_t i) {
      if (!is_given(views[i])) return ImageView{};
      return ImageView{lane.buffers[i], {rect.width, rect.height}, views[i].format()};
    };
    Band band{{rect.x, rect.y}, {}, on_device(inputs.size()), lane.workspace};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      band.inputs.push_back(on_device(i));
      if (is_given(inputs[i]))
        lane.stages[i].send(lane.chain, inputs[i].region(rect), on_device(i));
    }
    work(lane.chain, band);
    if (is_given(output)) lane.stages.back().receive(lane.chain, band.output, output.region(rect));
    lane.chain.wait();
  });
}

}  // namespace clpix::detail

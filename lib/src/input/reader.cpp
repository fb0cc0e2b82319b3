#include "input/reader.hpp"

#include <deque>

#include "runtime/bands.hpp"
#include "runtime/quirks.hpp"
#include "runtime/transfer.hpp"

namespace clpix::detail {
namespace {

/// The host memory that a buffer over a view takes in. Rounding stays within the view's pages.
struct Wrapping {
  Wrapping(const Settings& settings, const ConstHostView& view) {
    const auto unit = static_cast<std::size_t>(settings.zero_copy_alignment);
    lead = reinterpret_cast<std::uintptr_t>(view.data()) % unit;
    start = static_cast<const char*>(view.data()) - lead;
    bytes = round_up(lead + span_bytes(view), unit);
  }

  bool meets(const Wrapping& other) const {
    return std::less{}(start, other.start + other.bytes) && std::less{}(other.start, start + bytes);
  }

  std::size_t lead, bytes;
  const char* start;
};

ImageView wrapped_view(const Settings& settings, cl_mem buffer, const ConstHostView& view) {
  return {buffer, view.size(), view.format(), view.pitch(), Wrapping(settings, view).lead};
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
    const Wrapping wrapping(runtime.settings, a);
    if (wrapping.bytes > runtime.device.max_allocation) return false;
    for (const ConstHostView& b : views) {
      if (is_given(b) && !is_same(a, b) && wrapping.meets({runtime.settings, b})) return false;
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
    const Wrapping wrapping(runtime.settings, view);
    buffers[i] =
        cl::Buffer(quirks::try_to_wrap(runtime.context(), access, wrapping.start, wrapping.bytes));
    if (buffers[i]() == nullptr) return {};
  }
  return buffers;
}

void work_in_place(Chain& chain, const std::vector<ConstHostView>& views,
                   const std::vector<cl::Buffer>& buffers, Band band,
                   const std::function<void(Chain&, const Band&)>& work) {
  for (std::size_t i = 0; i < views.size(); ++i) {
    band.inputs.push_back(wrapped_view(chain.settings(), buffers[i](), views[i]));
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
      mapped =
          clEnqueueMapBuffer(chain.queue(), band.output.buffer(), CL_FALSE, CL_MAP_READ,
                             band.output.offset(), span_bytes(band.output), events..., &status);
      return status;
    });
    chain.wait();
    chain.enqueue("unmapping the result", [&](auto... events) {
      return clEnqueueUnmapMemObject(chain.queue(), band.output.buffer(), mapped, events...);
    });
  }
  chain.wait();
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

void bands_from_host(Chain& chain, const std::vector<ConstHostView>& inputs, const HostView& output,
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
  const Bands bands(runtime.settings, views[0], pinned ? BandsFor::pinned : BandsFor::ordinary);
  std::deque<Lane> lanes;
  while (lanes.size() < bands.threads()) {
    lanes.emplace_back(runtime, views, bands.largest(), workspace_bytes);
  }
  bands.run(runtime, [&](std::size_t thread, Rect rect) {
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

}  // namespace

Reader::Reader(Chain& chain, const std::vector<Surface>& surfaces, std::vector<Rect> parts,
               bool reads_ahead)
    : chain_(chain), parts_(std::move(parts)), reads_ahead_(reads_ahead) {
  for (const Surface& surface : surfaces) {
    Stream& stream = streams_.emplace_back(Stream{surface});
    if (reads_ahead && is_on_host(surface))
      stream.buffers = {take_buffer(stream), take_buffer(stream)};
  }
  if (reads_ahead) chain.wait_for_queue();  // Another queue will write the buffers.
}

bool Reader::gains_by_reading_ahead(const Chain& chain, const Surface& surface, Size part) {
  return is_on_host(surface) && part != surface.size() && chain.settings().zero_copy == 0 &&
         chain.settings().is_worth_threads(area(part) * pixel_bytes(surface.format()));
}

std::vector<ImageView> Reader::read(std::size_t index) {
  std::vector<ImageView> views;
  views.reserve(streams_.size());
  for (Stream& stream : streams_) {
    if (!is_on_host(stream.surface)) {
      views.push_back(is_given(stream.surface) ? stream.surface.region(parts_[index]) : Surface{});
    } else {
      views.push_back(reads_ahead_ ? read_ahead(stream, index) : read_now(stream, parts_[index]));
    }
  }
  return views;
}

cl_mem Reader::take_buffer(const Stream& stream) const {
  std::size_t pixels = 0;
  for (const Rect part : parts_) pixels = std::max(pixels, area({part.width, part.height}));
  return chain_.scratch(pixels * pixel_bytes(stream.surface.format()));
}

ImageView Reader::read_now(Stream& stream, Rect part) {
  const ConstHostView from = stream.surface.region(part);
  if (can_use_in_place(chain_.runtime(), {from, {}})) {
    chain_.wait_for_queue();  // A driver may read the memory as it wraps it.
    if (std::vector<cl::Buffer> wrapped = wrap(chain_.runtime(), {from, {}}); !wrapped.empty())
      return wrapped_view(chain_.settings(), chain_.hold(std::move(wrapped[0])), from);
  }
  if (stream.buffers[0] == nullptr) stream.buffers[0] = take_buffer(stream);
  const ImageView uploaded{stream.buffers[0], from.size(), from.format()};
  upload_on(chain_, from, uploaded);
  return uploaded;
}

ImageView Reader::read_ahead(Stream& stream, std::size_t index) {
  const auto on_device = [&](std::size_t i) {
    return ImageView{
        stream.buffers.at(i % 2), {parts_[i].width, parts_[i].height}, stream.surface.format()};
  };
  const auto transfer = [&](std::size_t i) {
    return staged_upload(chain_.runtime(), {stream.surface.region(parts_[i])}, on_device(i));
  };
  stream.arrival.valid() ? stream.arrival.get() : transfer(index)();
  if (index + 1 < parts_.size()) {
    // The task lets go of its pinned memory before it ends, so that the next one finds it free.
    stream.arrival = std::async(std::launch::async, [work = transfer(index + 1)]() mutable {
      std::exchange(work, nullptr)();
    });
  }
  return on_device(index);
}

ImageView read_whole(Chain& chain, const Surface& surface) {
  if (!is_on_host(surface)) return surface;
  return Reader(chain, {surface}, {{0, 0, surface.width(), surface.height()}}).read(0)[0];
}

Event read_in_bands(Chain& chain, const std::vector<Surface>& inputs, const Target& output,
                    std::size_t workspace_bytes,
                    const std::function<void(Chain&, const Band&)>& work) {
  if (is_on_host(inputs[0])) {
    bands_from_host(chain, {inputs.begin(), inputs.end()}, output.on_host(), workspace_bytes, work);
    return {};
  }
  work(chain, {{},
               {inputs.begin(), inputs.end()},
               output,
               workspace_bytes != 0 ? chain.scratch(workspace_bytes) : nullptr});
  return chain.end();
}

}  // namespace clpix::detail
